#include "mesher/layout/patches.h"

#include <math.h>
#include <stdlib.h>

const koshi_values *koshi_cross_section_frequencies(const koshi_model *model) {
    return model->field_frequencies.count ? &model->field_frequencies : &model->frequencies;
}

static int compare_numbers(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

koshi_status koshi_add_output_frequencies(const koshi_model *model, koshi_output_type type, koshi_values *all) {
    for (int o = 0; o < model->outputs.count; o++)
        for (int f = 0; model->outputs.items[o].type == type && f < model->outputs.items[o].frequencies.count; f++)
            KOSHI_APPEND(model->scope.arena, all->values, all->count, model->outputs.items[o].frequencies.values[f]);
    if (!all->values)
        return KOSHI_OK;
    qsort(all->values, (size_t)all->count, sizeof(double), compare_numbers);
    int distinct = 1;
    for (int f = 1; f < all->count; f++)
        if (all->values[f] > all->values[distinct - 1] * (1 + 1e-12))
            all->values[distinct++] = all->values[f];
    all->count = distinct;
    return KOSHI_OK;
}

const double *koshi_fixed_coordinate(const koshi_output *output, int axis) {
    const koshi_coordinates *fixed = output->plane.origin.node ? &output->plane : &output->line;
    return koshi_given(&fixed->origin, koshi_axis_names[axis]) ? &fixed->at[axis] : NULL;
}

void koshi_output_nodes(const koshi_mesh *mesh, const koshi_output *output, bool zoomed, int low[3], int high[3]) {
    for (int a = 0; a < 3; a++) {
        const koshi_axis *axis = &mesh->axes[a];
        const double *fixed = koshi_fixed_coordinate(output, a), *span = output->span[a];
        const bool limited = zoomed && koshi_given(&output->origin, koshi_axis_names[a]);
        low[a] = fixed     ? koshi_nearest(axis, false, *fixed)
                 : limited ? koshi_nearest(axis, false, fmin(span[0], span[1]))
                           : 0;
        high[a] = fixed ? low[a] : limited ? koshi_nearest(axis, false, fmax(span[0], span[1])) : axis->cells;
    }
}
