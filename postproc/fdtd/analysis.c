#include "postproc/fdtd/analysis.h"

#include "postproc/fdtd/arrays.h"
#include "postproc/fdtd/bands.h"
#include "postproc/fdtd/beam.h"
#include "postproc/fdtd/budget.h"
#include "postproc/fdtd/currents.h"
#include "postproc/fdtd/near_field.h"
#include "postproc/fdtd/networks.h"
#include "postproc/fdtd/patterns.h"
#include "postproc/fdtd/ports.h"
#include "postproc/fdtd/sar.h"
#include "postproc/fdtd/settling.h"
#include "postproc/fdtd/unfold.h"

static const double USUAL_DECAY = 1e-4; /* the default of `run.decay` */

/* The fields at the last stop test, over their peak. */
static double last_level(const koshi_run_record *run) {
    double peak = 0, last = 0;
    for (int t = 0; t < run->test_count; t++) {
        last = run->tests[t].mean[KOSHI_E] + run->tests[t].mean[KOSHI_H];
        peak = fmax(peak, last);
    }
    return peak > 0 ? last / peak : 1;
}

/* With `decay: 0` every run goes to its limit, which is a fault only where the default would not have stopped it. */
static void warn_of_step_limit(const koshi_answers *answers) {
    const koshi_recording *recording = answers->recording;
    const koshi_position where = koshi_where(answers->model->origin.node, "run");
    const koshi_run_record *worst = NULL;
    for (const koshi_run_record *run = recording->runs; run < recording->runs + recording->run_count; run++) {
        const bool cuts_pulse = run->steps * recording->mesh.dt < recording->pulse.end - recording->pulse.middle / 2;
        const bool has_died_away = answers->model->run.decay == 0 && last_level(run) < USUAL_DECAY && !cuts_pulse;
        if (!run->converged && !has_died_away && !(worst && last_level(run) <= last_level(worst)))
            worst = run;
        if (run->converged && cuts_pulse && recording->ports.count)
            koshi_warn(answers->arena->diag, where,
                       "the stop test ended the run before a delayed port's pulse was over; lower the threshold");
    }
    if (worst)
        koshi_warn(answers->arena->diag, where,
                   "the run reached its limit of %d steps with the fields still at %.2g of their peak, so results "
                   "may have ripples or be off; raise the limit",
                   worst->steps, last_level(worst));
}

static void warn_of_unsettled_power(const koshi_answers *answers) {
    for (int run = 0; run < answers->recording->run_count; run++) {
        const koshi_run_record *record = &answers->recording->runs[run];
        const koshi_unsettled found =
            koshi_unsettled_power(answers->model, answers->recording, run, record, record->steps);
        if (record->converged == KOSHI_ENDED_BY_DECAY && found.share > 0.25) {
            koshi_warn(answers->arena->diag, koshi_where(answers->model->origin.node, "run"),
                       "the model takes so little power at %s that its resistance and gain there had not settled when "
                       "the run ended; lower 'decay', or narrow the band",
                       koshi_with_prefix(found.frequency, "Hz").text);
            return;
        }
    }
}

static koshi_status require_signal_band(const koshi_answers *answers) {
    const koshi_model *model = answers->model;
    const double *band = answers->recording->signal_band;
    if (band[0] == 0 || answers->recording->signal_count == 0 ||
        (model->lowest_frequency > (1 - 1e-9) * band[0] && model->highest_frequency < (1 + 1e-9) * band[1]))
        return KOSHI_OK;
    return koshi_refuse(answers->arena->diag, koshi_where(model->origin.node, "frequencies"),
                        "the sources were made for a narrower band than this; solve this file with 'koshi run'");
}

static koshi_status add_pattern(koshi_answers *answers, const koshi_output *output, int number, int run) {
    koshi_far_pattern *pattern = &answers->patterns[answers->pattern_count++];
    KOSHI_TRY(koshi_make_pattern_for(answers, output, run, pattern));
    pattern->number = number;
    if (run == KOSHI_WEIGHTED_RUN) {
        KOSHI_NEW(answers->arena, pattern->spectra,
                  (size_t)answers->frequencies.count * (size_t)answers->recording->signal_count);
        KOSHI_TRY(koshi_weighted_spectra(answers, output, &answers->frequencies, pattern->spectra));
    }
    return answers->cross_sections ? KOSHI_OK : koshi_measure_beams(answers, pattern);
}

