#include "postproc/fdtd/outline.h"

#include "common/numbers.h"
#include "kernels/fdtd/grid.h"

size_t koshi_material_index(const koshi_material_grid *grid, const int at[3]) {
    size_t index = 0;
    for (int a = 0; a < 3; a++)
        index = index * (size_t)(grid->high[a] - grid->low[a]) + (size_t)(at[a] - grid->low[a]);
    return index;
}

size_t koshi_material_count(const koshi_material_grid *grid) {
    size_t count = 1;
    for (int a = 0; a < 3; a++)
        count *= (size_t)koshi_max(0, grid->high[a] - grid->low[a]);
    return count;
}

int koshi_cell_material(const koshi_material_grid *grid, const int at[3]) {
    for (int a = 0; a < 3; a++)
        if (at[a] < grid->low[a] || at[a] >= grid->high[a])
            return KOSHI_VACUUM;
    return grid->materials[koshi_material_index(grid, at)];
}
