#include "solver/export/ofd_writer.h"

#include "mesher/stages.h"
#include "parser/read_model.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

koshi_status ofd_cannot(const ofd_writer *writer, const koshi_origin *record, const char *key, const char *what) {
    return koshi_refuse(writer->text->arena->diag, koshi_where(record->node, key),
                        "the .ofd format cannot express %s; change that, or write YAML", what);
}

koshi_status ofd_only(const ofd_writer *writer, const koshi_origin *record, const char *known) {
    for (int e = 0; record->node && e < record->node->count; e++) {
        const char *key = record->node->entries[e].key, *word = known;
        while (*word && !(strcspn(word, " ") == strlen(key) && strncmp(word, key, strlen(key)) == 0))
            word += strcspn(word, " ") + (strchr(word, ' ') != NULL);
        if (*word)
            continue;
        char quoted[48];
        snprintf(quoted, sizeof quoted, "'%.40s' here", key);
        return ofd_cannot(writer, record, key, quoted);
    }
    return KOSHI_OK;
}

void ofd_line(koshi_text *text, const char *start, const double *numbers, size_t count) {
    koshi_append(text, "%s", start);
    for (size_t n = 0; n < count; n++)
        koshi_append(text, " %.15g", numbers[n] + 0.0); /* the digits past these are the noise of a change of units */
    koshi_append(text, "\n");
}

void ofd_text_line(koshi_text *text, const char *start, const char *words) {
    koshi_append(text, "%s ", start);
    for (; *words; words++)
        koshi_append_bytes(text, (unsigned char)*words < ' ' ? " " : words, 1);
    koshi_append(text, "\n");
}

/* Each run of equal cells is one segment. */
static void write_mesh(const ofd_writer *writer) {
    for (int a = 0; a < 3; a++) {
        const koshi_axis *axis = &writer->problem->mesh.axes[a];
        const double noise = 1e-14 * fmax(fabs(axis->nodes[0]), fabs(axis->nodes[axis->cells]));
        koshi_append(writer->text, "%smesh = %.15g", koshi_axis_names[a], axis->nodes[0]);
        for (int start = 0, end = 1; end <= axis->cells; end++)
            if (end == axis->cells || fabs(koshi_cell_width(axis, end) - koshi_cell_width(axis, start)) > noise) {
                koshi_append(writer->text, " %d %.15g", end - start,
                             fabs(axis->nodes[end]) < noise ? 0 : axis->nodes[end]);
                start = end;
            }
        koshi_append(writer->text, "\n");
    }
}

static koshi_status write_walls(const ofd_writer *writer) {
    const koshi_model *model = writer->model;
    const koshi_mesh *mesh = &writer->problem->mesh;
    int faces[KOSHI_WALL_PERIODIC + 1] = {0};
    for (int face = 0; face < 6; face++)
        faces[mesh->axes[face / 2].wall[face % 2]]++;
    if (faces[KOSHI_WALL_PEC] || faces[KOSHI_WALL_PMC])
        return ofd_cannot(writer, &model->origin, "boundary", "a 'pec' or 'pmc' boundary");
    if (faces[KOSHI_WALL_PML] % 6 != 0)
        return ofd_cannot(writer, &model->origin, "boundary", "a PML on only some of the faces");
    KOSHI_TRY(ofd_only(writer, &model->pml.origin, "layers order reflection"));
    if (faces[KOSHI_WALL_PML])
        OFD_LINE(writer->text, "abc =", 1, model->pml.layers, model->pml.order, model->pml.reflection);
    if (faces[KOSHI_WALL_PERIODIC])
        OFD_LINE(writer->text, "pbc =", mesh->axes[0].wall[0] == KOSHI_WALL_PERIODIC,
                 mesh->axes[1].wall[0] == KOSHI_WALL_PERIODIC, mesh->axes[2].wall[0] == KOSHI_WALL_PERIODIC);
    return KOSHI_OK;
}

/* "key = direction x y z", without a line end. */
static koshi_status write_place(const ofd_writer *writer, const char *key, const koshi_lumped *item,
                                const koshi_branch *branch) {
    if (branch->count != 1)
        return ofd_cannot(writer, &item->origin, "to", "a port, load or probe that is longer than one cell");
    koshi_append(writer->text, "%s = %c", key, "XYZ"[branch->axis]);
    for (int a = 0; a < 3; a++)
        koshi_append(writer->text, " %.15g",
                     koshi_given(&item->origin, "at") && writer->model->openfdtd
                         ? item->at[a]
                         : koshi_position_of(&writer->problem->mesh.axes[a], a == branch->axis, branch->at[a]));
    return KOSHI_OK;
}

#define PLACE_KEYS "name at axis from to rotate translate repeat "

