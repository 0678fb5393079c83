#include "kernels/fdtd/cuda/fused_host.h"

#include "common/embedded.h"
#include "common/numbers.h"
#include "kernels/fdtd/cuda/fused_pass.h"
#include "kernels/fdtd/cuda/quad_survey.h"
#include "kernels/fdtd/sample.h"

KOSHI_EMBEDDED(fused_fatbin);

struct koshi_fused {
    void *kernel, *between;
    koshi_pass pass;
    unsigned blocks[2], shared_bytes;
    bool overlaps; /* each launch with the end of the last */
};

/* Makes the latest step the input of a pass, or else its output. */
static void aim_pass(koshi_gpu_stepper *self, int step, koshi_portion portion, bool at_input) {
    const koshi_plan *plan = &self->stepper.plan;
    koshi_pass *pass = &self->fused->pass;
    const int in = at_input ? self->current : 1 - self->current;
    for (int component = 0; component < 6; component++) {
        const size_t start = sizeof(float) * (size_t)(plan->grid.origin + component * plan->grid.component_stride);
        pass->fields_in[component] = self->fields[in] + start;
        pass->fields_out[component] = self->fields[1 - in] + start;
    }
    pass->state_in = self->state[in];
    pass->state_out = self->state[1 - in];
    pass->step = step;
    pass->is_whole = portion == KOSHI_WHOLE_STEP;
    for (int field = 0; field < 2; field++)
        pass->rows[field] = koshi_rows_of(plan, portion, step, field);
}

static void run_between(koshi_gpu_stepper *self, int finishes, int prepares) {
    const koshi_grid *grid = &self->stepper.plan.grid;
    if (grid->skin_count || (finishes && grid->edge_count))
        koshi_gpu_run(
            &self->gpu,
            &(koshi_gpu_launch){
                self->fused->between,
                {(unsigned)koshi_divide_up((int64_t)grid->edge_count + grid->skin_count, KOSHI_BLOCK_THREADS)},
                {KOSHI_BLOCK_THREADS},
                .arguments = {KOSHI_ARGUMENT(self->fused->pass), KOSHI_ARGUMENT(finishes), KOSHI_ARGUMENT(prepares)},
                .overlaps = self->fused->overlaps});
}

void koshi_run_fused(koshi_gpu_stepper *self, int step, int until, bool lit, koshi_portion portion) {
    struct koshi_fused *fused = self->fused;
    fused->pass.model.lit = lit;
    if (step < until) {
        aim_pass(self, step - 1, KOSHI_WHOLE_STEP, false);
        run_between(self, false, true);
    }
    for (; step < until; step++) {
        aim_pass(self, step, step < self->early_steps ? portion : KOSHI_WHOLE_STEP, true);
        koshi_gpu_run(&self->gpu, &(koshi_gpu_launch){fused->kernel,
                                                      {fused->blocks[0], fused->blocks[1]},
                                                      {(unsigned)fused->pass.held + 32},
                                                      fused->shared_bytes,
                                                      .arguments = {KOSHI_ARGUMENT(fused->pass)},
                                                      .overlaps = fused->overlaps});
        run_between(self, true, step + 1 < until);
        self->current = 1 - self->current;
    }
}

/* The most quads of state that a tile has in a plane. */
static int state_in_tile(const koshi_pass *pass, int pole_order, int held) {
    const koshi_grid *grid = &pass->model.grid;
    const int rows = held / pass->row_quads + 2, cut = (grid->layer_high[2] - grid->layer_low[2]) / KOSHI_QUAD;
    return 4 * held * ((grid->layer_volume[0] > 0) + (grid->layer_volume[1] > 0)) + 4 * rows * (pass->row_quads - cut) +
           3 * pole_order * grid->pole_count * koshi_min(held, rows * grid->pole_size[2] / KOSHI_QUAD);
}

/* Longer runs would let neighbours drift apart, so that the rows that they share came from memory twice. */
enum { MOST_PLANES = 32, MOST_RUNS = 65535 };

enum { CACHE_FOR_A_MULTIPROCESSOR = 550000 }; /* bytes of the second-level cache, roughly */

/* The floats that a pass moves for each slot of a plane, roughly. */
static double plane_weight(const koshi_grid *grid, int pole_order, int plane) {
    const double poles = (double)grid->pole_size[1] * grid->pole_size[2] / (double)grid->stride[0];
    return 16 + 8 * koshi_in_layer(grid, 0, plane) +
           koshi_in_pole_box(grid, 0, plane) * 6 * pole_order * grid->pole_count * poles;
}

