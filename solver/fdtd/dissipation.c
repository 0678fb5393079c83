#include "solver/fdtd/dissipation.h"

#include "common/numbers.h"
#include "kernels/fdtd/sample.h"
#include "postproc/fdtd/answers.h"
#include "postproc/fdtd/interior.h"

#include <string.h>

void koshi_list_losses(const koshi_model *model, int field, double frequency, koshi_loss_table *out) {
    const koshi_blend conductor = {.conductivity = 1};
    *out = (koshi_loss_table){.of_conductivity = -cimag(koshi_blend_response(model, field, &conductor, frequency)),
                              .watts = KOSHI_PI * frequency * KOSHI_EPSILON0,
                              .field = field};
    for (int m = KOSHI_CONDUCTOR + 1; m < model->materials.count; m++)
        out->of_material[m] = -cimag(koshi_blend_response(model, field, &(koshi_blend){{1}, {(uint8_t)m}}, frequency));
}

koshi_sample_loss koshi_loss_at(koshi_inner_fields *fields, const koshi_loss_table *table, int component,
                                const int at[3]) {
    koshi_sample_loss loss = {koshi_read_sample(&fields->cells, component, at)};
    const koshi_sample *sample = &loss.sample;
    if (sample->is_gap)
        return loss;
    double per_loss = table->watts * koshi_power(koshi_inner_value(fields, component, at)), named = 0;
    for (int a = 0; a < 3; a++)
        per_loss *= koshi_sample_span(&fields->problem->mesh.axes[a], koshi_is_centred(component, a), at[a]);
    for (int part = 0; part < KOSHI_BLEND_PARTS; part++)
        named += loss.watts[part] = sample->blend.weight[part] * table->of_material[sample->blend.material[part]];
    /* A blend's own conductivity comes of averaging its materials, if they have a loss, and otherwise of metal. */
    const double own = sample->blend.conductivity * table->of_conductivity;
    const bool is_averaged = named != 0 && table->field == KOSHI_E && !sample->is_metal;
    for (int part = 0; part < KOSHI_BLEND_PARTS; part++)
        loss.watts[part] *= per_loss * sample->scale * (is_averaged ? 1 + own / named : 1);
    loss.watts[KOSHI_BLEND_PARTS] = is_averaged ? 0 : per_loss * sample->scale * own;
    if (sample->wall > 0) {
        const koshi_sample wall = {.wall = sample->wall, .metal = sample->metal, .has_shunt = sample->has_shunt};
        loss.watts[KOSHI_BLEND_PARTS] -=
            per_loss * cimag(koshi_sample_response(&fields->problem->scene, KOSHI_H, &wall, fields->frequency));
    }
    return loss;
}

static const char *metal_name(const koshi_solid *solid) {
    return solid->shape->material ? solid->shape->material : "metal";
}

static int find_sink(const koshi_recorded_losses *losses, koshi_sink sink) {
    for (int n = 0; n < losses->sinks.count; n++)
        if (losses->sinks.items[n].kind == sink.kind && strcmp(losses->sinks.items[n].name, sink.name) == 0)
            return n;
    return -1;
}

static koshi_sink sink_of(const koshi_model *model, const koshi_solid *solid) {
    return solid->material == KOSHI_CONDUCTOR
               ? (koshi_sink){metal_name(solid), KOSHI_SINK_METAL}
               : (koshi_sink){model->materials.items[solid->material].origin.name, KOSHI_SINK_MATERIAL};
}

static const koshi_sink LOADS = {"loads", KOSHI_SINK_LOADS}, PORTS = {"ports", KOSHI_SINK_PORTS};

