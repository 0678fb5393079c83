#include "kernels/fdtd/cuda/resident_host.h"

#include "common/embedded.h"
#include "common/numbers.h"
#include "common/switches.h"
#include "kernels/fdtd/cuda/quad_survey.h"
#include "kernels/fdtd/cuda/resident_lists.h"

KOSHI_EMBEDDED(resident_fatbin);

struct koshi_resident {
    void *kernel, *transform;
    koshi_stay stay;
    koshi_gpu_buffer first_taps;
    unsigned blocks, threads, shared_bytes;
    int most_samples;     /* that the taps have room for */
    int most_frequencies; /* of any monitor */
};

static void launch(koshi_gpu *gpu, const struct koshi_resident *resident) {
    koshi_gpu_run(gpu, &(koshi_gpu_launch){resident->kernel,
                                           {resident->blocks},
                                           {resident->threads},
                                           resident->shared_bytes,
                                           .cooperative = true,
                                           .arguments = {KOSHI_ARGUMENT(resident->stay)}});
}

static void transform_taps(koshi_gpu_stepper *self, int first_sample) {
    const struct koshi_resident *resident = self->resident;
    const koshi_plan *plan = &self->stepper.plan;
    const koshi_gpu_buffer phases =
        self->phases + 4 * sizeof(float) * (size_t)first_sample * (size_t)plan->frequency_count;
    koshi_gpu_run(
        &self->gpu,
        &(koshi_gpu_launch){
            resident->transform,
            {(unsigned)koshi_divide_up(self->largest_monitor, KOSHI_BLOCK_THREADS), (unsigned)plan->monitor_count,
             (unsigned)koshi_divide_up(resident->most_frequencies, KOSHI_FREQUENCIES_AT_ONCE)},
            {KOSHI_BLOCK_THREADS},
            .arguments = {KOSHI_ARGUMENT(self->monitors), KOSHI_ARGUMENT(resident->first_taps),
                          KOSHI_ARGUMENT(resident->stay.taps), KOSHI_ARGUMENT(resident->stay.tap_count),
                          KOSHI_ARGUMENT(self->spectra), KOSHI_ARGUMENT(phases), KOSHI_ARGUMENT(plan->frequency_count),
                          KOSHI_ARGUMENT(resident->stay.samples)}});
}

/* A launch ends early only when the taps are full. Even the longest is over in milliseconds, far within the patience
 * of a display's watchdog. */
void koshi_run_resident(koshi_gpu_stepper *self, const koshi_batch *batch) {
    koshi_stay *stay = &self->resident->stay;
    stay->model.lit = batch->lit;
    stay->sample_interval = batch->sample_interval;
    stay->knots = batch->knots ? self->knots : 0;
    stay->end_step = 0;
    int sample = 0;
    do {
        stay->samples = koshi_min(batch->samples - sample, self->resident->most_samples);
        stay->first_sample = koshi_steps_before_sample(batch, sample);
        stay->first_step = stay->end_step;
        stay->end_step = sample + stay->samples < batch->samples
                             ? koshi_steps_before_sample(batch, sample + stay->samples - 1)
                             : batch->steps;
        launch(&self->gpu, self->resident);
        if (stay->samples && self->stepper.plan.monitor_count)
            transform_taps(self, sample);
        sample += stay->samples;
    } while (sample < batch->samples);
    stay->tag += (unsigned)batch->steps;
}

/* Runs that share the card take a part of it each, since the larger a tile is, the less of its time goes on waiting for
 * mail. A part is widened until the model fits, and for as long as the runs then take no more turns. */
static koshi_status choose_tiling(const koshi_gpu_stepper *self, koshi_arena *scratch, koshi_quad_survey *survey,
                                  koshi_resident_tiling *out, int *sharers) {
    enum { MOST_PARTS = 8 }; /* a driver has no more queues by default */
    const koshi_plan *plan = &self->stepper.plan;
    const koshi_gpu_properties *card = &self->gpu.properties;
    const int places = koshi_min(koshi_shared_bytes(card) / (int)sizeof(float), KOSHI_MOST_PLACES);
    *out = (koshi_resident_tiling){0};
    if (!koshi_may_be_resident(&plan->grid, card->multiprocessors, places) || !koshi_can_number_quads(&plan->grid) ||
        !koshi_can_list_taps(plan))
        return KOSHI_OK;
    KOSHI_TRY(koshi_survey_quads(scratch, plan, KOSHI_MOST_PATTERNS, self->stepper.device.threads, survey));
    const int most_parts = koshi_clamp(koshi_switch_number(KOSHI_SWITCH_GPU_RUNS, MOST_PARTS), 1, MOST_PARTS);
    const int company = koshi_max(1, self->stepper.device.company);
    for (int parts = koshi_min(koshi_min(company, most_parts), card->multiprocessors);
         survey->words && parts > 0 && !out->tile_count; parts--) {
        const bool saves_a_turn = parts == 1 || koshi_divide_up(company, parts) < koshi_divide_up(company, parts - 1);
        *sharers = parts;
        if (saves_a_turn && koshi_may_be_resident(&plan->grid, card->multiprocessors / parts, places))
            KOSHI_TRY(koshi_tile_for_residence(scratch, plan, survey, card->multiprocessors / parts, places, out));
    }
    return KOSHI_OK;
}

