#include "mesher/ports/gap_capacitance.h"

#include "common/numbers.h"

#include <math.h>
#include <string.h>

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

/* With the image's part, in a plane of symmetry. */
static double width_across(const koshi_scene *scene, const koshi_branch *branch, int turn) {
    const int a = (branch->axis + turn) % 3;
    const bool has_image = koshi_is_halved(scene->model, a) && branch->at[a] == 0;
    return (1 + has_image) * koshi_dual_width(&scene->mesh->axes[a], branch->at[a]);
}

/* That ratio of currents, for a relative permittivity of 1. */
static double shunted_share(const koshi_scene *scene, const koshi_lumped *item, const koshi_branch *branch) {
    double capacitance = KOSHI_EPSILON0 / branch->length;
    for (int turn = 1; turn < 3; turn++)
        capacitance *= width_across(scene, branch, turn);
    return 2 * KOSHI_PI * koshi_band_centre(scene->model) * capacitance *
           fmin(NEARLY_OPEN, impedance_of(scene->model, item));
}

static bool has_edge(const koshi_fixtures *fixtures, const koshi_wire_edge *edge) {
    for (const koshi_edge_row *row = fixtures->gaps.items; row < fixtures->gaps.items + fixtures->gaps.count; row++) {
        bool has = row->axis == edge->axis;
        for (int a = 0; a < 3; a++)
            has = has && edge->low[a] >= row->at[a] && edge->low[a] < row->at[a] + (a == row->axis ? row->count : 1);
        if (has)
            return true;
    }
    return false;
}

/* The largest scale of h round the wires that leave the ends of a branch; 0 if none does. */
static double scale_at_ends(const koshi_scene *scene, const koshi_branch *branch) {
    double largest = 0, point[3];
    for (int end = 0; end < 2; end++) {
        int node[3] = {branch->at[0], branch->at[1], branch->at[2]};
        node[branch->axis] += end * branch->count;
        for (int a = 0; a < 3; a++)
            point[a] = scene->mesh->axes[a].nodes[node[a]];
        const koshi_bounds near = koshi_bounds_of(point, point, koshi_mesh_diagonal(scene->mesh) * 1e-9);
        KOSHI_FOR_NEAR (s, &scene->geometry.tree, near)
            for (int n = 2 * scene->wires.first[s]; n < 2 * scene->wires.first[s + 1]; n++) {
                const koshi_wire_edge *edge = &scene->wires.edges[n / 2];
                if (memcmp(edge->nodes[n % 2], node, sizeof node) == 0 && !has_edge(&scene->fixtures, edge))
                    largest = fmax(largest, edge->scale[KOSHI_H]);
            }
    }
    return largest;
}

/* With x = (c dt)^2, the least permittivity is about own x / (1 - others x), where these are the parts of the Courant
 * sum that belong to the edge itself and to its neighbours. This gives the step at which it is `permittivity`. */
static double step_for(const koshi_scene *scene, const koshi_branch *branch, double scale, double permittivity) {
    double across = 0;
    for (int turn = 1; turn < 3; turn++)
        across += pow(width_across(scene, branch, turn), -2);
    const double own = across / (2 * scale);
    const double others = pow(branch->edges.count / branch->length, 2) + fmax(scale, 1 / scale) * across - own;
    return sqrt(1 / (own / permittivity + others)) / KOSHI_C0;
}

double koshi_step_for_gaps(const koshi_scene *scene, const koshi_branches *branches, double usual) {
    const koshi_model *model = scene->model;
    const int ports = model->ports.count, count = ports + model->loads.count;
    double dt = usual;
    for (int n = ports == 1 && !model->probes.count; n < count; n++) { /* a lone port terminates nothing */
        const koshi_lumped *item = n < ports ? &model->ports.items[n] : &model->loads.items[n - ports];
        const koshi_branch *branch = n < ports ? &branches->ports[n] : &branches->loads[n - ports];
        const double aim = n < ports ? AIM_AT_PORT : AIM_AT_LOAD, share = shunted_share(scene, item, branch);
        const double scale = item->type == KOSHI_PORT_LUMPED && item->width == 0 && !branch->is_image &&
                                     !item->is_incidental && share > aim
                                 ? scale_at_ends(scene, branch)
                                 : 0;
        if (scale > 0)
            dt = fmin(dt, fmax(usual / 2, step_for(scene, branch, scale, aim / share)));
    }
    return dt;
}

