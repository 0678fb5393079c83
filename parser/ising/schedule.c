#include "parser/ising/schedule.h"

#include "common/numbers.h"

static const koshi_key stage_rows[] = {
    {KOSHI_KEY(koshi_ising_stage, temperature, VALUES), "of each point; by default it stays as it was",
     .range = KOSHI_POSITIVE, .most = KOSHI_ISING_MAX_ROWS},
    {KOSHI_KEY(koshi_ising_stage, beta, VALUES), "in place of `temperature`", .range = KOSHI_NOT_NEGATIVE,
     .most = KOSHI_ISING_MAX_ROWS},
    {KOSHI_KEY(koshi_ising_stage, field, VALUES), "of each point; by default it stays as it was",
     .most = KOSHI_ISING_MAX_ROWS},
    {KOSHI_KEY(koshi_ising_stage, steps, COUNT), "measured at each point; by default those of `run`",
     .range = KOSHI_BETWEEN, .min = 1, .max = KOSHI_ISING_MAX_STEPS},
    {KOSHI_KEY(koshi_ising_stage, warmup, COUNT), "steps before those, at each point; by default as in `run`",
     .range = KOSHI_BETWEEN, .max = KOSHI_ISING_MAX_STEPS},
};
const koshi_table koshi_ising_stage_table = KOSHI_TABLE("a stage", koshi_ising_stage, stage_rows);

int64_t koshi_ising_usual_warmup(int64_t steps) {
    return steps / 10 > KOSHI_ISING_LEAST_WARMUP ? steps / 10 : KOSHI_ISING_LEAST_WARMUP;
}

koshi_status koshi_ising_read_betas(koshi_diagnostics *diag, const koshi_node *node, koshi_values beta,
                                    koshi_values temperature, double boltzmann, koshi_values *out) {
    if (beta.count && temperature.count)
        return koshi_refuse(diag, koshi_where(node, "temperature"),
                            "both 'beta' and 'temperature' are given; keep one");
    const char *key = beta.count ? "beta" : "temperature";
    *out = beta.count ? beta : temperature;
    for (int b = 0; b < out->count; b++) {
        if (temperature.count)
            out->values[b] = 1 / (boltzmann * temperature.values[b]);
        if (!(out->values[b] <= KOSHI_ISING_MAX_MAGNITUDE))
            return koshi_refuse(diag, koshi_where(node, key), "beta is over %g; check '%s' and 'boltzmann'",
                                KOSHI_ISING_MAX_MAGNITUDE, key);
    }
    return KOSHI_OK;
}

static koshi_status check_stage(koshi_diagnostics *diag, const koshi_ising_stage *stage, const koshi_values *beta,
                                const koshi_ising_model *model) {
    const koshi_position where = stage->origin.node->where;
    const int points = koshi_max(1, koshi_max(beta->count, stage->field.count));
    if (beta->count > 1 && stage->field.count > 1 && beta->count != stage->field.count)
        return koshi_refuse(diag, where,
                            "this stage has %d temperatures and %d fields; give as many of each, or one of either",
                            beta->count, stage->field.count);
    if (beta->count && model->beta.count > 1)
        return koshi_refuse(diag, where,
                            "this stage sets the temperature, but the file lists several, each of which would go "
                            "through the schedule; keep one of them");
    if ((double)(model->legs.count + points) * koshi_max(1, model->beta.count) > KOSHI_ISING_MAX_ROWS)
        return koshi_refuse(diag, where, "the schedule gives over %d rows; use fewer points or temperatures",
                            KOSHI_ISING_MAX_ROWS);
    for (int p = 0; p < stage->field.count; p++)
        if (fabs(stage->field.values[p]) > KOSHI_ISING_MAX_MAGNITUDE)
            return koshi_refuse(diag, koshi_where(stage->origin.node, "field"),
                                "'field' is over %g in size; use larger units of energy", KOSHI_ISING_MAX_MAGNITUDE);
    return KOSHI_OK;
}

static double value_at(const koshi_values *list, int point, double before) {
    return list->count ? list->values[koshi_min(point, list->count - 1)] : before;
}

koshi_status koshi_ising_lay_out_legs(koshi_arena *arena, const koshi_ising_stage *stages, int count, bool gives_warmup,
                                      koshi_ising_model *model) {
    const koshi_ising_setting *setting = &model->setting;
    koshi_ising_leg leg = {NAN, setting->field, 0, setting->warmup, setting->steps};
    if (count == 0)
        KOSHI_APPEND(arena, model->legs.items, model->legs.count, leg);
    for (const koshi_ising_stage *stage = stages; leg.stage++ < count; stage++) {
        koshi_values beta = {0};
        KOSHI_TRY(koshi_ising_read_betas(arena->diag, stage->origin.node, stage->beta, stage->temperature,
                                         model->boltzmann, &beta));
        KOSHI_TRY(check_stage(arena->diag, stage, &beta, model));
        if (stage == stages && beta.count && !model->beta.count)
            model->beta = (koshi_values){beta.values, 1};
        leg.steps = koshi_given(&stage->origin, "steps") ? stage->steps : setting->steps;
        leg.warmup = koshi_given(&stage->origin, "warmup") ? stage->warmup
                     : gives_warmup                        ? setting->warmup
                                                           : koshi_ising_usual_warmup(leg.steps);
        for (int point = 0; point < koshi_max(1, koshi_max(beta.count, stage->field.count)); point++) {
            leg.beta = value_at(&beta, point, leg.beta);
            leg.field = value_at(&stage->field, point, leg.field);
            KOSHI_APPEND(arena, model->legs.items, model->legs.count, leg);
            leg.first_step = koshi_ising_leg_end(&leg);
            if ((double)leg.first_step > KOSHI_ISING_MAX_STEPS)
                return koshi_refuse(arena->diag, stage->origin.node->where,
                                    "the schedule has over %g steps; shorten it", KOSHI_ISING_MAX_STEPS);
        }
    }
    return KOSHI_OK;
}