static koshi_status list_sinks(const koshi_problem *problem, koshi_recorded_losses *out) {
    const koshi_model *model = &problem->model;
    KOSHI_TRY(koshi_add_output_frequencies(model, KOSHI_LOSSES, &out->frequencies));
    for (int s = 0; s < problem->scene.geometry.count; s++) {
        const koshi_solid *solid = &problem->scene.geometry.solids[s];
        const koshi_material *material = &model->materials.items[solid->material];
        const bool takes_power = solid->material == KOSHI_CONDUCTOR
                                     ? solid->shape->conductivity > 0
                                     : koshi_material_is_lossy(material) || material->magnetic_conductivity != 0;
        if (takes_power && find_sink(out, sink_of(model, solid)) < 0)
            KOSHI_APPEND(model->scope.arena, out->sinks.items, out->sinks.count, sink_of(model, solid));
    }
    if (model->loads.count)
        KOSHI_APPEND(model->scope.arena, out->sinks.items, out->sinks.count, LOADS);
    if (problem->branches.sheets.count)
        KOSHI_APPEND(model->scope.arena, out->sinks.items, out->sinks.count, PORTS);
    return KOSHI_OK;
}

/* Of the real metals, the last that holds the sample, or failing that the last within half a cell, or within more. */
static const koshi_solid *metal_beside(const koshi_problem *problem, int component, const int at[3]) {
    const koshi_geometry *geometry = &problem->scene.geometry;
    double point[3], cell = 0;
    for (int a = 0; a < 3; a++) {
        point[a] = koshi_position_of(&problem->mesh.axes[a], koshi_is_centred(component, a), at[a]);
        cell = fmax(cell, koshi_cell_width(&problem->mesh.axes[a], at[a]));
    }
    for (int reach = 0; reach < 5; reach++)
        for (int s = geometry->count - 1; s >= 0; s--) {
            const koshi_slack slack = {(0.01 + reach / 2.0) * cell, 0, 1e-6};
            if (geometry->solids[s].shape->conductivity > 0 && koshi_solid_contains(&geometry->solids[s], point, slack))
                return &geometry->solids[s];
        }
    return NULL;
}

static void add_field_losses(koshi_inner_fields *fields, int field, double *watts) {
    const koshi_model *model = &fields->problem->model;
    const koshi_recorded_losses *losses = &fields->recording->interior.losses;
    koshi_loss_table table;
    double of_material[KOSHI_MAX_MATERIALS + 2] = {0};
    int metals = 0, last_metal = -1;
    for (int n = 0; n < losses->sinks.count; n++)
        if (losses->sinks.items[n].kind == KOSHI_SINK_METAL)
            metals++, last_metal = n;
    koshi_list_losses(model, field, fields->frequency, &table);
    for (int component = 3 * field; component < 3 * field + 3; component++)
        KOSHI_FOR_PATCH (at, koshi_inner_patch(fields, component)) {
            const koshi_sample_loss loss = koshi_loss_at(fields, &table, component, at);
            for (int part = 0; part < KOSHI_BLEND_PARTS; part++)
                of_material[loss.sample.blend.material[part]] += loss.watts[part];
            if (loss.watts[KOSHI_BLEND_PARTS] == 0 || metals == 0)
                continue;
            const koshi_solid *solid = loss.sample.metal
                                           ? &fields->problem->scene.geometry.solids[loss.sample.metal - 1]
                                       : metals > 1 ? metal_beside(fields->problem, component, at)
                                                    : NULL;
            watts[solid ? find_sink(losses, sink_of(model, solid)) : last_metal] += loss.watts[KOSHI_BLEND_PARTS];
        }
    for (int m = KOSHI_CONDUCTOR + 1; m < model->materials.count; m++) {
        const int sink = find_sink(losses, (koshi_sink){model->materials.items[m].origin.name, KOSHI_SINK_MATERIAL});
        if (sink >= 0)
            watts[sink] += of_material[m];
    }
}

/* The real part of a load's admittance, at the frequency that the trapezoidal rule gives it. */
static double conductance_of(const koshi_lumped *load, double frequency, double dt) {
    const double omega = 2 / dt * tan(KOSHI_PI * frequency * dt);
    if (!koshi_given(&load->origin, "resistance"))
        return 0;
    const double reactance = omega * load->inductance - (load->capacitance > 0 ? 1 / (omega * load->capacitance) : 0);
    return creal(1 / (fmax(load->resistance, 1e-6) + (load->parallel ? 0 : I * reactance)));
}