/* A node of a sheet or a solid has two more edges that conduct, at least. */
bool koshi_gap_is_on_wire(koshi_cell_reader *cells, const koshi_branch *branch) {
    for (int end = 0; end < 2 && !cells->scene->model->openfdtd; end++) {
        int node[3] = {branch->at[0], branch->at[1], branch->at[2]}, count = 0;
        node[branch->axis] += end * branch->count;
        for (int way = 0; way < 6; way++) {
            const int a = way / 2, step = way % 2 ? 1 : -1;
            const bool leaves_mesh = node[a] + step < 0 || node[a] + step > cells->scene->mesh->axes[a].cells;
            if (!leaves_mesh && (a != branch->axis || way % 2 == end))
                count += koshi_conducts(cells, node, a, step, true);
        }
        if (count == 1 && (!branch->is_spread || end == (branch->sign < 0))) /* its row has one outer end */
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
static double instant_response(koshi_cell_reader *cells, int component, const int at[3]) {
    const koshi_sample sample = koshi_read_sample(cells, component, at);
    return koshi_sole_material(&sample.blend) == KOSHI_CONDUCTOR
               ? INFINITY
               : sample.scale * koshi_instant_response(cells->scene->model, component / 3, &sample.blend);
}

/* Face 2 a + side is normal to axis a. */
static cell_form form_of(koshi_cell_reader *cells, const int cell[3]) {
    const double reach = KOSHI_C0 * cells->scene->mesh->dt / 0.995; /* nearer the limit, rounding could cross it */
    double faces[FACES];
    for (int face = 0; face < FACES; face++) {
        int at[3] = {cell[0], cell[1], cell[2]};
        at[face / 2] += face % 2;
        faces[face] = reach / sqrt(2 * instant_response(cells, 3 + face / 2, at));
    }
    cell_form form = {0};
    for (int edge = 0; edge < EDGES; edge++) {
        const int a = edge / 4, b = (a + 1) % 3, c = (a + 2) % 3, side_b = edge % 2, side_c = edge / 2 % 2;
        int at[3] = {cell[0], cell[1], cell[2]};
        at[b] += side_b;
        at[c] += side_c;
        const int on[2] = {2 * b + side_b, 2 * c + side_c};
        const double curl[2] = {
            (2 * side_c - 1) * faces[on[0]] / koshi_cell_width(&cells->scene->mesh->axes[c], cell[c]),
            (1 - 2 * side_b) * faces[on[1]] / koshi_cell_width(&cells->scene->mesh->axes[b], cell[b])};
        const bool is_gap = koshi_read_sample(cells, a, at).is_gap;
        const double permittivity = is_gap ? 1 : instant_response(cells, a, at);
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
static double least_in_cell(koshi_cell_reader *cells, const int cell[3]) {
    const cell_form form = form_of(cells, cell);
    double low = 1e-8, high = 1e3;
    if (!is_stable(&form, high))
        return INFINITY;
    while (high > low * (1 + 1e-6)) {
        const double middle = sqrt(low * high);
        *(is_stable(&form, middle) ? &high : &low) = middle;
    }
    return high;
}

double koshi_least_permittivity(koshi_cell_reader *cells, int axis, const int at[3]) {
    double sum = 0, total = 0;
    for (int quarter = 0; quarter < 4; quarter++) {
        int cell[3] = {at[0], at[1], at[2]};
        double area = 1;
        for (int turn = 0; turn < 2; turn++) {
            const int a = (axis + 1 + turn) % 3;
            const koshi_axis *across = &cells->scene->mesh->axes[a];
            cell[a] = koshi_wrapped_cell(across, at[a] - (quarter >> turn & 1));
            area *= cell[a] < 0 || cell[a] == across->cells ? 0 : koshi_cell_width(across, cell[a]);
        }
        sum += area > 0 ? area * least_in_cell(cells, cell) : 0;
        total += area;
    }
    return sum / total;
}

void koshi_check_gap_capacitance(koshi_cell_reader *cells, const koshi_lumped *item, const char *label,
                                 const koshi_branch *branch, bool is_port) {
    const koshi_model *model = cells->scene->model;
    const bool is_felt = !is_port || model->ports.count > 1 || model->probes.count;
    double share = shunted_share(cells->scene, item, branch);
    if (item->type != KOSHI_PORT_LUMPED || !is_felt || share <= TOO_MUCH || !koshi_gap_is_on_wire(cells, branch))
        return;
    share *= fmin(1, koshi_least_permittivity(cells, branch->axis, branch->at));
    if (share > TOO_MUCH)
        koshi_warn(
            koshi_diagnostics_of(cells->scene->model), item->origin.node->where,
            "%s is shunted by %s that belongs to its cell and not to the wire%s; make the cells across the wire "
            "smaller, or lower the time step",
            label,
            koshi_with_prefix(
                share / (2 * KOSHI_PI * koshi_band_centre(model) * fmin(NEARLY_OPEN, impedance_of(model, item))), "F")
                .text,
            is_port ? ", which moves its voltage but not its impedance" : "");
}
