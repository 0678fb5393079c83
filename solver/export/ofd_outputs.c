/* Outputs and plots, into the .ofd format, in which all outputs of one class share their settings. */
#include "solver/export/ofd_writer.h"

#include <stdio.h>
#include <string.h>

enum { MOST_SETTINGS = 32 };

typedef struct {
    const char *key;
    double numbers[KOSHI_POLARISATIONS];
    size_t count; /* 0 leaves the line out */
} setting;

typedef struct {
    const ofd_writer *writer;
    const koshi_output *output;
    setting settings[MOST_SETTINGS];
    int setting_count, planes;
} output_writer;

/* Writes `key` for the first output that has a say in it, and refuses a later one that differs in `own_key`. */
static koshi_status share(output_writer *self, const char *own_key, setting wanted) {
    for (const setting *known = self->settings; known < self->settings + self->setting_count; known++) {
        if (strcmp(known->key, wanted.key) != 0)
            continue;
        bool same = known->count == wanted.count;
        for (size_t n = 0; n < wanted.count; n++)
            same = same && known->numbers[n] == wanted.numbers[n];
        char what[80];
        snprintf(what, sizeof what, "outputs of one kind that differ in '%s'", own_key);
        return same ? KOSHI_OK : ofd_cannot(self->writer, &self->output->origin, own_key, what);
    }
    self->settings[self->setting_count++] = wanted;
    if (wanted.count) {
        koshi_append(self->writer->text, "%s", wanted.key);
        ofd_line(self->writer->text, " =", wanted.numbers, wanted.count);
    }
    return KOSHI_OK;
}

static koshi_status share_flag(output_writer *self, const char *own_key, const char *key, bool value, bool fallback) {
    return share(self, own_key, (setting){key, {value}, value != fallback});
}

static int divisions_or_default(int divisions) {
    return divisions ? divisions : 10;
}

static koshi_status share_scale(output_writer *self, const char *key, size_t count) {
    const koshi_output *output = self->output;
    return share(self, "range",
                 (setting){key,
                           {output->range[0], output->range[1], divisions_or_default(output->divisions)},
                           koshi_given(&output->origin, "range") ? count : 0});
}

static koshi_status write_cut(output_writer *self) {
    const koshi_output *output = self->output;
    const bool holds_phi = output->form == KOSHI_PATTERN_PHI_CUT, named = koshi_given(&output->origin, "cut");
    const unsigned drawn = output->components;
    koshi_append(self->writer->text, "plotfar1d = %c", named ? "XYZ"[output->cut] : holds_phi ? 'V' : 'H');
    ofd_line(self->writer->text, "", (double[]){output->intervals[!holds_phi], holds_phi ? output->phi : output->theta},
             named ? 1 : 2);
    KOSHI_TRY(share(
        self, "components",
        (setting){"far1dcomponent",
                  {(drawn >> KOSHI_THETA & 3) != 0, (drawn >> KOSHI_MAJOR & 3) != 0, (drawn >> KOSHI_RIGHT & 3) != 0},
                  3}));
    KOSHI_TRY(share_flag(self, "normalize", "far1dnorm", output->normalize, false));
    KOSHI_TRY(share_flag(self, "style", "far1dstyle", output->cartesian, false));
    KOSHI_TRY(share_flag(self, "decibels", "far1ddb", output->decibels, true));
    return share_scale(self, "far1dscale", 3);
}

static koshi_status write_sphere(output_writer *self) {
    const koshi_output *output = self->output;
    setting components = {"far2dcomponent", .count = KOSHI_POLARISATIONS};
    for (int c = 0; c < KOSHI_POLARISATIONS; c++)
        components.numbers[c] = output->components >> c & 1;
    KOSHI_TRY(share(self, "step", (setting){"plotfar2d", {output->intervals[0], output->intervals[1]}, 2}));
    KOSHI_TRY(share(self, "components", components));
    KOSHI_TRY(share_flag(self, "decibels", "far2ddb", output->decibels, true));
    KOSHI_TRY(share(self, "object_size", (setting){"far2dobj", {output->object_size}, output->object_size != 0.5}));
    return share_scale(self, "far2dscale", 2);
}

static koshi_status write_far(output_writer *self) {
    const koshi_output *output = self->output;
    KOSHI_TRY(ofd_only(self->writer, &output->origin,
                       "type frequencies step cut theta phi components realized normalize style object_size decibels "
                       "range divisions"));
    KOSHI_TRY(share_flag(self, "realized", "matchingloss", output->realized, false));
    if (output->form != KOSHI_PATTERN_DIRECTION)
        return output->form == KOSHI_PATTERN_SPHERE ? write_sphere(self) : write_cut(self);
    const bool fixed = koshi_given(&output->origin, "range");
    return share(self, "theta",
                 (setting){"plotfar0d",
                           {output->theta, output->phi, 1 + fixed, output->range[0], output->range[1],
                            divisions_or_default(output->divisions)},
                           fixed ? 6 : 3});
}

