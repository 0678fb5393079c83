#include "mesher/ports/overlap.h"

#include "common/numbers.h"

/* Whether an edge of the branch borders a face that is all metal, which an edge in a wire does not. */
static bool is_buried(koshi_cell_reader *cells, const koshi_branch_edge *edge) {
    const int a = edge->axis;
    int from[3] = {edge->at[0], edge->at[1], edge->at[2]}, to[3] = {from[0], from[1], from[2]};
    to[a]++;
    for (int way = 0; way < 4 && koshi_read_sample(cells, a, from).is_metal; way++) {
        const int aside = (a + 1 + way / 2) % 3, step = way % 2 ? 1 : -1;
        int beside[3] = {from[0], from[1], from[2]};
        beside[aside] += step;
        if (koshi_conducts(cells, from, aside, step, false) && koshi_conducts(cells, to, aside, step, false) &&
            koshi_conducts(cells, beside, a, 1, false))
            return true;
    }
    return false;
}

void koshi_trim_overlap(koshi_cell_reader *cells, koshi_branch *branch) {
    koshi_branch_edge *first = branch->edges.items, *end = first + branch->edges.count;
    while (first < end && is_buried(cells, first))
        first++;
    while (first < end && is_buried(cells, end - 1))
        end--;
    if (first == end || end - first == branch->edges.count || branch->is_spread)
        return;
    branch->edges.items = first;
    branch->edges.count = (int)(end - first);
    const koshi_axis *axis = &cells->scene->mesh->axes[branch->axis];
    int low = axis->cells, high = 0;
    branch->length = 0;
    for (const koshi_branch_edge *edge = first; edge < end; edge++) {
        low = koshi_min(low, edge->at[edge->axis]);
        high = koshi_max(high, edge->at[edge->axis] + 1);
        branch->length += koshi_cell_width(axis, edge->at[edge->axis]);
    }
    for (koshi_branch_edge *edge = first; edge < end; edge++)
        edge->share = koshi_cell_width(axis, edge->at[edge->axis]) / branch->length;
    branch->at[branch->axis] = low;
    branch->count = high - low;
}