static koshi_status write_ports(const ofd_writer *writer) {
    const koshi_model *model = writer->model;
    const koshi_lumped *ports = model->ports.items;
    if (model->ports.count > 1 && !model->together)
        return ofd_cannot(writer, &ports[1].origin, "", "ports that are driven in turn, without 'excite: together'");
    for (int p = 0; p < model->ports.count; p++) {
        const koshi_branch *branch = &writer->problem->branches.ports[p];
        KOSHI_TRY(ofd_only(writer, &ports[p].origin, PLACE_KEYS "impedance resistance amplitude delay"));
        if (ports[p].resistance != ports[0].resistance)
            return ofd_cannot(writer, &ports[p].origin, "resistance", "ports that differ in 'resistance'");
        KOSHI_TRY(write_place(writer, "feed", &ports[p], branch));
        OFD_LINE(writer->text, "", branch->sign * ports[p].amplitude, ports[p].delay, ports[p].impedance);
    }
    if (model->ports.count && ports[0].resistance != 0)
        OFD_LINE(writer->text, "rfeed =", ports[0].resistance);
    return KOSHI_OK;
}

static koshi_status write_waveforms(const ofd_writer *writer) {
    const koshi_model *model = writer->model;
    const koshi_plane_wave *wave = &model->plane_wave;
    KOSHI_TRY(ofd_only(writer, &wave->origin, "theta phi polarization"));
    KOSHI_TRY(ofd_only(writer, &model->pulse.origin, "shape width"));
    if (koshi_given(&model->pulse.origin, "shape") && model->pulse.shape == KOSHI_PULSE_BAND)
        return ofd_cannot(writer, &model->pulse.origin, "shape", "the 'band' pulse");
    if (wave->polarization >= KOSHI_WAVE_RIGHT)
        return ofd_cannot(writer, &wave->origin, "polarization", "a circular wave");
    if (koshi_has_plane_wave(model)) {
        OFD_LINE(writer->text, "planewave =", wave->theta, wave->phi, 1 + wave->polarization);
        return model->pulse.origin.node ? ofd_cannot(writer, &model->origin, "pulse", "a plane wave's own 'pulse'")
                                        : KOSHI_OK;
    }
    if (model->pulse.shape == KOSHI_PULSE_GAUSSIAN)
        OFD_LINE(writer->text, "waveform =", 1);
    if (model->pulse.width > 0)
        OFD_LINE(writer->text, "pulsewidth =", model->pulse.width);
    return KOSHI_OK;
}

static koshi_status write_loads_and_probes(const ofd_writer *writer) {
    const koshi_model *model = writer->model;
    for (int n = 0; n < model->loads.count; n++) {
        const koshi_lumped *load = &model->loads.items[n];
        const bool resistor = koshi_given(&load->origin, "resistance");
        KOSHI_TRY(ofd_only(writer, &load->origin, PLACE_KEYS "resistance inductance capacitance circuit"));
        if (resistor + (load->inductance > 0) + (load->capacitance > 0) > 1)
            return ofd_cannot(writer, &load->origin, "", "a load with more than one of R, L and C");
        if (resistor && load->resistance == 0)
            return ofd_cannot(writer, &load->origin, "resistance", "a load of 0 ohm");
        KOSHI_TRY(write_place(writer, "load", load, &writer->problem->branches.loads[n]));
        OFD_LINE(writer->text,
                 resistor               ? " R"
                 : load->inductance > 0 ? " L"
                                        : " C",
                 load->resistance + load->inductance + load->capacitance);
    }
    for (int n = 0; n < model->probes.count; n++) {
        const koshi_lumped *probe = &model->probes.items[n];
        KOSHI_TRY(ofd_only(writer, &probe->origin, PLACE_KEYS "travel"));
        if (writer->problem->branches.probes[n].sign < 0)
            return ofd_cannot(writer, &probe->origin, "to", "a probe whose positive end is the lower");
        KOSHI_TRY(write_place(writer, "point", probe, &writer->problem->branches.probes[n]));
        koshi_append(writer->text, n ? "\n" : " %c%c\n", "+-"[probe->travel % 2], "XYZ"[probe->travel / 2]);
    }
    return KOSHI_OK;
}

static bool same_list(const koshi_values *a, const koshi_values *b) {
    for (int f = 0; a->count == b->count && f < a->count; f++)
        if (!(fabs(a->values[f] - b->values[f]) <= 1e-12 * b->values[f]))
            return false;
    return a->count == b->count;
}

static koshi_status write_list(const ofd_writer *writer, const char *start, const koshi_values *list,
                               const koshi_origin *owner, const char *key) {
    if (list->count == 0)
        return KOSHI_OK;
    const double first = list->values[0], last = list->values[list->count - 1];
    for (int f = 1; f < list->count; f++)
        if (fabs(list->values[f] - (first + (last - first) * f / (list->count - 1))) > 1e-12 * fmax(first, last))
            return ofd_cannot(writer, owner, key, "frequencies that are not evenly spaced");
    OFD_LINE(writer->text, start, first, last, list->count - 1);
    return KOSHI_OK;
}