static koshi_status write_map_style(output_writer *self, int normal) {
    const koshi_output *output = self->output;
    setting zoom = {"near2dzoom"};
    for (int which = 0; which < 2; which++) {
        const int a = koshi_other_axis(normal, which);
        const koshi_axis *axis = &self->writer->problem->mesh.axes[a];
        const bool given = koshi_given(&output->origin, koshi_axis_names[a]);
        zoom.numbers[2 * which] = given ? output->span[a][0] : axis->nodes[0];
        zoom.numbers[2 * which + 1] = given ? output->span[a][1] : axis->nodes[axis->cells];
        zoom.count = given ? 4 : zoom.count;
    }
    if (self->planes++ && output->frames)
        return ofd_cannot(self->writer, &output->origin, "frames", "'frames' on any plane but the first");
    if (output->frames)
        OFD_LINE(self->writer->text, "near2dframe =", output->frames);
    const int style = 2 * output->grey + !output->smooth;
    const bool flat = output->views & KOSHI_VIEW_FLAT, solid = output->views & KOSHI_VIEW_3D;
    KOSHI_TRY(share(self, koshi_axis_names[koshi_other_axis(normal, 0)], zoom));
    KOSHI_TRY(share(self, output->grey ? "palette" : "smooth", (setting){"near2dcontour", {style}, style != 0}));
    KOSHI_TRY(share(self, "views", (setting){"near2ddim", {flat, solid}, flat && solid ? 0 : 2}));
    return share_flag(self, "overlay", "near2dobj", output->overlay, true);
}

static koshi_status write_near(output_writer *self) {
    static const char *const fields[] = {"E", "Ex", "Ey", "Ez", "H", "Hx", "Hy", "Hz"};
    const koshi_output *output = self->output;
    const bool is_plane = output->plane.origin.node != NULL;
    const koshi_coordinates *place = is_plane ? &output->plane : &output->line;
    if (!place->origin.node)
        return ofd_cannot(self->writer, &output->origin, "", "a near field that is neither a 'plane' nor a 'line'");
#define NEAR_KEYS                                                                                                      \
    "type frequencies plane line field scattered frames palette smooth overlay views decibels range divisions"
    KOSHI_TRY(ofd_only(self->writer, &output->origin, is_plane ? NEAR_KEYS " x y z" : NEAR_KEYS));
    int axis = 0;
    while (axis < 2 && koshi_given(&place->origin, koshi_axis_names[axis]) != is_plane)
        axis++;
    koshi_append(self->writer->text, "plotnear%dd = %s %c", 1 + is_plane, fields[output->field], "XYZ"[axis]);
    if (is_plane)
        OFD_LINE(self->writer->text, "", place->at[axis]);
    else
        OFD_LINE(self->writer->text, "", place->at[(axis + 1) % 3], place->at[(axis + 2) % 3]);
    KOSHI_TRY(share_flag(self, "scattered", is_plane ? "near2dnoinc" : "near1dnoinc", output->scattered, false));
    KOSHI_TRY(share_flag(self, "decibels", is_plane ? "near2ddb" : "near1ddb", output->decibels, false));
    KOSHI_TRY(share_scale(self, is_plane ? "near2dscale" : "near1dscale", is_plane ? 2 : 3));
    return is_plane ? write_map_style(self, axis) : KOSHI_OK;
}

/* koshi always draws these; OpenFDTD draws those that the file asks for. */
static koshi_status write_plots(const ofd_writer *writer) {
    const koshi_model *model = writer->model;
    const struct koshi_plot_keys *plots = &model->plots;
    const bool ports = model->ports.count > 0, probes = ports && model->probes.count > 0;
    const struct {
        const char *start;
        const koshi_scale *scale;
        bool wanted;
    } lines[] = {{"plotzin =", &plots->impedance, ports},
                 {"plotyin =", &plots->admittance, ports},
                 {"plotref =", &plots->reflection, ports},
                 {"plotspara =", &plots->s_parameters, probes},
                 {"plotcoupling =", &plots->coupling, probes}};
    KOSHI_TRY(ofd_only(writer, &plots->origin,
                       "reflection impedance admittance s_parameters coupling frequency_divisions geometry_only"));
    koshi_append(writer->text, "plotiter = 1\n%s", ports ? "plotfeed = 1\nplotsmith = 1\n" : "");
    for (size_t n = 0; n < KOSHI_COUNT(lines); n++) {
        const koshi_scale *scale = lines[n].scale;
        if (scale->origin.node)
            OFD_LINE(writer->text, lines[n].start, 2, scale->range[0], scale->range[1],
                     divisions_or_default(scale->divisions));
        else if (lines[n].wanted)
            OFD_LINE(writer->text, lines[n].start, 1);
    }
    if (plots->frequency_divisions)
        OFD_LINE(writer->text, "freqdiv =", plots->frequency_divisions);
    if (plots->geometry_only)
        OFD_LINE(writer->text, "plot3dgeom =", 1);
    return KOSHI_OK;
}

koshi_status ofd_write_outputs(const ofd_writer *writer) {
    output_writer self = {writer};
    for (int o = 0; o < writer->model->outputs.count; o++) {
        self.output = &writer->model->outputs.items[o];
        if (self.output->type != KOSHI_FAR_FIELD && self.output->type != KOSHI_NEAR_FIELD)
            return ofd_cannot(writer, &self.output->origin, "type", "this type of output");
        KOSHI_TRY(self.output->type == KOSHI_FAR_FIELD ? write_far(&self) : write_near(&self));
    }
    return write_plots(writer);
}
