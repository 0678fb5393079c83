#include "mesher/ports/gap_capacitance.h"

#include "common/numbers.h"

#include <math.h>
#include <string.h>

/* The current in the capacitance that is left, over that in the element: what the time step aims for, and what gets a
 * warning. A port's impedance and S-parameters do not feel it; only its source and its termination do. */
static const double AIM_AT_LOAD = 0.01, AIM_AT_PORT = 0.05, TOO_MUCH = 0.1;

/* In ohm. Past this an element is nearly open, and the wire's own impedance decides what a shunt does. */
static const double NEARLY_OPEN = 2000;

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
static double shunted_share(const koshi_scene *scene, const koshi_lumped *item, const koshi_branch *branch) {
    double capacitance = KOSHI_EPSILON0 / branch->length;
    for (int turn = 1; turn < 3; turn++) {
        const int a = (branch->axis + turn) % 3;
        capacitance *= koshi_dual_width(&scene->mesh->axes[a], branch->at[a]);
    }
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
    for (int turn = 1; turn < 3; turn++) {
        const int a = (branch->axis + turn) % 3;
        across += pow(koshi_dual_width(&scene->mesh->axes[a], branch->at[a]), -2);
    }
    const double own = across / (2 * scale);
    const double others = pow(branch->count / branch->length, 2) + fmax(scale, 1 / scale) * across - own;
    return sqrt(1 / (own / permittivity + others)) / KOSHI_C0;
}

/* The permittivity at which an element is shunted no more than is aimed for. A lone port terminates nothing. */
static double permittivity_wanted(const koshi_scene *scene, const koshi_lumped *item, const koshi_branch *branch,
                                  bool is_port) {
    const bool is_felt = !is_port || scene->model->ports.count > 1 || scene->model->probes.count;
    return is_felt && item->type == KOSHI_PORT_LUMPED
               ? (is_port ? AIM_AT_PORT : AIM_AT_LOAD) / shunted_share(scene, item, branch)
               : INFINITY;
}

double koshi_step_for_gaps(const koshi_scene *scene, const koshi_branches *branches, double usual, double roomy) {
    const koshi_model *model = scene->model;
    const int ports = model->ports.count;
    double dt = usual;
    for (int n = 0; n < ports + model->loads.count; n++) {
        const koshi_lumped *item = n < ports ? &model->ports.items[n] : &model->loads.items[n - ports];
        const koshi_branch *branch = n < ports ? &branches->ports[n] : &branches->loads[n - ports];
        const double wanted = permittivity_wanted(scene, item, branch, n < ports),
                     scale = wanted < 1 ? scale_at_ends(scene, branch) : 0;
        if (scale > 0)
            dt = fmin(fmin(dt, roomy), fmax(usual / 2, step_for(scene, branch, scale, wanted)));
    }
    return dt;
}

/* A node of a sheet or a solid has two more edges that conduct, at least. */
static bool is_on_wire(koshi_cell_reader *cells, const koshi_branch *branch) {
    for (int end = 0; end < 2 && !cells->scene->model->openfdtd; end++) {
        int node[3] = {branch->at[0], branch->at[1], branch->at[2]}, count = 0;
        node[branch->axis] += end * branch->count;
        for (int way = 0; way < 6; way++) {
            const int a = way / 2, step = way % 2 ? 1 : -1;
            const bool leaves_mesh = node[a] + step < 0 || node[a] + step > cells->scene->mesh->axes[a].cells;
            if (!leaves_mesh && (a != branch->axis || way % 2 == end))
                count += koshi_conducts(cells, node, a, step, true);
        }
        if (count == 1)
            return true;
    }
    return false;
}

bool koshi_gap_needs_lowering(koshi_cell_reader *cells, const koshi_lumped *item, const koshi_branch *branch,
                              bool is_port) {
    const koshi_scene *scene = cells->scene;
    const double most_courant = 0.9, courant = KOSHI_C0 * scene->mesh->dt / 2 * sqrt(scene->stiffness.largest);
    return courant < most_courant && permittivity_wanted(scene, item, branch, is_port) < 1 && is_on_wire(cells, branch);
}

void koshi_check_gap_capacitance(koshi_cell_reader *cells, const koshi_lumped *item, const char *label,
                                 const koshi_branch *branch, bool is_port) {
    const koshi_model *model = cells->scene->model;
    const koshi_sample gap = koshi_read_sample(cells, branch->axis, branch->at);
    double share = shunted_share(cells->scene, item, branch);
    if (permittivity_wanted(cells->scene, item, branch, is_port) >= 1 || !is_on_wire(cells, branch))
        return;
    share *= gap.is_gap == KOSHI_GAP_IN_WIRE ? gap.least : 1;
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
