#include "mesher/ports/circuits.h"

#include "common/catalogue.h"
#include "common/numbers.h"
#include "kernels/fdtd/sample.h"
#include "mesher/ports/gap_capacitance.h"
#include "mesher/ports/openfdtd.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* The columns of koshi_edge.update. */
enum { OLD, CURL, CURRENT, CHARGE, DRIVE, TERMS };

typedef struct {
    koshi_cell_reader *cells;
    const koshi_model *model;
    const koshi_mesh *mesh;
    const koshi_branches *branches;
    bool seamless;
    koshi_circuits *out;
    koshi_catalogue places; /* by id index */
    koshi_edge *edges;
    const koshi_lumped **owners;
} edge_list;

/* The permittivity that fills the gap: the edge's own or, on a wire, that beside it. */
static double complex filling(const edge_list *list, const koshi_site *s) {
    static const int beside[5][2] = {{0, 0}, {1, 0}, {-1, 0}, {0, 1}, {0, -1}};
    for (int n = 0; n < 5; n++) {
        int at[3] = {s->at[0], s->at[1], s->at[2]};
        for (int turn = 0; turn < 2; turn++) {
            const int a = (s->axis + 1 + turn) % 3;
            at[a] = koshi_clamp(at[a] + beside[n][turn], 0, list->mesh->axes[a].cells);
        }
        const koshi_sample edge = koshi_read_sample(list->cells, s->axis, at);
        const double complex epsilon =
            koshi_blend_response(list->model, KOSHI_E, &edge.blend, koshi_band_centre(list->model));
        if (!edge.is_metal && -cimag(epsilon) < 1e3 && creal(epsilon) >= 1)
            return n ? epsilon : epsilon * edge.scale;
    }
    return 1;
}

/* R, L and C across the edge, in series with the source, all by the trapezoidal rule, which is stable at any value.
 * The mean current over a step is conductance * (mean voltage) + from_state . x. */
static void centre_circuit(const edge_list *list, const koshi_site *s, const koshi_lumped *item, int sign, bool on_wire,
                           float update[3][TERMS]) {
    const double dt = list->mesh->dt, r = fmax(item->resistance * s->share, 1e-6), l = item->inductance * s->share,
                 c = item->capacitance / s->share;
    double complex medium = filling(list, s);
    medium *= fmax(1, koshi_read_sample(list->cells, s->axis, s->at).least / creal(medium));
    if (on_wire)
        medium *= fmin(1, koshi_least_permittivity(list->cells, s->axis, s->at) / creal(medium));
    double epsilon = creal(medium), conductance, from_state[TERMS] = {0};
    if (item->parallel) {
        conductance = (koshi_given(&item->origin, "resistance") ? 1 / r : 0) + (l > 0 ? dt / (2 * l) : 0);
        epsilon += s->charging * c * s->length / dt;
        from_state[CURRENT] = 1;
    } else {
        conductance = 1 / (r + 2 * l / dt + (c > 0 ? dt / (2 * c) : 0));
        from_state[CURRENT] = conductance * 2 * l / dt;
        from_state[CHARGE] = -conductance;
        from_state[DRIVE] = conductance * sign * s->share;
    }
    const double loss =
        (s->charging * conductance * s->length - cimag(medium) * 2 * KOSHI_PI * koshi_band_centre(list->model) * dt) /
        2;
    for (int term = 0; term < TERMS; term++) {
        const double field =
            ((term == OLD) * (epsilon - loss) + (term == CURL) - s->charging * from_state[term]) / (epsilon + loss);
        const double voltage = s->length * (field + (term == OLD)) / 2,
                     current = conductance * voltage + from_state[term];
        update[0][term] = (float)field;
        update[1][term] = l == 0 ? 0 : (float)(item->parallel ? dt * voltage / l : 2 * (current - (term == CURRENT)));
        update[2][term] = c == 0 || item->parallel ? 0 : (float)(dt * current / c);
    }
}