static koshi_status answer_interior(koshi_answers *answers, const koshi_output *output, int number, int run) {
    if (output->type == KOSHI_LOSSES) {
        KOSHI_APPEND(answers->arena, answers->budgets.items, answers->budgets.count,
                     (koshi_budget){output, number, run});
        return koshi_fill_budget(answers, &answers->budgets.items[answers->budgets.count - 1]);
    }
    if (output->type == KOSHI_SAR) {
        KOSHI_APPEND(answers->arena, answers->sars.items, answers->sars.count, (koshi_sar){output, number, run});
        return koshi_fill_sar(answers, &answers->sars.items[answers->sars.count - 1]);
    }
    if (output->type != KOSHI_SURFACE_CURRENT)
        return KOSHI_OK;
    KOSHI_APPEND(answers->arena, answers->currents.items, answers->currents.count,
                 (koshi_current_map){output, number, run});
    return koshi_fill_current_map(answers, &answers->currents.items[answers->currents.count - 1]);
}

static koshi_status answer_run(koshi_answers *answers, const koshi_output *output, int number, int run) {
    if (output->type == KOSHI_FAR_FIELD && output->weights.count == 0)
        return add_pattern(answers, output, number, run);
    if (output->type != KOSHI_NEAR_FIELD)
        return answer_interior(answers, output, number, run);
    KOSHI_TRY(koshi_make_field_map(answers, output, run, &answers->maps[answers->map_count]));
    answers->maps[answers->map_count++].number = number;
    return KOSHI_OK;
}

/* What needs every port's run, which an interrupted solve may lack. */
static koshi_status answer_all_runs(koshi_answers *answers, const koshi_output *output, int number) {
    if (output->weights.count)
        KOSHI_TRY(add_pattern(answers, output, number, KOSHI_WEIGHTED_RUN));
    if (output->correlation) {
        koshi_correlation correlation;
        KOSHI_TRY(koshi_correlate_ports(answers, output, &correlation));
        correlation.number = number;
        KOSHI_APPEND(answers->arena, answers->correlations.items, answers->correlations.count, correlation);
    }
    if (!koshi_is_network_output(output))
        return KOSHI_OK;
    koshi_network_result result;
    KOSHI_TRY(koshi_list_network_ports(answers, output, &result));
    KOSHI_TRY(output->type == KOSHI_BANDS ? koshi_find_bands(answers, &result) : koshi_trace_network(answers, &result));
    result.number = number;
    KOSHI_APPEND(answers->arena, answers->networks.items, answers->networks.count, result);
    return KOSHI_OK;
}

koshi_status koshi_work_out_answers(const koshi_model *model, const koshi_recording *recording, int threads,
                                    koshi_answers *out) {
    KOSHI_TRY(koshi_unfold_recording(model, recording, &recording));
    *out = (koshi_answers){model, recording, model->scope.arena, threads};
    KOSHI_TRY(require_signal_band(out));
    warn_of_step_limit(out);
    warn_of_unsettled_power(out);
    KOSHI_TRY(koshi_answer_ports(out));
    if (!recording->has_bloch_walls)
        KOSHI_TRY(koshi_find_resonances(out->arena, recording, &out->resonances));
    KOSHI_TRY(koshi_answer_cross_sections(out));
    KOSHI_NEW(out->arena, out->patterns, (size_t)model->outputs.count * (size_t)recording->run_count);
    KOSHI_NEW(out->arena, out->maps, (size_t)model->outputs.count * (size_t)recording->run_count);
    for (int run = 0; run < recording->run_count; run++)
        for (int o = 0; o < model->outputs.count; o++)
            KOSHI_TRY(answer_run(out, &model->outputs.items[o], o + 1, run));
    for (int o = 0; o < model->outputs.count && recording->ports.count == model->ports.count; o++)
        KOSHI_TRY(answer_all_runs(out, &model->outputs.items[o], o + 1));
    return KOSHI_OK;
}
