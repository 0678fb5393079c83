#include "parser/fdtd/gap_capacitance.h"

#include "common/numbers.h"
#include "parser/fdtd/wires.h"

#include <math.h>

/* The current in the capacitance that is left, over that in the element: what the time step aims for, and what gets a
 * warning. A port's impedance and S-parameters do not feel it; only its source and its termination do. */
static const double AIM_AT_LOAD = 0.01, AIM_AT_PORT = 0.05, TOO_MUCH = 0.1;

/* In ohm. Past this an element is nearly open, and the wire's own impedance decides what a shunt does. */
static const double NEARLY_OPEN = 2000;

enum { FACES = 6, EDGES = 12 };

/* The size of the element's impedance in ohm, at the centre of the band. */
static double impedance_of(const koshi_model *model, const koshi_lumped *item) {
    const double omega = 2 * KOSHI_PI * koshi_band_centre(model);
    const double inductive = omega * item->inductance, capacitive = omega * item->capacitance;
    if (!item->parallel)
        return hypot(item->resistance, inductive - (capacitive > 0 ? 1 / capacitive : 0));
    return 1 / hypot(koshi_given(&item->origin, "resistance") ? 1 / item->resistance : 0,
                     capacitive - (inductive > 0 ? 1 / inductive : 0));
}

/* That ratio of currents, for a relative permittivity of 1. */
static double shunted_share(const koshi_problem *problem, const koshi_lumped *item, const koshi_gap *gap) {
    double capacitance = KOSHI_EPSILON0 / gap->length;
    for (int turn = 1; turn < 3; turn++) {
        const int a = (gap->axis + turn) % 3;
        capacitance *= koshi_dual_width(&problem->model, &problem->mesh.axes[a], gap->at[a]);
    }
    return 2 * KOSHI_PI * koshi_band_centre(&problem->model) * capacitance *
           fmin(NEARLY_OPEN, impedance_of(&problem->model, item));
}

static bool is_gap_edge(const koshi_problem *problem, int axis, const int at[3]) {
    bool found = false;
    for (int copy = 0; copy < 4; copy++) { /* on a periodic seam, it is listed at one end only */
        int place[3] = {at[0], at[1], at[2]};
        for (int turn = 0; turn < 2; turn++) {
            const int a = (axis + 1 + turn) % 3;
            const koshi_axis *across = &problem->mesh.axes[a];
            if (across->wall[0] == KOSHI_WALL_PERIODIC && at[a] % across->cells == 0)
                place[a] = (copy >> turn & 1) * across->cells;
        }
        const koshi_index edge = koshi_id_index(&problem->mesh, axis, place);
        found = found || koshi_catalogue_find(&problem->circuit_edges, &edge, &(uint32_t){0});
    }
    return found;
}

static koshi_index end_index(const koshi_problem *problem, const koshi_gap *gap, int end) {
    return koshi_id_index(&problem->mesh, 0, gap->at) + end * gap->count * problem->mesh.axes[gap->axis].stride;
}

/* The nodes at the ends of gaps, each with the scale of h round the wire that leaves it; 0 if none does. */
typedef struct {
    const koshi_problem *problem;
    koshi_catalogue nodes;
    double *scales;
} gap_ends;

static koshi_status note_wire(void *context, const koshi_wire_edge *edge) {
    const gap_ends *ends = context;
    for (int end = 0; end < 2; end++) {
        const koshi_index node = koshi_id_index(&ends->problem->mesh, 0, edge->nodes[end]);
        uint32_t number;
        if (koshi_catalogue_find(&ends->nodes, &node, &number) && !is_gap_edge(ends->problem, edge->axis, edge->low))
            ends->scales[number] = edge->scale[KOSHI_H];
    }
    return KOSHI_OK;
}

/* With x = (c dt)^2, the least permittivity is about own x / (1 - others x), where these are the parts of the Courant
 * sum that belong to the edge itself and to its neighbours. This gives the step at which it is `permittivity`. */
static double step_for(const koshi_problem *problem, const koshi_gap *gap, double scale, double permittivity) {
    double across = 0;
    for (int turn = 1; turn < 3; turn++) {
        const int a = (gap->axis + turn) % 3;
        across += pow(koshi_dual_width(&problem->model, &problem->mesh.axes[a], gap->at[a]), -2);
    }
    const double own = across / (2 * scale);
    const double others = pow(gap->count / gap->length, 2) + fmax(scale, 1 / scale) * across - own;
    return sqrt(1 / (own / permittivity + others)) / KOSHI_C0;
}