static int most_samples(const koshi_resident_lists *lists) {
    enum { MOST_SAMPLES = 32, TAP_FLOATS = 1 << 22 };
    return koshi_clamp(TAP_FLOATS / koshi_max(1, lists->tap_count), 1, MOST_SAMPLES);
}

/* A little more than all that is stored for the kernel. */
static double table_bytes(const koshi_quad_survey *survey, int tiles, const koshi_resident_lists *lists) {
    return koshi_survey_bytes(survey) + (double)(sizeof(koshi_entry) + sizeof(koshi_mailbox)) * lists->entry_count +
           2.0 * sizeof(koshi_duty) * tiles * lists->duty_room +
           (double)sizeof(float) * most_samples(lists) * lists->tap_count;
}

static void store_lists(koshi_gpu_stepper *self, const koshi_resident_tiling *tiling, const koshi_resident_lists *lists,
                        struct koshi_resident *resident) {
    const koshi_plan *plan = &self->stepper.plan;
    koshi_stay *stay = &resident->stay;
    resident->most_samples = most_samples(lists);
    for (int m = 0; m < plan->monitor_count; m++)
        resident->most_frequencies = koshi_max(resident->most_frequencies, plan->monitors[m].frequency_count);
    resident->first_taps = koshi_stepper_buffer(self, lists->first_taps, (size_t)plan->monitor_count * sizeof(int));
    stay->tiles = koshi_stepper_buffer(self, tiling->tiles, (size_t)tiling->tile_count * sizeof *tiling->tiles);
    stay->entries = koshi_stepper_buffer(self, lists->entries, (size_t)lists->entry_count * sizeof *lists->entries);
    stay->duties = koshi_stepper_buffer(
        self, lists->duties, 2 * (size_t)tiling->tile_count * (size_t)lists->duty_room * sizeof *lists->duties);
    stay->duty_room = lists->duty_room;
    stay->message_room = lists->message_room;
    stay->fields_place = tiling->fields_place;
    stay->tap_count = lists->tap_count;
}

static void give_own_buffers(koshi_gpu_stepper *self, struct koshi_resident *resident) {
    koshi_stay *stay = &resident->stay;
    stay->fields = self->fields[0];
    stay->state = self->state[0];
    stay->model.timeline = self->timeline;
    stay->model.records = self->records;
    stay->mail = koshi_stepper_buffer(
        self, NULL, 2 * (size_t)resident->blocks * (size_t)stay->message_room * sizeof(koshi_mailbox));
    stay->taps =
        koshi_stepper_buffer(self, NULL, (size_t)resident->most_samples * (size_t)stay->tap_count * sizeof(float));
}

/* A launch of no steps shows whether the driver lets all blocks run at once. It may not where the card is divided
 * among users. */
static bool can_launch(koshi_gpu *gpu, const struct koshi_resident *resident) {
    if (gpu->status != KOSHI_OK)
        return false;
    launch(gpu, resident);
    const bool launched = gpu->status == KOSHI_OK;
    gpu->status = KOSHI_OK;
    return launched;
}

koshi_status koshi_open_resident(koshi_gpu_stepper *self, koshi_arena *scratch) {
    const koshi_plan *plan = &self->stepper.plan;
    koshi_quad_survey survey;
    koshi_resident_tiling tiling;
    koshi_resident_lists lists;
    int sharers = 1;
    KOSHI_TRY(choose_tiling(self, scratch, &survey, &tiling, &sharers));
    if (tiling.tile_count == 0)
        return KOSHI_OK;
    KOSHI_TRY(koshi_list_for_residence(scratch, plan, &survey, self->stepper.device.threads, &tiling, &lists));
    if (table_bytes(&survey, tiling.tile_count, &lists) > koshi_room_on_card(self))
        return KOSHI_OK;

    struct koshi_resident *resident;
    KOSHI_NEW(&self->stepper.arena, resident, 1);
    void *module = koshi_gpu_load(&self->gpu, koshi_embedded_resident_fatbin);
    *resident = (struct koshi_resident){koshi_gpu_kernel(&self->gpu, module, "koshi_resident"),
                                        koshi_gpu_kernel(&self->gpu, module, "koshi_transform_taps"),
                                        {.currents = self->currents, .current_table = self->current_table, .tag = 1},
                                        .blocks = (unsigned)tiling.tile_count,
                                        .threads = (unsigned)lists.threads,
                                        .shared_bytes = (unsigned)tiling.places * sizeof(float)};
    KOSHI_TRY(koshi_store_quads(self, scratch, &survey, &resident->stay.model));
    store_lists(self, &tiling, &lists, resident);
    give_own_buffers(self, resident);
    if (can_launch(&self->gpu, resident)) {
        self->resident = resident;
        self->stepper.room_for_twins = (int)fmax(0, fmin(sharers - 1, koshi_room_on_card(self) / self->stepper.bytes));
    }
    return self->gpu.status;
}

koshi_status koshi_make_resident_twin(koshi_gpu_stepper *self) {
    const struct koshi_resident *first = self->resident;
    KOSHI_NEW(&self->stepper.arena, self->resident, 1);
    *self->resident = *first;
    give_own_buffers(self, self->resident);
    return self->gpu.status;
}
