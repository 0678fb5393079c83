#include "mesher/layout/folding.h"

#include "common/numbers.h"
#include "kernels/fdtd/sample.h"

#include <stdlib.h>

int koshi_nearest_signed(const koshi_model *model, const koshi_mesh *mesh, int axis, bool centred, double position) {
    const double folded = koshi_folded(model, axis, position);
    const int index = koshi_nearest(&mesh->axes[axis], centred, folded);
    return folded == position ? index : -index - centred;
}

/* An electric plane reverses tangential E and normal h, which are the components that lie on its nodes. */
int koshi_parity(const koshi_model *model, int axis, int component) {
    return koshi_is_centred(component, axis) == (bool)model->symmetry.planes[axis].is_magnetic ? -1 : 1;
}

koshi_status koshi_unfold_mesh(const koshi_model *model, const koshi_mesh *part, koshi_mesh *out) {
    *out = *part;
    for (int a = 0; a < 3; a++) {
        const koshi_axis *half = &part->axes[a];
        koshi_axis *axis = &out->axes[a];
        if (!koshi_is_halved(model, a))
            continue;
        axis->cells = 2 * half->cells;
        KOSHI_NEW(model->scope.arena, axis->nodes, axis->cells + 1);
        for (int node = 0; node <= axis->cells; node++)
            axis->nodes[node] = koshi_signed_position(half, node - half->cells);
        axis->wall[0] = half->wall[1];
        axis->layers[0] = half->layers[1];
        axis->is_fitted[0] = half->is_fitted[1];
    }
    return KOSHI_OK;
}

void koshi_fold_nodes(const koshi_model *model, const koshi_mesh *part, int low[3], int high[3]) {
    for (int a = 0; a < 3; a++) {
        if (!koshi_is_halved(model, a))
            continue;
        const int first = low[a] - part->axes[a].cells, last = high[a] - part->axes[a].cells;
        low[a] = first <= 0 && last >= 0 ? 0 : koshi_min(abs(first), abs(last));
        high[a] = koshi_max(abs(first), abs(last));
    }
}
