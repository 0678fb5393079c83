#include "solver/ising/trial.h"

#include <math.h>
#include <time.h>

/* Of one chain on one thread. */
static double forecast_for(const koshi_ising_study *study, const koshi_ising_setting *setting) {
    koshi_ising_record record = {koshi_ising_make_series(setting, 1)};
    koshi_ising_study single = {.model = study->model, .records = &record};
    single.model.beta.count = single.model.legs.count = 1;
    return koshi_ising_forecast_seconds(&koshi_ising_cpu, 1, (koshi_ising_study *[]){&single}, 1);
}

/* The middle row, for a few steps, with its longest sides halved until those fit the budget. All are warm-up steps. */
static koshi_ising_setting choose_trial(const koshi_ising_study *study, double budget) {
    enum { FEWEST_STEPS = 8, MOST_STEPS = 1 << 14 };
    koshi_ising_setting setting = study->records[koshi_ising_row_count(&study->model) / 2].series.setting;
    setting.saved = NULL;
    setting.cold = true;
    setting.warmup = FEWEST_STEPS;
    setting.steps = 0;
    while (forecast_for(study, &setting) > budget) {
        int *side = setting.size;
        for (int axis = 1; axis < 3; axis++)
            side = setting.size[axis] > *side ? &setting.size[axis] : side;
        if (*side < 8)
            break;
        *side = *side / 4 * 2 + *side % 2;
    }
    setting.warmup = (int64_t)fmin(MOST_STEPS, FEWEST_STEPS * fmax(1, budget / forecast_for(study, &setting)));
    return setting;
}

/* The processor's time for a whole number of sweeps, which Wolff overshoots. */
static koshi_status time_trial(koshi_arena *arena, const koshi_ising_setting *setting, double *seconds) {
    koshi_ising_plan plan;
    koshi_ising_sample *samples;
    void *engine;
    KOSHI_TRY(koshi_ising_make_plan(arena, setting, 1, 1, &plan));
    KOSHI_NEW(arena, samples, setting->warmup);
    KOSHI_TRY(koshi_ising_cpu.open(arena, &plan, &engine));
    const double started = koshi_seconds();
    const clock_t used = clock();
    KOSHI_TRY(koshi_ising_cpu.advance(engine, 0, (int)setting->warmup, samples));
    const double elapsed = koshi_seconds() - started, busy = (double)(clock() - used) / CLOCKS_PER_SEC;
    *seconds = busy > 0 ? fmin(elapsed, busy) : elapsed;
    if (setting->algorithm == KOSHI_ISING_WOLFF)
        *seconds *= (double)(plan.chains->lattice.sites * setting->warmup) / (double)plan.wolff->flips;
    return KOSHI_OK;
}

koshi_status koshi_ising_tried_forecast(const koshi_ising_machine *machine, koshi_ising_study *study, double *seconds) {
    const double least_budget = 0.002;
    *seconds = koshi_ising_forecast_seconds(machine->backend, machine->threads, &study, 1);
    const double budget = fmin(0.05, *seconds / 50);
    if (machine->backend != &koshi_ising_cpu || budget < least_budget)
        return KOSHI_OK;
    const koshi_ising_setting setting = choose_trial(study, budget);
    koshi_arena arena = {.diag = study->job->arena->diag};
    double taken = 0;
    const koshi_status status = time_trial(&arena, &setting, &taken);
    koshi_arena_release(&arena);
    *seconds *= taken / forecast_for(study, &setting);
    return status;
}
