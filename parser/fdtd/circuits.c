/* The update of each edge that carries a port, load or probe. A gap of several edges shares its element out by length.
 */
#include "parser/fdtd/paint.h"

#include "common/catalogue.h"
#include "common/numbers.h"
#include "kernels/fdtd/sample.h"
#include "parser/fdtd/gap_capacitance.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* The columns of koshi_edge.update. */
enum { OLD, CURL, CURRENT, CHARGE, DRIVE, TERMS };

/* One edge of a gap. */
typedef struct {
    int axis, at[3];
    double length, share;
    double charging; /* dt / (eps0 area): a current times this is a curl */
    bool on_wire;
} site;

static site site_of(const koshi_problem *problem, const koshi_gap *gap, int n) {
    const koshi_axis *axes = problem->mesh.axes;
    site s = {gap->axis, {gap->at[0], gap->at[1], gap->at[2]}, .charging = problem->mesh.dt / KOSHI_EPSILON0};
    s.at[s.axis] += n;
    s.length = koshi_cell_width(&axes[s.axis], s.at[s.axis]);
    s.share = s.length / gap->length;
    for (int turn = 1; turn < 3; turn++)
        s.charging /= koshi_dual_width(&problem->model, &axes[(s.axis + turn) % 3], s.at[(s.axis + turn) % 3]);
    return s;
}

/* Copy `number` (of four) of an edge that lies on periodic seams; false if there is no such copy. */
static bool seam_copy(const koshi_mesh *mesh, const site *s, int number, int at[3]) {
    memcpy(at, s->at, sizeof s->at);
    for (int turn = 0; turn < 2; turn++) {
        const int a = (s->axis + 1 + turn) % 3, far_end = number >> turn & 1;
        if (mesh->axes[a].wall[0] == KOSHI_WALL_PERIODIC && at[a] % mesh->axes[a].cells == 0)
            at[a] = far_end * mesh->axes[a].cells;
        else if (far_end)
            return false;
    }
    return true;
}

/* Under OpenFDTD's rules a lone resistor or capacitor is a material of its own. */
static bool is_painted(const koshi_model *model, const koshi_lumped *load) {
    return model->rules.hard_ports && load->inductance == 0 &&
           (load->capacitance > 0 ? !koshi_given(&load->origin, "resistance") : load->resistance > 0);
}

koshi_status koshi_paint_loads(koshi_problem *problem, koshi_arena *scratch) {
    const koshi_model *model = &problem->model;
    koshi_archive order = {scratch};
    for (int number = 0; number < model->loads.count; number++)
        for (int n = 0; is_painted(model, &model->loads.items[number]) && n < problem->loads[number].count; n++) {
            const koshi_lumped *load = &model->loads.items[number];
            const site s = site_of(problem, &problem->loads[number], n);
            const double own_capacitance = problem->mesh.dt / (s.charging * s.length) * s.share;
            if (load->capacitance > 0 && load->capacitance < own_capacitance)
                koshi_warn(koshi_diagnostics_of(problem), load->origin.node->where,
                           "%s is smaller than its cell's own %s, which is used instead; refine the mesh there",
                           koshi_name_of("load", load->name, number).text,
                           koshi_with_prefix(own_capacitance, "F").text);
            const koshi_blend blend = {
                .relative = (float)fmax(1, load->capacitance / own_capacitance),
                .conductivity =
                    load->resistance > 0 ? (float)(KOSHI_EPSILON0 / (own_capacitance * load->resistance)) : 0};
            koshi_stamp stamp = {s.axis, koshi_id_for(&problem->media, KOSHI_E, &blend)};
            for (int copy = 0; copy < 4; copy++) {
                if (!seam_copy(&problem->mesh, &s, copy, stamp.low))
                    continue;
                for (int a = 0; a < 3; a++)
                    stamp.high[a] = stamp.low[a] + 1;
                KOSHI_ARCHIVE(&order, stamp);
            }
        }
    return order.length ? koshi_ask(problem, koshi_apply_stamps, &order, &(koshi_replies){0}) : order.status;
}

