#include "mesher/ports/branch.h"

#include "common/numbers.h"
#include "mesher/layout/folding.h"

#include <string.h>

koshi_site koshi_site_of(const koshi_mesh *mesh, const koshi_branch *branch, int n) {
    const koshi_axis *axes = mesh->axes;
    koshi_site s = {branch->axis, {branch->at[0], branch->at[1], branch->at[2]}, .charging = mesh->dt / KOSHI_EPSILON0};
    s.at[s.axis] += n;
    s.length = koshi_cell_width(&axes[s.axis], s.at[s.axis]);
    s.share = s.length / branch->length;
    for (int turn = 1; turn < 3; turn++)
        s.charging /= koshi_dual_width(&axes[(s.axis + turn) % 3], s.at[(s.axis + turn) % 3]);
    return s;
}

koshi_site koshi_element_site(const koshi_mesh *mesh, const koshi_branch *branch, int n) {
    const koshi_branch_edge *edge = &branch->edges.items[n];
    koshi_site s =
        koshi_site_of(mesh, &(koshi_branch){edge->axis, {edge->at[0], edge->at[1], edge->at[2]}, .length = 1}, 0);
    s.share = edge->share;
    s.portion = edge->portion;
    s.sign = edge->sign;
    s.charging *= edge->portion / (1 << edge->halvings);
    return s;
}

bool koshi_seam_copy(const koshi_mesh *mesh, const koshi_site *s, int number, int at[3]) {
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

koshi_status koshi_require_inside(const koshi_model *model, const koshi_mesh *mesh, const koshi_lumped *item,
                                  const char *label, const char *key, const double point[3]) {
    const double unit = model->scope.unit[KOSHI_LENGTH];
    for (int a = 0; a < 3; a++) {
        const koshi_axis *axis = &mesh->axes[a];
        if (!koshi_within_mesh(mesh, a, koshi_folded(model, a, point[a])))
            return koshi_refuse(koshi_diagnostics_of(model), koshi_where(item->origin.node, key),
                                "%s: %s = %g is outside the mesh (%g to %g)%s; move it, or check the units", label,
                                koshi_axis_names[a], point[a] / unit,
                                koshi_signed_position(axis, koshi_is_halved(model, a) ? -axis->cells : 0) / unit,
                                axis->nodes[axis->cells] / unit,
                                axis->layers[point[a] > axis->nodes[0]] ? ", on the side of the PML" : "");
    }
    return KOSHI_OK;
}