static koshi_status edge_at(edge_list *list, int axis, const int at[3], uint32_t *number) {
    const koshi_mesh *mesh = list->mesh;
    const koshi_index index = koshi_id_index(mesh, axis, at);
    const uint32_t known = list->places.count;
    KOSHI_TRY(koshi_catalogue_add(&list->places, &index, number));
    if (*number < known)
        return KOSHI_OK;
    KOSHI_NEED(list->edges = koshi_reserve(list->places.arena, list->edges, known + 1, sizeof *list->edges));
    KOSHI_NEED(list->owners = koshi_reserve(list->places.arena, list->owners, known + 1, sizeof(koshi_lumped *)));
    list->edges[known] = (koshi_edge){.component = mesh->axes[axis].plan_axis, .drive = -1};
    for (int a = 0; a < 3; a++)
        list->edges[known].at[mesh->axes[a].plan_axis] = at[a] + mesh->axes[a].first;
    return KOSHI_OK;
}

/* Gives the site, and its copies across seams, the update of `pattern`. */
static koshi_status override(edge_list *list, const koshi_site *s, const koshi_lumped *item,
                             const koshi_edge *pattern) {
    for (int copy = 0, at[3]; copy < 4; copy++) {
        uint32_t number;
        if (!koshi_seam_copy(list->mesh, s, copy, at))
            continue;
        KOSHI_TRY(edge_at(list, s->axis, at, &number));
        koshi_edge *edge = &list->edges[number];
        if (list->owners[number])
            return koshi_refuse(koshi_diagnostics_of(list->model), item->origin.node->where,
                                "this shares a mesh edge with the port or load on line %d; move one to the next edge, "
                                "or refine the mesh",
                                list->owners[number]->origin.node->where.line);
        list->owners[number] = item;
        edge->drive = pattern->drive;
        edge->overrides = 1;
        edge->sees_incident = pattern->sees_incident;
        memcpy(edge->update, pattern->update, sizeof edge->update);
    }
    return KOSHI_OK;
}

static koshi_status read_edge(edge_list *list, const koshi_site *s, uint32_t *number) {
    int at[3] = {s->at[0], s->at[1], s->at[2]};
    if (list->seamless) /* a back end may then leave the last node out */
        koshi_seam_copy(list->mesh, s, 0, at);
    return edge_at(list, s->axis, at, number);
}

static koshi_status tap(edge_list *list, const koshi_site *s, int part, int signal, double weight) {
    uint32_t number;
    KOSHI_TRY(read_edge(list, s, &number));
    KOSHI_APPEND(list->places.arena, list->out->taps, list->out->tap_count,
                 (koshi_tap){(int)number, part, signal, weight});
    return KOSHI_OK;
}

static koshi_status add_port(edge_list *list, int number) {
    const koshi_lumped *port = &list->model->ports.items[number];
    const koshi_branch *branch = &list->branches->ports[number];
    const bool on_wire = port->type == KOSHI_PORT_LUMPED && koshi_gap_is_on_wire(list->cells, branch);
    for (int n = 0; n < branch->edges.count; n++) {
        koshi_site s = koshi_element_site(list->mesh, branch, n);
        koshi_edge pattern = {.drive = number};
        if (branch->is_hard) {
            pattern.update[0][CURL] = (float)(port->resistance * s.share / (s.length * s.charging));
            pattern.update[0][DRIVE] = (float)(-s.sign * s.share / s.length);
        } else {
            centre_circuit(list, &s, port, s.sign, on_wire, pattern.update);
        }
        if (!branch->edges.items[n].is_image)
            KOSHI_TRY(override(list, &s, port, &pattern));
        KOSHI_TRY(tap(list, &s, 0, 2 * number, -s.sign * s.portion * s.length));
        KOSHI_TRY(tap(list, &s, 1, 2 * number + 1, s.sign * s.portion * s.share / s.charging));
    }
    return KOSHI_OK;
}