static koshi_status slow_with(koshi_problem *problem, koshi_arena *scratch) {
    const koshi_model *model = &problem->model;
    const int ports = model->ports.count, count = ports + model->loads.count;
    gap_ends ends = {problem, {scratch, sizeof(koshi_index)}};
    uint32_t *numbers;
    KOSHI_NEW(scratch, numbers, 2 * count);
    KOSHI_NEW(scratch, ends.scales, 2 * count);
    for (int n = 0; n < 2 * count; n++) {
        const koshi_index node =
            end_index(problem, n / 2 < ports ? &problem->ports[n / 2] : &problem->loads[n / 2 - ports], n % 2);
        KOSHI_TRY(koshi_catalogue_add(&ends.nodes, &node, &numbers[n]));
    }
    KOSHI_TRY(koshi_visit_wires(problem, note_wire, &ends));
    const double shortest = problem->mesh.dt / 2;
    for (int n = ports == 1; n < count; n++) { /* a lone port terminates nothing */
        const koshi_lumped *item = n < ports ? &model->ports.items[n] : &model->loads.items[n - ports];
        const koshi_gap *gap = n < ports ? &problem->ports[n] : &problem->loads[n - ports];
        const double scale = fmax(ends.scales[numbers[2 * n]], ends.scales[numbers[2 * n + 1]]);
        const double aim = n < ports ? AIM_AT_PORT : AIM_AT_LOAD, share = shunted_share(problem, item, gap);
        if (item->type == KOSHI_PORT_LUMPED && scale > 0 && share > aim)
            problem->mesh.dt = fmin(problem->mesh.dt, fmax(shortest, step_for(problem, gap, scale, aim / share)));
    }
    return KOSHI_OK;
}

koshi_status koshi_slow_for_gaps(koshi_problem *problem) {
    if (problem->model.rules.hard_ports || problem->model.run.time_step > 0 || !problem->circuit_edges.count)
        return KOSHI_OK;
    koshi_arena scratch = {.diag = koshi_diagnostics_of(problem)};
    const koshi_status status = slow_with(problem, &scratch);
    koshi_arena_release(&scratch);
    return status;
}

/* A node of a sheet or a solid has two more edges that conduct, at least. */
bool koshi_gap_is_on_wire(const koshi_problem *problem, const koshi_gap *gap) {
    for (int end = 0; end < 2 && !problem->model.rules.hard_ports; end++) {
        int node[3] = {gap->at[0], gap->at[1], gap->at[2]}, count = 0;
        node[gap->axis] += end * gap->count;
        for (int way = 0; way < 6; way++) {
            const int a = way / 2, step = way % 2 ? 1 : -1;
            const bool leaves_mesh = node[a] + step < 0 || node[a] + step > problem->mesh.axes[a].cells;
            if (!leaves_mesh && (a != gap->axis || way % 2 == end))
                count += koshi_conducts(problem, node, a, step, true);
        }
        if (count == 1)
            return true;
    }
    return false;
}

/* One cell's share of the energy. If no cell's is ever negative, the mesh is stable. Each edge adds the outer product
 * of its column of the curl, over its permittivity, to one of these. */
typedef struct {
    double fixed[FACES][FACES], lowered[FACES][FACES];
} cell_form;

/* The permittivity or permeability that the fastest waves meet. */
static double instant_response(const koshi_problem *problem, int component, const int at[3]) {
    const int id = koshi_id_at(problem, component, at);
    const koshi_blend *blend = &problem->media.blends[component / 3][id];
    double sum = blend->relative;
    for (int part = 0; part < KOSHI_BLEND_PARTS; part++) {
        const koshi_material *material = &problem->model.materials.items[blend->material[part]];
        sum += blend->weight[part] * (component < 3 ? material->epsilon : material->permeability);
    }
    return id == KOSHI_CONDUCTOR ? INFINITY : sum;
}

