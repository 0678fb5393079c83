#include "kernels/fdtd/cuda/pipeline_host.h"

#include "common/catalogue.h"
#include "common/embedded.h"
#include "kernels/device/tensor_map.h"
#include "kernels/fdtd/cuda/pipeline_currents.h"
#include "kernels/fdtd/cuda/pipeline_jobs.h"
#include "kernels/fdtd/sample.h"

#include <math.h>

KOSHI_EMBEDDED(pipeline_fatbin);

static size_t scratch_bytes(const koshi_gpu_stepper *self, const koshi_tile_lists *lists, int list) {
    const size_t floats = list == KOSHI_TILE_SKIN ? (size_t)koshi_skin_floats(&self->stepper.plan.grid) : 4;
    return (size_t)self->gpu.properties.multiprocessors * KOSHI_PIPELINE_DEPTH * (size_t)lists->most[list] * floats *
           sizeof(float);
}

/* A little more than all that is stored for the kernel. */
static double table_bytes(const koshi_gpu_stepper *self, const koshi_tiling *tiling, const koshi_tile_lists *lists) {
    return koshi_survey_bytes(&tiling->words->survey) + koshi_term_bytes(tiling->plan, tiling->words) +
           (double)sizeof *tiling->words->words * tiling->words->quad_count +
           (double)sizeof *tiling->seats * tiling->seat_count + (double)sizeof *lists->entries * lists->count +
           4.0 * sizeof *lists->first * tiling->plane_count +
           (double)(scratch_bytes(self, lists, KOSHI_TILE_SKIN) + scratch_bytes(self, lists, KOSHI_TILE_EDGES));
}

static void store_tables(koshi_gpu_stepper *self, const koshi_tiling *tiling, const koshi_tile_lists *lists) {
    const koshi_grid *grid = &tiling->plan->grid;
    const koshi_word_planes *words = tiling->words;
    koshi_trip *trip = &self->trip;
    trip->seats = koshi_stepper_buffer(self, tiling->seats, (size_t)tiling->seat_count * sizeof *tiling->seats);
    trip->words = koshi_stepper_buffer(self, words->words, (size_t)words->quad_count * sizeof *words->words);
    trip->word_planes = koshi_stepper_buffer(self, words->first_quads, (size_t)grid->size[0] * sizeof(int));
    trip->first_entries =
        koshi_stepper_buffer(self, lists->first, (KOSHI_TILE_LISTS * (size_t)tiling->plane_count + 1) * sizeof(int));
    trip->entries = koshi_stepper_buffer(self, lists->entries, (size_t)lists->count * sizeof *lists->entries);
    for (int list = 0; list < KOSHI_TILE_LISTS; list++) {
        trip->scratch[list] = koshi_stepper_buffer(self, NULL, scratch_bytes(self, lists, list));
        trip->most_entries[list] = lists->most[list];
    }
    trip->ticket = koshi_stepper_buffer(self, NULL, sizeof(unsigned));
    trip->plane_quads = (int)(grid->stride[0] / KOSHI_QUAD);
    trip->row_quads = grid->size[2] / KOSHI_QUAD;
    self->shared_bytes = tiling->places * (int)sizeof(koshi_quad);
}

static bool map_tile(const koshi_gpu_stepper *self, const koshi_pipeline_job *tile, int copy, koshi_tile_map *out) {
    const koshi_grid *grid = &self->stepper.plan.grid;
    return koshi_map_tensor(
        &(koshi_tensor){self->fields[copy] + sizeof(float) * (size_t)grid->origin,
                        {(uint64_t)grid->size[2], (uint64_t)grid->size[1], (uint64_t)grid->size[0], 6},
                        {sizeof(float) * (uint64_t)grid->stride[1], sizeof(float) * (uint64_t)grid->stride[0],
                         sizeof(float) * (uint64_t)grid->component_stride},
                        {(uint32_t)(KOSHI_QUAD * tile->size[2]), (uint32_t)tile->size[1], 1, 3}},
        out->bytes);
}

/* Hands the tiles that cross no seam to the copy engine. Those of one size share a map. */
static koshi_status map_tiles(koshi_gpu_stepper *self, koshi_arena *arena, koshi_tiling *tiling) {
    const koshi_grid *grid = &tiling->plan->grid;
    koshi_catalogue sizes = {arena, 2 * sizeof(int)};
    koshi_tile_map *maps[2];
    for (int copy = 0; copy < 2; copy++)
        KOSHI_NEW(arena, maps[copy], tiling->tile_count);
    for (koshi_pipeline_job *tile = tiling->tiles; tile < tiling->tiles + tiling->tile_count; tile++) {
        const int last_row = tile->corner[1] + tile->size[1] - 1;
        uint32_t number;
        KOSHI_TRY(koshi_catalogue_add(&sizes, tile->size + 1, &number));
        if (!tile->has_seam && koshi_home_slot(grid, 1, tile->corner[1]) == tile->corner[1] &&
            koshi_home_slot(grid, 1, last_row) == last_row && map_tile(self, tile, 0, &maps[0][number]) &&
            map_tile(self, tile, 1, &maps[1][number]))
            tile->map = (int)number;
    }
    for (int copy = 0; copy < 2; copy++)
        self->tile_maps[copy] = koshi_stepper_buffer(self, maps[copy], sizes.count * sizeof *maps[copy]);
    return KOSHI_OK;
}

