#include "kernels/fdtd/division.h"

#include "common/numbers.h"
#include "common/switches.h"
#include "kernels/fdtd/backend.h"

#include <math.h>

enum { DEPTH = 6 }; /* one sweep of the CPU's wavefront, or two trips of the GPU's pipeline */

int koshi_most_blocks(const koshi_plan *plan, int axis) {
    return plan->stays_whole || (plan->grid.periodic[axis] && !plan->seamless)
               ? 1
               : koshi_max(1, plan->grid.cells[axis] / 2);
}

koshi_division koshi_divide(const koshi_plan *plan, const int blocks[3]) {
    koshi_division division = {{blocks[0], blocks[1], blocks[2]},
                               koshi_clamp(koshi_switch_number(KOSHI_SWITCH_HALO_STEPS, DEPTH), 1, KOSHI_MAX_BATCH)};
    for (int axis = 0; axis < 3; axis++) /* a halo ends within the next block */
        if (blocks[axis] > 1)
            division.depth = koshi_min(division.depth, plan->grid.cells[axis] / blocks[axis] - 1);
    return division;
}

/* The slots that a block steps, and half as much again for those that it is sent. The blocks along an axis share its
 * halos evenly. */
static double cost_of(const koshi_grid *grid, const int blocks[3]) {
    const koshi_slots all = koshi_all_slots(grid);
    double held = 1, owned = 1;
    for (int axis = 0; axis < 3; axis++) {
        const int cuts = blocks[axis] == 1 ? 0 : blocks[axis] - !grid->periodic[axis];
        const double own = (double)all.high[axis] / blocks[axis], halos = 2.0 * cuts / blocks[axis];
        const double length = own + halos * (DEPTH + 1);
        owned *= own;
        held *= axis < 2 ? length : (double)koshi_round_up((int64_t)ceil(length), KOSHI_ROW_ALIGNMENT) + 8 * halos;
    }
    /* Whole planes are the quickest to copy. */
    return (held + (held - owned) / 2) * (blocks[1] > 1 ? 1.01 : 1);
}

koshi_division koshi_choose_division(const koshi_plan *plan, int ranks) {
    int best[3] = {1, 1, 1};
    for (double least = INFINITY; isinf(least); ranks--)
        for (int a = 1; a <= ranks && a <= koshi_most_blocks(plan, 0); a++)
            for (int b = 1; ranks % a == 0 && b <= ranks / a && b <= koshi_most_blocks(plan, 1); b++) {
                const int blocks[3] = {a, b, ranks / a / b};
                if (ranks / a % b || blocks[2] > koshi_most_blocks(plan, 2) || cost_of(&plan->grid, blocks) >= least)
                    continue;
                least = cost_of(&plan->grid, blocks);
                for (int axis = 0; axis < 3; axis++)
                    best[axis] = blocks[axis];
            }
    return koshi_divide(plan, best);
}

/* The first slot of block `number` along an axis, such that all have equal work. The blocks at the ends have one halo
 * fewer, which costs about as much as its own depth in cells, but have the PML. Each stays deeper than a halo. */
static int cut_before(const koshi_grid *grid, const koshi_division *division, int axis, int number) {
    const int blocks = division->blocks[axis], cells = grid->cells[axis], halo = division->depth + 1;
    const int layers[2] = {grid->first[axis], koshi_all_slots(grid).high[axis] - grid->first[axis] - cells};
    const int most = grid->periodic[axis] ? 0 : koshi_max(0, cells / blocks - halo) / 2;
    int more[2]; /* cells that each end has beyond those of the others */
    for (int side = 0; side < 2; side++)
        more[side] = koshi_clamp(halo - 4 * layers[side] / 3, -most, most);
    return grid->first[axis] + (number == 0 ? 0
                                : number == blocks
                                    ? cells
                                    : more[0] + (int)((int64_t)(cells - more[0] - more[1]) * number / blocks));
}

koshi_block_place koshi_place_block(const koshi_grid *grid, const koshi_division *division, int rank) {
    const koshi_slots all = koshi_all_slots(grid);
    koshi_block_place place = {all, all, all};
    for (int axis = 2; axis >= 0; rank /= division->blocks[axis--]) {
        const int blocks = division->blocks[axis], number = rank % blocks, halo = division->depth + 1;
        const int low = cut_before(grid, division, axis, number), high = cut_before(grid, division, axis, number + 1);
        place.mesh.low[axis] = low;
        place.mesh.high[axis] = high;
        place.period[axis] = blocks > 1 && grid->periodic[axis] ? grid->cells[axis] : 0;
        if (number > 0)
            place.share.low[axis] = low;
        if (number + 1 < blocks)
            place.share.high[axis] = high;
        if (number > 0 || place.period[axis]) {
            place.core.low[axis] = low;
            place.extent.low[axis] = low - halo;
        }
        if (number + 1 < blocks || place.period[axis]) {
            place.core.high[axis] = high;
            place.extent.high[axis] = high + halo;
        }
    }
    return place;
}

koshi_slots koshi_home_slots(const koshi_grid *grid, const koshi_block_place *place, koshi_slots box) {
    koshi_slots home = koshi_all_slots(grid);
    for (int axis = 0; axis < 3; axis++)
        if (place->period[axis]) {
            home.low[axis] = grid->first[axis];
            home.high[axis] = grid->first[axis] + place->period[axis];
        }
    return koshi_common_slots(box, home);
}

int koshi_home_of(const koshi_grid *grid, const koshi_block_place *place, int axis, int slot) {
    const int period = place->period[axis];
    return period ? grid->first[axis] + (slot - grid->first[axis] + period) % period : slot;
}

bool koshi_image_shift(const koshi_block_place *place, int image, int shift[3]) {
    bool exists = true;
    for (int axis = 0; axis < 3; axis++, image /= 3) {
        shift[axis] = (image % 3 - 1) * place->period[axis];
        exists = exists && (image % 3 == 1 || place->period[axis]);
    }
    return exists;
}