static double power_in_loads(const koshi_inner_fields *fields) {
    const koshi_problem *problem = fields->problem;
    double watts = 0;
    for (int n = 0; n < problem->model.loads.count; n++) {
        const double conductance = conductance_of(&problem->model.loads.items[n], fields->frequency, problem->mesh.dt);
        for (int edge = 0; edge < problem->branches.loads[n].edges.count; edge++) {
            const koshi_site site = koshi_element_site(&problem->mesh, &problem->branches.loads[n], edge);
            watts += conductance * site.portion / site.share *
                     koshi_power(site.length * koshi_inner_value(fields, site.axis, site.at));
        }
    }
    return watts / 2;
}

/* The power that a sheet's modes carry into the model, less what the sheet really gives it. */
static koshi_status add_stray_power(const koshi_inner_fields *fields, int run, const koshi_sheet *sheet,
                                    double *watts) {
    const koshi_port_modes *modes = &sheet->modes;
    const koshi_mode_row row = koshi_row_of(modes);
    const int shapes[2] = {modes->voltage_shapes, modes->current_shapes};
    double complex drives[KOSHI_MOST_MODES], *sums, power = 0;
    KOSHI_NEW(fields->scratch, sums, shapes[0] + shapes[1]);
    for (int m = 0; m < modes->count; m++) {
        const koshi_lumped *port = &fields->problem->model.ports.items[modes->ports[m]];
        drives[m] = koshi_drives_port(fields->recording, run, modes->ports[m]) * port->amplitude *
                    cexp(-2 * I * KOSHI_PI * fields->frequency * port->delay);
    }
    for (int e = 0; e < sheet->edge_count; e++) {
        const koshi_sheet_edge *edge = &sheet->edges[e];
        const koshi_site site = koshi_edge_site(&fields->problem->mesh, edge->axis, edge->at);
        const double complex field = koshi_inner_value(fields, edge->axis, edge->at);
        double complex current = edge->conductance * field * site.length;
        for (int m = 0; m < modes->count; m++)
            current += edge->conductance * edge->source * drives[m] *
                       (sheet->mixes ? sheet->mixes[e * modes->count + m] : (float)(edge->drive == modes->ports[m]));
        power += koshi_symmetric_copies(&fields->problem->model) * field * site.length * conj(current);
        for (int n = 0; n < shapes[0] + shapes[1]; n++) {
            const int part = n >= shapes[0];
            sums[n] += sheet->weights[part][(modes->count + n - part * shapes[0]) * sheet->edge_count + e] *
                       (part ? current * site.charging : field);
        }
    }
    for (int m = 0; m < modes->count; m++)
        power += koshi_weigh_signals(modes, fields->frequency, row.voltage + m * shapes[0], shapes[0], sums) *
                 conj(koshi_weigh_signals(modes, fields->frequency, row.current + m * shapes[1], shapes[1],
                                          sums + shapes[0]));
    *watts += creal(power) / 2;
    return KOSHI_OK;
}

koshi_status koshi_measure_losses(koshi_inner_fields *fields, koshi_recorded_losses *losses, koshi_run_record *run) {
    if (losses->frequencies.count == 0)
        KOSHI_TRY(list_sinks(fields->problem, losses));
    KOSHI_NEW(fields->problem->model.scope.arena, run->losses,
              (size_t)losses->frequencies.count * (size_t)losses->sinks.count);
    double *watts = run->losses;
    for (int f = 0; f < losses->frequencies.count; f++, watts += losses->sinks.count)
        for (int field = 0; field < 2; field++) {
            bool is_monitored;
            KOSHI_TRY(koshi_load_inner_field(fields, field, losses->frequencies.values[f], &is_monitored));
            if (is_monitored)
                add_field_losses(fields, field, watts);
            if (is_monitored && field == KOSHI_E && fields->problem->model.loads.count)
                watts[find_sink(losses, LOADS)] = power_in_loads(fields);
            for (int s = 0; is_monitored && field == KOSHI_E && s < fields->problem->branches.sheets.count; s++)
                KOSHI_TRY(add_stray_power(fields, (int)(run - fields->recording->runs),
                                          &fields->problem->branches.sheets.items[s],
                                          &watts[find_sink(losses, PORTS)]));
        }
    return KOSHI_OK;
}
