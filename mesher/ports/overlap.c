#include "mesher/ports/overlap.h"

/* Whether an edge of the branch borders a face that is all metal, which an edge in a wire does not. */
static bool is_buried(koshi_cell_reader *cells, const koshi_branch *branch, int n) {
    const int a = branch->axis;
    int from[3] = {branch->at[0], branch->at[1], branch->at[2]}, to[3] = {from[0], from[1], from[2]};
    from[a] += n;
    to[a] += n + 1;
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
    const double *nodes = cells->scene->mesh->axes[branch->axis].nodes;
    int first = 0, end = branch->count;
    while (first < end && is_buried(cells, branch, first))
        first++;
    while (first < end && is_buried(cells, branch, end - 1))
        end--;
    if (first == end)
        return;
    branch->at[branch->axis] += first;
    branch->count = end - first;
    branch->length = nodes[branch->at[branch->axis] + branch->count] - nodes[branch->at[branch->axis]];
}