/* By the trapezoidal rule, as a lumped port is, but on the sheet's depth of the line. */
static koshi_status add_sheet(edge_list *list, const koshi_sheet *sheet, int **numbers) {
    const koshi_port_modes *modes = &sheet->modes;
    const double share = fmin(1, modes->depth / koshi_dual_width(&list->mesh->axes[modes->axis], modes->node));
    const double turn = 2 * KOSHI_PI * koshi_band_centre(list->model) * list->mesh->dt;
    KOSHI_NEW(list->places.arena, *numbers, sheet->edge_count);
    for (int e = 0; e < sheet->edge_count; e++) {
        const koshi_sheet_edge *edge = &sheet->edges[e];
        const koshi_site s = koshi_edge_site(list->mesh, edge->axis, edge->at);
        const koshi_sample stable = koshi_read_sample(list->cells, s.axis, s.at);
        const double epsilon = share * fmax(creal(edge->permittivity),
                                            stable.scale * koshi_instant_response(list->model, KOSHI_E, &stable.blend));
        const double loss = (s.charging * edge->conductance * s.length - share * cimag(edge->permittivity) * turn) / 2;
        koshi_edge pattern = {.drive = edge->drive};
        pattern.update[0][OLD] = (float)((epsilon - loss) / (epsilon + loss));
        pattern.update[0][CURL] = (float)(1 / (epsilon + loss));
        pattern.update[0][DRIVE] = (float)(-s.charging * edge->conductance * edge->source / (epsilon + loss));
        if (!edge->is_taken)
            KOSHI_TRY(override(list, &s, &list->model->ports.items[modes->ports[0]], &pattern));
        KOSHI_TRY(read_edge(list, &s, (uint32_t *)&(*numbers)[e]));
    }
    return KOSHI_OK;
}

static koshi_status add_load(edge_list *list, int number) {
    const koshi_lumped *load = &list->model->loads.items[number];
    const koshi_branch *branch = &list->branches->loads[number];
    const bool on_wire = koshi_gap_is_on_wire(list->cells, branch);
    for (int n = 0; !(list->model->openfdtd && koshi_is_painted_load(load)) && n < branch->edges.count; n++) {
        if (branch->edges.items[n].is_image)
            continue;
        koshi_site s = koshi_element_site(list->mesh, branch, n);
        koshi_edge pattern = {.drive = -1};
        /* OpenFDTD's inductor sums the past field explicitly, which is stable only while this is small. */
        const double pull =
            load->inductance > 0 ? s.charging * s.length * list->mesh->dt / (load->inductance * s.share) : INFINITY;
        if (list->model->openfdtd && pull <= 1 && load->capacitance == 0 && !koshi_given(&load->origin, "resistance")) {
            pattern.update[0][OLD] = (float)(1 - pull);
            pattern.update[0][CURRENT] = (float)-pull;
            pattern.update[0][CURL] = pattern.update[1][OLD] = 1;
        } else {
            pattern.sees_incident = 1;
            centre_circuit(list, &s, load, 1, on_wire, pattern.update);
        }
        KOSHI_TRY(override(list, &s, load, &pattern));
    }
    return KOSHI_OK;
}

/* Only where a resistor is not small against the reactance of its cell. Otherwise the edges carry one current. */
static koshi_status add_gauges(edge_list *list, int number) {
    const koshi_lumped *port = &list->model->ports.items[number];
    const koshi_branch *branch = &list->branches->ports[number];
    koshi_circuits *out = list->out;
    const double turn = 2 * KOSHI_PI * list->model->variation.band[1] * list->mesh->dt;
    if (port->type != KOSHI_PORT_LUMPED || out->gauges.count + branch->edges.count > KOSHI_MOST_GAUGES)
        return KOSHI_OK;
    bool is_high = false;
    for (int n = 0; n < branch->edges.count; n++) {
        const koshi_site s = koshi_element_site(list->mesh, branch, n);
        is_high = is_high || port->resistance * s.share * turn * creal(filling(list, &s)) > 0.1 * s.charging * s.length;
    }
    for (int n = 0; n < branch->edges.count && is_high; n++) {
        const koshi_site s = koshi_element_site(list->mesh, branch, n);
        uint32_t edge;
        KOSHI_TRY(read_edge(list, &s, &edge));
        out->watched[out->watched_count++] = (int)edge;
        KOSHI_APPEND(
            list->places.arena, out->gauges.items, out->gauges.count,
            (koshi_gauge){number, (float)port->resistance, (float)(s.portion * s.length * s.length / s.share)});
    }
    return KOSHI_OK;
}