static void load_kernel(koshi_gpu_stepper *self) {
    koshi_gpu *gpu = &self->gpu;
    void *module = koshi_gpu_load(gpu, koshi_embedded_pipeline_fatbin);
    int awaits = 0;
    koshi_gpu_run(gpu, &(koshi_gpu_launch){koshi_gpu_kernel(gpu, module, "koshi_pipeline_awaits"),
                                           .arguments = {KOSHI_ARGUMENT(self->sums)}});
    koshi_gpu_download(gpu, self->sums, 0, &awaits, sizeof awaits);
    self->overlaps = awaits;
    self->pipeline = koshi_gpu_kernel(gpu, module, "koshi_pipeline");
    self->find_terms = koshi_gpu_kernel(gpu, module, "koshi_pipeline_terms");
}

/* Many poles leave room for only small tiles, which are mostly rim. A step in place is bound by the memory's bandwidth.
 */
static bool beats_stepping_in_place(const koshi_gpu_stepper *self, const koshi_tiling *tiling,
                                    const koshi_plane_estimate *planes) {
    static const double SECONDS_FOR_A_COST = 43e-9, BYTES_A_SECOND = 3e12, BYTES_A_SLOT = 78; /* of a step on an H200 */
    const koshi_gpu_properties *card = &self->gpu.properties;
    const koshi_grid *grid = &tiling->plan->grid;
    double cost = 0;
    for (const koshi_pipeline_job *tile = tiling->tiles; tile < tiling->tiles + tiling->tile_count; tile++)
        for (int plane = tile->low[0]; plane < tile->high[0]; plane++)
            cost += planes[koshi_tile_plane(tile, plane)].cost;
    const double bytes = BYTES_A_SLOT * (double)grid->volume + 2.0 * sizeof(float) * (double)grid->state_size;
    return cost * SECONDS_FOR_A_COST / card->multiprocessors < bytes / (BYTES_A_SECOND * card->bandwidth);
}

koshi_status koshi_open_pipeline(koshi_gpu_stepper *self, koshi_arena *scratch, bool only_if_faster) {
    const koshi_plan *plan = &self->stepper.plan;
    const int threads = self->stepper.device.threads;
    if (!plan->seamless || !koshi_can_number_quads(&plan->grid) || plan->grid.stride[0] > INT32_MAX ||
        koshi_room_beside_second_copy(self) < 0)
        return KOSHI_OK;
    koshi_word_planes words;
    koshi_tiling tiling = {0};
    koshi_tile_lists lists;
    koshi_plane_estimate *planes;
    /* Where most quads have patterns of their own, these are more to read than the ids. */
    const double most_patterns = only_if_faster ? fmax(1 << 16, (double)plan->grid.volume / KOSHI_QUAD / 3) : INFINITY;
    KOSHI_TRY(koshi_make_word_planes(scratch, plan, (int)fmin(most_patterns, KOSHI_MOST_PATTERNS), threads, &words));
    if (words.words)
        KOSHI_TRY(koshi_make_tiling(scratch, plan, &words,
                                    koshi_shared_bytes(&self->gpu.properties) / (int)sizeof(koshi_quad), &tiling));
    if (tiling.tile_count == 0)
        return KOSHI_OK;
    KOSHI_TRY(koshi_list_for_tiles(scratch, &tiling, threads, &lists));
    KOSHI_TRY(koshi_estimate_planes(scratch, &tiling, &lists, false, threads, &planes));
    if (table_bytes(self, &tiling, &lists) > koshi_room_beside_second_copy(self) ||
        (only_if_faster && !beats_stepping_in_place(self, &tiling, planes)))
        return KOSHI_OK;

    load_kernel(self);
    koshi_make_second_copy(self);
    KOSHI_TRY(koshi_store_quads(self, scratch, &words.survey, &self->trip.model));
    store_tables(self, &tiling, &lists);
    if (self->overlaps)
        KOSHI_TRY(map_tiles(self, scratch, &tiling));
    KOSHI_TRY(koshi_choose_jobs(self, scratch, &tiling, false, planes));
    if (words.current_count == 0)
        return KOSHI_OK;
    KOSHI_TRY(koshi_store_terms(self, scratch, &words));
    KOSHI_TRY(koshi_estimate_planes(scratch, &tiling, &lists, true, threads, &planes));
    return koshi_choose_jobs(self, scratch, &tiling, true, planes);
}
