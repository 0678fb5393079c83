#include "solver/release1/problem.h"

int64_t r1_id_index(const r1_mesh *mesh, int component, const int at[3]) {
    int64_t index = component;
    for (int a = 0; a < 3; a++)
        index = index * (mesh->axes[a].cells + 3) + at[a] + 1;
    return index;
}

bool r1_conducts(const r1_problem *problem, const int node[3], int axis, int step, bool circuits_count) {
    int at[3] = {node[0], node[1], node[2]};
    at[axis] -= step < 0;
    for (int a = 0; a < 3; a++) {
        const r1_axis *along = &problem->mesh.axes[a];
        if (at[a] < 0 || at[a] > along->cells - (a == axis))
            return circuits_count && along->wall[0] == KOSHI_WALL_PERIODIC;
        if (a != axis && at[a] % along->cells == 0 && along->wall[at[a] != 0] == KOSHI_WALL_PEC)
            return true;
    }
    const int id = r1_id_at(problem, axis, at);
    const bool metal = problem->media.metal[id] ||
                       -cimag(r1_blend_response(&problem->media, KOSHI_E, &problem->media.blends[KOSHI_E][id])) > 1e3;
    if (!metal && !circuits_count)
        return false;
    const int64_t edge = r1_id_index(&problem->mesh, axis, at);
    return koshi_catalogue_find(&problem->circuit_edges, &edge, &(uint32_t){0}) ? circuits_count : metal;
}

bool r1_face_is_metal(const r1_problem *problem, int normal, const int at[3]) {
    for (int side = 0; side < 4; side++) {
        const int along = (normal + 1 + side / 2) % 3, across = 3 - normal - along;
        int edge[3] = {at[0], at[1], at[2]};
        edge[across] += side % 2;
        if (at[along] < 0 || at[along] >= problem->mesh.axes[along].cells || !r1_is_metal_at(problem, along, edge))
            return false;
    }
    return true;
}

koshi_status r1_request_blend(r1_problem *problem, int component, const int at[3], const r1_blend *blend) {
    KOSHI_APPEND(problem->model.scope.arena, problem->changes.items, problem->changes.count,
                 (r1_change){r1_id_index(&problem->mesh, component, at), component / 3, *blend});
    return KOSHI_OK;
}

void r1_make_changes(r1_problem *problem, int (*choose)(r1_media *media, int field, const r1_blend *blend)) {
    for (int n = 0; n < problem->changes.count; n++) {
        const r1_change *change = &problem->changes.items[n];
        problem->ids[change->index] = (uint8_t)choose(&problem->media, change->field, &change->blend);
    }
    problem->changes.count = 0;
}