/* The permittivity that fills the gap: the edge's own or, on a wire, that beside it. */
static double complex filling(const koshi_problem *problem, const site *s) {
    static const int beside[5][2] = {{0, 0}, {1, 0}, {-1, 0}, {0, 1}, {0, -1}};
    for (int n = 0; n < 5; n++) {
        int at[3] = {s->at[0], s->at[1], s->at[2]};
        for (int turn = 0; turn < 2; turn++) {
            const int a = (s->axis + 1 + turn) % 3;
            at[a] = koshi_clamp(at[a] + beside[n][turn], 0, problem->mesh.axes[a].cells);
        }
        const int id = koshi_id_at(problem, s->axis, at);
        const double complex epsilon =
            koshi_blend_response(&problem->media, KOSHI_E, &problem->media.blends[KOSHI_E][id]);
        if (!problem->media.metal[id] && -cimag(epsilon) < 1e3 && creal(epsilon) >= 1)
            return epsilon;
    }
    return 1;
}

/* R, L and C across the edge, in series with the source, all by the trapezoidal rule, which is stable at any value.
 * The mean current over a step is conductance * (mean voltage) + from_state . x. */
static void centre_circuit(const koshi_problem *problem, const site *s, const koshi_lumped *item, int sign,
                           float update[3][TERMS]) {
    const double dt = problem->mesh.dt, r = fmax(item->resistance * s->share, 1e-6), l = item->inductance * s->share,
                 c = item->capacitance / s->share;
    double complex medium = filling(problem, s);
    if (s->on_wire)
        medium *= fmin(1, koshi_least_permittivity(problem, s->axis, s->at) / creal(medium));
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
        (s->charging * conductance * s->length - cimag(medium) * 2 * KOSHI_PI * problem->media.frequency * dt) / 2;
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

/* OpenFDTD's resistance acts on the old current, which is stable only while it is small against the cell. */
static bool hard_port_is_stable(const koshi_problem *problem, const koshi_gap *gap, double resistance) {
    for (int n = 0; n < gap->count; n++) {
        const site s = site_of(problem, gap, n);
        double stiffness = 0;
        for (int turn = 1; turn < 3; turn++) {
            const koshi_axis *axis = &problem->mesh.axes[(s.axis + turn) % 3];
            const int node = s.at[(s.axis + turn) % 3];
            stiffness += 2 * pow(KOSHI_C0 * problem->mesh.dt, 2) /
                         (koshi_cell_width(axis, node - 1) * koshi_cell_width(axis, node));
        }
        if (stiffness * resistance / (gap->length * s.charging) > 1)
            return false;
    }
    return true;
}

typedef struct {
    koshi_problem *problem;
    koshi_catalogue places; /* by id index */
    koshi_edge *edges;
    const koshi_lumped **owners;
} edge_list;

static koshi_status edge_at(edge_list *list, int axis, const int at[3], uint32_t *number) {
    const koshi_mesh *mesh = &list->problem->mesh;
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
static koshi_status override(edge_list *list, const site *s, const koshi_lumped *item, const koshi_edge *pattern) {
    for (int copy = 0, at[3]; copy < 4; copy++) {
        uint32_t number;
        if (!seam_copy(&list->problem->mesh, s, copy, at))
            continue;
        KOSHI_TRY(edge_at(list, s->axis, at, &number));
        koshi_edge *edge = &list->edges[number];
        if (list->owners[number])
            return koshi_refuse(koshi_diagnostics_of(list->problem), item->origin.node->where,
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

static koshi_status tap(edge_list *list, const site *s, int part, int signal, double weight) {
    koshi_problem *problem = list->problem;
    int at[3] = {s->at[0], s->at[1], s->at[2]};
    if (problem->plan.seamless) /* a back end may then leave the last node out */
        seam_copy(&problem->mesh, s, 0, at);
    uint32_t number;
    KOSHI_TRY(edge_at(list, s->axis, at, &number));
    KOSHI_APPEND(list->places.arena, problem->taps, problem->tap_count, (koshi_tap){(int)number, part, signal, weight});
    return KOSHI_OK;
}

static koshi_status add_port(edge_list *list, int number) {
    koshi_problem *problem = list->problem;
    const koshi_lumped *port = &problem->model.ports.items[number];
    koshi_gap *gap = &problem->ports[number];
    gap->is_hard = port->resistance == 0 ||
                   (problem->model.rules.hard_ports && hard_port_is_stable(problem, gap, port->resistance));
    gap->is_released =
        gap->is_hard && problem->model.rules.hard_ports && koshi_id_at(problem, gap->axis, gap->at) != KOSHI_CONDUCTOR;
    const bool on_wire = port->type == KOSHI_PORT_LUMPED && koshi_gap_is_on_wire(problem, gap);
    for (int n = 0; n < gap->count; n++) {
        site s = site_of(problem, gap, n);
        s.on_wire = on_wire;
        koshi_edge pattern = {.drive = number};
        if (gap->is_hard) {
            pattern.update[0][CURL] = (float)(port->resistance / (gap->length * s.charging));
            pattern.update[0][DRIVE] = (float)(-gap->sign / gap->length);
        } else {
            centre_circuit(problem, &s, port, gap->sign, pattern.update);
        }
        KOSHI_TRY(override(list, &s, port, &pattern));
        KOSHI_TRY(tap(list, &s, 0, 2 * number, -gap->sign * s.length));
        KOSHI_TRY(tap(list, &s, 1, 2 * number + 1, gap->sign * s.share / s.charging));
    }
    return KOSHI_OK;
}

/* The voltage under the strip at each station, and the current in it, carried there from the cells on either side. */
static koshi_status tap_strip(edge_list *list, int number) {
    const koshi_problem *problem = list->problem;
    const koshi_feed_line *line = &problem->ports[number].line;
    for (int station = 0; station < KOSHI_STATIONS; station++) {
        const int node = line->stations[station], signal = line->first_signal + 2 * station;
        koshi_gap under = problem->ports[number];
        under.at[line->axis] = node;
        for (int n = 0; n < under.count; n++) {
            const site s = site_of(problem, &under, n);
            KOSHI_TRY(tap(list, &s, 0, signal, -under.sign * s.length));
        }
        const koshi_stencil stencil =
            koshi_node_stencil(&problem->model, &problem->mesh.axes[line->axis], KOSHI_H, node);
        int low[3], high[3];
        for (int a = 0; a < 3; a++) {
            low[a] = a == line->axis ? node - 1 : line->low[a];
            high[a] = 1 + (a == line->axis ? node : line->high[a]);
        }
        KOSHI_FOR_BOX (at, low, high) {
            const site s = site_of(problem, &(koshi_gap){line->axis, {at[0], at[1], at[2]}, .length = 1}, 0);
            KOSHI_TRY(
                tap(list, &s, 1, signal + 1, line->direction * stencil.weight[at[line->axis] == node] / s.charging));
        }
    }
    return KOSHI_OK;
}

/* A resistive sheet that matches the mode at the centre of the band, with a source in the mode's shape. */
static koshi_status add_guide(edge_list *list, int number) {
    const koshi_problem *problem = list->problem;
    const koshi_gap *gap = &problem->ports[number];
    const koshi_feed_line *line = &gap->line;
    const int broad = 3 - gap->axis - line->axis;
    double complex gamma;
    const double impedance = cabs(koshi_guide_impedance(problem, number, problem->media.frequency, &gamma));
    koshi_gap row = *gap;
    for (int n = 0; n < gap->count * (line->high[broad] - line->low[broad] - 1); n++) {
        row.at[broad] = line->low[broad] + 1 + n / gap->count;
        site s = site_of(problem, &row, n % gap->count);
        const double width = koshi_dual_width(&problem->model, &problem->mesh.axes[broad], row.at[broad]);
        const double profile = koshi_guide_profile(problem, number, s.at);
        koshi_edge pattern = {.drive = number};
        s.share = 1;
        centre_circuit(problem, &s, &(koshi_lumped){.resistance = impedance * s.length / width}, 1, pattern.update);
        pattern.update[0][DRIVE] *= (float)(profile * s.length);
        KOSHI_TRY(override(list, &s, &problem->model.ports.items[number], &pattern));
        KOSHI_TRY(tap(list, &s, 0, 2 * number, -profile * s.length * width));
        KOSHI_TRY(tap(list, &s, 1, 2 * number + 1, profile * s.length / s.charging));
        s.at[line->axis] = line->stations[1];
        KOSHI_TRY(tap(list, &s, 0, line->first_signal, -profile * s.length * width));
    }
    return KOSHI_OK;
}

static koshi_status add_load(edge_list *list, int number) {
    const koshi_problem *problem = list->problem;
    const koshi_lumped *load = &problem->model.loads.items[number];
    const bool on_wire = koshi_gap_is_on_wire(problem, &problem->loads[number]);
    for (int n = 0; !is_painted(&problem->model, load) && n < problem->loads[number].count; n++) {
        site s = site_of(problem, &problem->loads[number], n);
        s.on_wire = on_wire;
        koshi_edge pattern = {.drive = -1};
        /* OpenFDTD's inductor sums the past field explicitly, which is stable only while this is small. */
        const double pull =
            load->inductance > 0 ? s.charging * s.length * problem->mesh.dt / (load->inductance * s.share) : INFINITY;
        if (problem->model.rules.hard_ports && pull <= 1 && load->capacitance == 0 &&
            !koshi_given(&load->origin, "resistance")) {
            pattern.update[0][OLD] = (float)(1 - pull);
            pattern.update[0][CURRENT] = (float)-pull;
            pattern.update[0][CURL] = pattern.update[1][OLD] = 1;
        } else {
            pattern.sees_incident = 1;
            centre_circuit(problem, &s, load, 1, pattern.update);
        }
        KOSHI_TRY(override(list, &s, load, &pattern));
    }
    return KOSHI_OK;
}

static int compare_pointed_edges(const void *a, const void *b) {
    return koshi_compare_edges(*(const koshi_edge *const *)a, *(const koshi_edge *const *)b);
}

static koshi_status sort_edges(const edge_list *list) {
    koshi_problem *problem = list->problem;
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
    for (int t = 0; t < problem->tap_count; t++)
        problem->taps[t].edge = new_number[problem->taps[t].edge];
    problem->plan.tables.edges = sorted;
    problem->plan.grid.edge_count = count;
    return KOSHI_OK;
}

koshi_status koshi_make_edges(koshi_problem *problem) {
    const koshi_model *model = &problem->model;
    edge_list list = {problem, {.arena = model->scope.arena, .key_size = sizeof(koshi_index)}};
    for (int number = 0; number < model->ports.count; number++) {
        const koshi_port_type type = model->ports.items[number].type;
        KOSHI_TRY(type == KOSHI_PORT_WAVEGUIDE ? add_guide(&list, number) : add_port(&list, number));
        if (type == KOSHI_PORT_MICROSTRIP)
            KOSHI_TRY(tap_strip(&list, number));
    }
    for (int number = 0; number < model->loads.count; number++)
        KOSHI_TRY(add_load(&list, number));
    for (int number = 0; number < problem->probe_count; number++)
        for (int n = 0; n < problem->probes[number].count; n++) {
            const site s = site_of(problem, &problem->probes[number], n);
            KOSHI_TRY(tap(&list, &s, 0, 2 * model->ports.count + number, -problem->probes[number].sign * s.length));
        }
    problem->plan.grid.drive_count = model->ports.count;
    return sort_edges(&list);
}