static koshi_status add_watch_points(edge_list *list) {
    koshi_edge_row points[KOSHI_WATCH_POINTS];
    list->out->watched_count = koshi_choose_watch_points(list->cells->scene, list->branches, points);
    for (int n = 0; n < list->out->watched_count; n++) {
        const koshi_site s = {points[n].axis, {points[n].at[0], points[n].at[1], points[n].at[2]}};
        uint32_t number;
        KOSHI_TRY(read_edge(list, &s, &number));
        list->out->watched[n] = (int)number;
    }
    for (int port = 0; port < list->model->ports.count && list->out->watched_count; port++)
        KOSHI_TRY(add_gauges(list, port));
    return KOSHI_OK;
}

static int compare_pointed_edges(const void *a, const void *b) {
    return koshi_compare_edges(*(const koshi_edge *const *)a, *(const koshi_edge *const *)b);
}

static koshi_status sort_edges(const edge_list *list) {
    const int count = (int)list->places.count;
    const koshi_edge **order;
    koshi_edge *sorted;
    int *new_number;
    KOSHI_NEED(order = koshi_allocate(list->places.arena, (size_t)count, sizeof(koshi_edge *)));
    KOSHI_NEW(list->places.arena, sorted, count);
    KOSHI_NEW(list->places.arena, new_number, count);
    for (int n = 0; n < count; n++)
        order[n] = &list->edges[n];
    qsort(order, (size_t)count, sizeof(koshi_edge *), compare_pointed_edges);
    for (int n = 0; n < count; n++) {
        sorted[n] = *order[n];
        new_number[order[n] - list->edges] = n;
    }
    for (int t = 0; t < list->out->tap_count; t++)
        list->out->taps[t].edge = new_number[list->out->taps[t].edge];
    for (int n = 0; n < list->out->watched_count; n++)
        list->out->watched[n] = new_number[list->out->watched[n]];
    for (int s = 0; s < list->branches->sheets.count; s++)
        for (int e = 0; e < list->branches->sheets.items[s].edge_count; e++)
            list->out->sheet_edges[s][e] = new_number[list->out->sheet_edges[s][e]];
    list->out->edges = sorted;
    list->out->edge_count = count;
    return KOSHI_OK;
}

koshi_status koshi_make_circuits(koshi_cell_reader *cells, const koshi_branches *branches, bool seamless,
                                 koshi_circuits *out) {
    const koshi_model *model = cells->scene->model;
    *out = (koshi_circuits){0};
    edge_list list = {cells,
                      model,
                      cells->scene->mesh,
                      branches,
                      seamless,
                      out,
                      {.arena = model->scope.arena, .key_size = sizeof(koshi_index)}};
    for (int number = 0; number < model->ports.count; number++)
        if (model->ports.items[number].type == KOSHI_PORT_LUMPED)
            KOSHI_TRY(add_port(&list, number));
    KOSHI_NEED(out->sheet_edges = koshi_allocate(model->scope.arena, (size_t)branches->sheets.count, sizeof(int *)));
    for (int number = 0; number < branches->sheets.count; number++)
        KOSHI_TRY(add_sheet(&list, &branches->sheets.items[number], &out->sheet_edges[number]));
    for (int number = 0; number < model->loads.count; number++)
        KOSHI_TRY(add_load(&list, number));
    for (int number = 0; number < branches->probe_count; number++)
        for (int n = 0; n < branches->probes[number].edges.count; n++) {
            const koshi_site s = koshi_element_site(list.mesh, &branches->probes[number], n);
            KOSHI_TRY(tap(&list, &s, 0, 2 * model->ports.count + number, -s.sign * s.length));
        }
    KOSHI_TRY(add_watch_points(&list));
    return sort_edges(&list);
}