/* Face 2 a + side is normal to axis a. */
static cell_form form_of(const koshi_problem *problem, const int cell[3]) {
    const double reach = KOSHI_C0 * problem->mesh.dt / 0.995; /* nearer the limit, rounding could cross it */
    double faces[FACES];
    for (int face = 0; face < FACES; face++) {
        int at[3] = {cell[0], cell[1], cell[2]};
        at[face / 2] += face % 2;
        faces[face] = reach / sqrt(2 * instant_response(problem, 3 + face / 2, at));
    }
    cell_form form = {0};
    for (int edge = 0; edge < EDGES; edge++) {
        const int a = edge / 4, b = (a + 1) % 3, c = (a + 2) % 3, side_b = edge % 2, side_c = edge / 2 % 2;
        int at[3] = {cell[0], cell[1], cell[2]};
        at[b] += side_b;
        at[c] += side_c;
        const int on[2] = {2 * b + side_b, 2 * c + side_c};
        const double curl[2] = {(2 * side_c - 1) * faces[on[0]] / koshi_cell_width(&problem->mesh.axes[c], cell[c]),
                                (1 - 2 * side_b) * faces[on[1]] / koshi_cell_width(&problem->mesh.axes[b], cell[b])};
        const bool is_gap = is_gap_edge(problem, a, at);
        const double permittivity = is_gap ? 1 : instant_response(problem, a, at);
        for (int n = 0; n < 4; n++)
            (is_gap ? form.lowered : form.fixed)[on[n / 2]][on[n % 2]] += curl[n / 2] * curl[n % 2] / permittivity;
    }
    return form;
}

/* Whether 1 - fixed - lowered / permittivity is positive definite, by elimination. */
static bool is_stable(const cell_form *form, double permittivity) {
    double rest[FACES][FACES];
    for (int row = 0; row < FACES; row++)
        for (int column = 0; column < FACES; column++)
            rest[row][column] = (row == column) - form->fixed[row][column] - form->lowered[row][column] / permittivity;
    for (int pivot = 0; pivot < FACES; pivot++) {
        if (!(rest[pivot][pivot] > 0))
            return false;
        for (int row = pivot + 1; row < FACES; row++)
            for (int column = pivot + 1; column < FACES; column++)
                rest[row][column] -= rest[row][pivot] * rest[pivot][column] / rest[pivot][pivot];
    }
    return true;
}

/* By bisection of its logarithm; infinite if the cell has nothing to spare. */
static double least_in_cell(const koshi_problem *problem, const int cell[3]) {
    const cell_form form = form_of(problem, cell);
    double low = 1e-8, high = 1e3;
    if (!is_stable(&form, high))
        return INFINITY;
    while (high > low * (1 + 1e-6)) {
        const double middle = sqrt(low * high);
        *(is_stable(&form, middle) ? &high : &low) = middle;
    }
    return high;
}

double koshi_least_permittivity(const koshi_problem *problem, int axis, const int at[3]) {
    double sum = 0, total = 0;
    for (int quarter = 0; quarter < 4; quarter++) {
        int cell[3] = {at[0], at[1], at[2]};
        double area = 1;
        for (int turn = 0; turn < 2; turn++) {
            const int a = (axis + 1 + turn) % 3;
            const koshi_axis *across = &problem->mesh.axes[a];
            cell[a] = koshi_wrapped_cell(across, at[a] - (quarter >> turn & 1));
            area *= cell[a] < 0 || cell[a] == across->cells ? 0 : koshi_cell_width(across, cell[a]);
        }
        sum += area > 0 ? area * least_in_cell(problem, cell) : 0;
        total += area;
    }
    return sum / total;
}

void koshi_check_gap_capacitance(const koshi_problem *problem, const koshi_lumped *item, const char *label,
                                 const koshi_gap *gap, bool is_port) {
    const koshi_model *model = &problem->model;
    const bool is_felt = !is_port || model->ports.count > 1 || model->probes.count;
    double share = shunted_share(problem, item, gap);
    if (item->type != KOSHI_PORT_LUMPED || !is_felt || share <= TOO_MUCH || !koshi_gap_is_on_wire(problem, gap))
        return;
    share *= fmin(1, koshi_least_permittivity(problem, gap->axis, gap->at));
    if (share > TOO_MUCH)
        koshi_warn(
            koshi_diagnostics_of(problem), item->origin.node->where,
            "%s is shunted by %s that belongs to its cell and not to the wire%s; make the cells across the wire "
            "smaller, or lower the time step",
            label,
            koshi_with_prefix(
                share / (2 * KOSHI_PI * koshi_band_centre(model) * fmin(NEARLY_OPEN, impedance_of(model, item))), "F")
                .text,
            is_port ? ", which moves its voltage but not its impedance" : "");
}