/* The format has one list for ports, and one for all fields and cross sections. OpenFDTD needs the second. */
static koshi_status write_frequencies(const ofd_writer *writer) {
    const koshi_model *model = writer->model;
    const bool scatters = koshi_has_plane_wave(model), has_outputs = model->outputs.count > 0;
    const koshi_values *fields = scatters      ? koshi_cross_section_frequencies(model)
                                 : has_outputs ? &model->outputs.items[0].frequencies
                                               : &model->field_frequencies;
    for (int o = 0; o < model->outputs.count; o++)
        if (!same_list(&model->outputs.items[o].frequencies, fields))
            return ofd_cannot(writer, &model->outputs.items[o].origin, "frequencies",
                              scatters ? "an output whose frequencies are not those of the cross sections"
                                       : "outputs that differ in their frequencies");
    KOSHI_TRY(write_list(writer, "frequency1 =", &model->frequencies, &model->origin, "frequencies"));
    double centre = (model->lowest_frequency + model->highest_frequency) / 2;
    const bool own = has_outputs && koshi_given(&model->outputs.items[0].origin, "frequencies");
    return write_list(writer, "frequency2 =", fields->count ? fields : &(koshi_values){&centre, 1},
                      own ? &model->outputs.items[0].origin : &model->origin,
                      own ? "frequencies" : "field_frequencies");
}

static koshi_status write_run(const ofd_writer *writer) {
    enum { MOST_STEPS = 400000000 };
    const struct koshi_run_keys *run = &writer->model->run;
    KOSHI_TRY(ofd_only(writer, &run->origin, "steps decay check_every time_step"));
    OFD_LINE(writer->text, "solver =", fmax(1, fmin(MOST_STEPS, writer->problem->schedule.step_limit - 1)),
             fmin(MOST_STEPS, writer->problem->schedule.check_every), run->decay);
    if (run->time_step > 0)
        OFD_LINE(writer->text, "timestep =", run->time_step);
    return KOSHI_OK;
}

/* Materials and shapes as OpenFDTD's rules read them: a loss tangent is a conductivity, and a metal is a medium. Those
 * rules insist on mesh lines, but any will do for this. */
static koshi_status write_geometry(const ofd_writer *writer, const koshi_scope *scope, const koshi_node *root) {
    char changes[] = "{rules: openfdtd, mesh: {x: &any {lines: [0, 1]}, y: *any, z: *any}}";
    const koshi_node *changed;
    if (writer->model->openfdtd)
        return ofd_write_geometry(writer);
    KOSHI_TRY(koshi_read_yaml(scope->arena, NULL, &(koshi_text){.data = changes, .length = strlen(changes)}, &changed));
    koshi_node ruled = *changed;
    for (int e = 0; e < root->count; e++)
        if (strcmp(root->entries[e].key, "mesh") != 0)
            KOSHI_APPEND(scope->arena, ruled.entries, ruled.count, root->entries[e]);
    koshi_model model;
    KOSHI_TRY(koshi_read_model(scope, &ruled, &model));
    return ofd_write_geometry(&(ofd_writer){writer->problem, &model, writer->text});
}

koshi_status koshi_write_ofd(koshi_arena *arena, const koshi_input *input, koshi_text *out) {
    const koshi_origin top = {input->root};
    koshi_problem *problem;
    koshi_scope scope;
    *out = (koshi_text){.arena = arena};
    KOSHI_NEW(arena, problem, 1);
    const ofd_writer writer = {problem, &problem->model, out};
    if (input->kind != KOSHI_KIND_FDTD)
        return ofd_cannot(&writer, &top, "kind", "any kind but 'fdtd'");
    KOSHI_TRY(ofd_only(&writer, &top,
                       "koshi kind title units parameters frequencies field_frequencies mesh boundary pml materials "
                       "geometry ports excite pulse plane_wave loads probes run outputs plots rules"));
    KOSHI_TRY(koshi_make_scope(arena, input, NULL, 0, &scope));
    KOSHI_TRY(koshi_outline_problem(&scope, input->root, problem));
    if (!problem->model.openfdtd && koshi_given(&top, "rules"))
        return ofd_cannot(&writer, &top, "rules", "'rules: accurate'");

    koshi_append(out, "OpenFDTD 4 2\n");
    if (koshi_given(&top, "title"))
        ofd_text_line(out, "title =", koshi_lookup(input->root, "title")->text);
    write_mesh(&writer);
    KOSHI_TRY(write_geometry(&writer, &scope, input->root));
    KOSHI_TRY(write_ports(&writer));
    KOSHI_TRY(write_waveforms(&writer));
    KOSHI_TRY(write_loads_and_probes(&writer));
    KOSHI_TRY(write_walls(&writer));
    KOSHI_TRY(write_frequencies(&writer));
    KOSHI_TRY(write_run(&writer));
    KOSHI_TRY(ofd_write_outputs(&writer));
    koshi_append(out, "end\n");
    if (!problem->model.openfdtd)
        koshi_warn(arena->diag, KOSHI_NOWHERE,
                   "an .ofd file is solved by OpenFDTD's rules, so its results can differ from this model's by several "
                   "per cent; "
                   "set 'rules: openfdtd' to get the same from both");
    return koshi_text_status(out);
}