/* Cuts the planes into at most `runs` of even weight, none with over twice MOST_PLANES. Returns how many there are. */
static int cut_runs(const koshi_grid *grid, int pole_order, int runs, int *ends) {
    double left = 0, taken = 0;
    for (int plane = 0; plane < grid->size[0]; plane++)
        left += plane_weight(grid, pole_order, plane);
    int count = 0;
    for (int plane = 0; plane < grid->size[0]; plane++) {
        const double weight = plane_weight(grid, pole_order, plane);
        if (taken > 0 && ((taken + weight / 2) * (runs - count) > left || plane - ends[count] == 2 * MOST_PLANES)) {
            ends[++count] = plane;
            left -= taken;
            taken = 0;
        }
        taken += weight;
    }
    ends[++count] = grid->size[0];
    return count;
}

/* Chooses the tiles, and the number of runs, with which a pass should take the least time. False if rows are too long.
 */
static bool choose_shape(const koshi_gpu_properties *card, int pole_order, struct koshi_fused *fused) {
    enum { STAGED_VALUES = 5 }; /* of state for each quad, if it has as many */
    enum { IDLE_QUADS = 100 };  /* what a plane's waits cost */
    koshi_pass *pass = &fused->pass;
    const int supply = koshi_shared_bytes(card) / (int)sizeof(koshi_quad), planes = pass->model.grid.size[0];
    double least = INFINITY;
    for (int held = KOSHI_FUSED_THREADS; held >= 2 * pass->row_quads; held -= 32) {
        const int rulers[3] = {2 * MOST_PLANES + 1, held / pass->row_quads + 2,
                               KOSHI_STAGED_ROW_RULER * pass->row_quads};
        const int fixed = KOSHI_FUSED_HEAD_QUADS + 3 * koshi_e_plane_quads(held, pass->row_quads) +
                          2 * koshi_stage_quads(held, 0) + 2 * (rulers[0] + rulers[1] + rulers[2]);
        const int wanted = state_in_tile(pass, pole_order, held), room = koshi_min(wanted, (supply - fixed) / 2);
        const int64_t tiles =
            koshi_divide_up(koshi_max(1, pass->plane_quads - pass->row_quads), held - pass->row_quads);
        if (fixed > supply || room < koshi_min(wanted, STAGED_VALUES * held))
            continue;
        for (int runs = (int)koshi_divide_up(planes, MOST_PLANES); runs <= koshi_min(planes, MOST_RUNS / 2); runs++) {
            const double waves = (double)(runs * tiles) / card->multiprocessors;
            const double cost =
                (waves < 4 ? ceil(waves) : waves + 0.5) * ((double)planes / runs + 2) * (held + IDLE_QUADS);
            if (cost >= least)
                continue;
            least = cost;
            pass->held = held;
            pass->state_room = room;
            for (int line = 5, end = fixed + 2 * room; line >= 0; line--)
                pass->rulers[line / 3][line % 3] = end -= rulers[line % 3];
            fused->blocks[0] = (unsigned)tiles;
            fused->blocks[1] = (unsigned)runs;
            fused->shared_bytes = (unsigned)(fixed + 2 * room) * sizeof(koshi_quad);
        }
    }
    return isfinite(least);
}

static int generation_of(koshi_gpu_stepper *self, void *module) {
    int answer = 0;
    koshi_gpu_run(&self->gpu, &(koshi_gpu_launch){koshi_gpu_kernel(&self->gpu, module, "koshi_fused_generation"),
                                                  .arguments = {KOSHI_ARGUMENT(self->sums)}});
    koshi_gpu_download(&self->gpu, self->sums, 0, &answer, sizeof answer);
    return answer;
}

typedef struct {
    uint32_t *words;
    int *places;
    int quad_count;
} skin_quads;

