#include "tests/support/rough_plan.h"

#include "common/numbers.h"
#include "kernels/fdtd/sample.h"
#include "tests/support/testing.h"

/* The same on both sides of a seam, and in the padding as in the last column. */
static int variant_at(const koshi_grid *grid, int component, const int at[3], int variants) {
    int home[3] = {0, 0, 0};
    for (int axis = 0; axis < 3; axis++)
        home[axis] = koshi_home_slot(grid, axis, axis < 2 ? at[axis] : koshi_min(at[axis], grid->used_columns - 1));
    if ((home[0] + 2 * home[1] + home[2]) % 41 > 1 && (home[0] > 5 || home[2] > 20))
        return 0;
    uint64_t seed = (uint64_t)(6 * koshi_slot(grid, home) + component);
    return test_random_between(&seed, 0, variants - 1);
}

void test_widen_ids(koshi_plan *plan, uint64_t seed) {
    const koshi_plan old = *plan;
    koshi_grid *grid = &plan->grid;
    const int variants = koshi_clamp(seed % 4 ? 5 : 256, 1, KOSHI_MOST_IDS / old.grid.id_count);
    const int count = grid->id_count = variants * old.grid.id_count;
    koshi_medium *media = koshi_allocate(&test_arena, 2 * (size_t)count, sizeof *media);
    koshi_pole *poles = koshi_allocate(&test_arena, (size_t)count * (size_t)grid->pole_count, sizeof *poles);
    koshi_pole *skin_poles = koshi_allocate(&test_arena, (size_t)count * (size_t)grid->skin_pole_count, sizeof *poles);
    for (int id = 0; id < count; id++) {
        const int base = id % old.grid.id_count;
        for (int field = 0; field < 2; field++) {
            media[field * count + id] = old.tables.media[field * old.grid.id_count + base];
            media[field * count + id].gain *= id == base ? 1 : (float)(0.4 + 0.65 * test_random(&seed));
        }
        for (int p = 0; p < grid->pole_count; p++)
            poles[id * grid->pole_count + p] = old.tables.poles[base * grid->pole_count + p];
        for (int p = 0; p < grid->skin_pole_count; p++)
            skin_poles[id * grid->skin_pole_count + p] = old.skin_poles[base * grid->skin_pole_count + p];
    }
    void *ids = koshi_allocate(&test_arena, 6 * (size_t)grid->volume, koshi_id_bytes(grid));
    for (int c = 0; c < 6; c++)
        KOSHI_FOR_BOX (at, ((int[]){0, 0, 0}), grid->size)
            koshi_set_id(grid, ids, c, koshi_slot(grid, at),
                         koshi_id(&old, c, koshi_slot(grid, at)) +
                             old.grid.id_count * variant_at(grid, c, at, variants));
    plan->ids = ids;
    plan->tables.media = media;
    plan->tables.poles = poles;
    plan->skin_poles = skin_poles;
}

void test_add_skin(koshi_plan *plan, uint64_t seed) {
    const int most = plan->grid.skin_pole_count = 1 + (int)(seed % 4);
    koshi_pole *poles = koshi_allocate(&test_arena, (size_t)plan->grid.id_count * (size_t)most, sizeof *poles);
    for (int id = KOSHI_VACUUM + 1; id < plan->grid.id_count; id++)
        for (int p = 0, count = test_random_between(&seed, id % 4 != 1, most); p < count; p++) {
            const float rate = (float)(0.02 + 0.5 * test_random(&seed));
            const float gain =
                fmaxf(1, plan->tables.media[plan->grid.id_count + id].gain); /* which must not overshoot */
            const float strength = (float)(0.05 * test_random(&seed)) / gain,
                        turn = test_random(&seed) < 0.3 ? 0.1F : 0;
            poles[id * most + p] = (koshi_pole){
                {{-rate, turn}, {-turn, -rate}}, {strength, turn * strength}, {rate, turn}, -strength, .used = 1};
        }
    plan->skin_poles = poles;
}

void test_limit_gains(koshi_plan *plan, float most) {
    koshi_medium *media = koshi_allocate(&test_arena, 2 * (size_t)plan->grid.id_count, sizeof *media);
    for (int m = 0; m < 2 * plan->grid.id_count; m++) {
        media[m] = plan->tables.media[m];
        media[m].gain = fminf(media[m].gain, most);
    }
    plan->tables.media = media;
}