/* Takes the words of the skin's quads out of the survey: see fused_pass.h. */
static koshi_status number_skin(koshi_arena *scratch, const koshi_plan *plan, uint32_t *words, skin_quads *out) {
    const koshi_grid *grid = &plan->grid;
    *out = (skin_quads){0};
    KOSHI_NEW(scratch, out->places, grid->skin_count);
    for (int n = 0; n < grid->skin_count && out->quad_count < KOSHI_MOST_PATTERNS; n++) {
        const koshi_skin_sample *sample = &plan->skin[n];
        uint32_t *word = &words[(grid->volume + sample->row * grid->stride[1] + sample->column) / KOSHI_QUAD];
        if (!(*word & KOSHI_QUAD_SKIN)) {
            KOSHI_APPEND(scratch, out->words, out->quad_count, *word);
            *word = (uint32_t)(out->quad_count - 1) << KOSHI_QUAD_SHIFT | KOSHI_QUAD_SKIN | (*word & KOSHI_QUAD_WALLS);
        }
        out->places[n] = KOSHI_QUAD * (3 * (out->quad_count - 1) + sample->axis) + sample->column % KOSHI_QUAD;
    }
    return KOSHI_OK;
}

koshi_status koshi_open_fused(koshi_gpu_stepper *self, koshi_arena *scratch) {
    const koshi_plan *plan = &self->stepper.plan;
    const koshi_grid *grid = &plan->grid;
    const koshi_index quads = grid->volume / KOSHI_QUAD;
    const double room = koshi_room_beside_second_copy(self) - 2 * sizeof(uint32_t) * (double)quads -
                        (3 * sizeof(koshi_quad) + 2 * sizeof(int)) * (double)grid->skin_count;
    if (room < 0 || grid->periodic[0] || grid->periodic[1] || grid->periodic[2] ||
        quads + 2 * grid->stride[0] > INT32_MAX || !koshi_can_number_quads(grid))
        return KOSHI_OK;
    /* Where most quads have patterns of their own, these are more to read than the ids. */
    const double most_patterns = fmax(1 << 16, (double)quads / 3);
    koshi_quad_survey survey;
    KOSHI_TRY(koshi_survey_quads(scratch, plan, (int)fmin(most_patterns, KOSHI_MOST_PATTERNS),
                                 self->stepper.device.threads, &survey));
    if (!survey.words || koshi_survey_bytes(&survey) > room)
        return KOSHI_OK;
    skin_quads skin;
    KOSHI_TRY(number_skin(scratch, plan, survey.words, &skin));
    struct koshi_fused *fused;
    KOSHI_NEW(&self->stepper.arena, fused, 1);
    koshi_pass *pass = &fused->pass;
    *pass = (koshi_pass){
        {*grid}, .plane_quads = (int)(grid->stride[0] / KOSHI_QUAD), .row_quads = grid->size[2] / KOSHI_QUAD};
    if (skin.quad_count == KOSHI_MOST_PATTERNS || !choose_shape(&self->gpu.properties, survey.pole_order, fused))
        return KOSHI_OK;

    void *module = koshi_gpu_load(&self->gpu, koshi_embedded_fused_fatbin);
    const int generation = generation_of(self, module);
    if (generation < 80) /* its copies would not run ahead */
        return self->gpu.status;
    fused->overlaps = generation >= 90;
    fused->kernel = koshi_gpu_kernel(&self->gpu, module, "koshi_fused");
    fused->between = koshi_gpu_kernel(&self->gpu, module, "koshi_between_passes");
    koshi_make_second_copy(self);
    KOSHI_TRY(koshi_store_quads(self, scratch, &survey, &pass->model));
    pass->words = koshi_stepper_buffer(self, survey.words, 2 * (size_t)quads * sizeof *survey.words);
    pass->skin_words = koshi_stepper_buffer(self, skin.words, (size_t)skin.quad_count * sizeof *skin.words);
    pass->skin_terms = koshi_stepper_buffer(self, NULL, 3 * (size_t)skin.quad_count * sizeof(koshi_quad));
    pass->skin_places = koshi_stepper_buffer(self, skin.places, (size_t)grid->skin_count * sizeof *skin.places);
    int *ends;
    KOSHI_NEW(scratch, ends, grid->size[0] + 1);
    fused->blocks[1] = (unsigned)cut_runs(grid, survey.pole_order, (int)fused->blocks[1], ends);
    pass->run_ends = koshi_stepper_buffer(self, ends, (fused->blocks[1] + 1) * sizeof *ends);
    pass->prefetches = fused->blocks[0] * fused->blocks[1] > 2U * (unsigned)self->gpu.properties.multiprocessors;
    pass->fits_cache =
        koshi_plan_bytes(plan) < (double)CACHE_FOR_A_MULTIPROCESSOR * self->gpu.properties.multiprocessors;
    /* The skin's poles are stepped for a whole pass at once. */
    self->most_early_steps = grid->skin_count ? 0 : koshi_steps_worth_starting_early(plan);
    self->fused = fused;
    return self->gpu.status;
}
