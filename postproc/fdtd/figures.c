#include "postproc/fdtd/figures.h"

#include "postproc/fdtd/arrays.h"
#include "postproc/fdtd/bands.h"
#include "postproc/fdtd/beam.h"
#include "postproc/fdtd/budget.h"
#include "postproc/fdtd/extrema.h"
#include "postproc/fdtd/interior.h"
#include "postproc/fdtd/networks.h"
#include "postproc/fdtd/patterns.h"
#include "postproc/fdtd/sar.h"

enum { BEAMWIDTH_THETA, BEAMWIDTH_PHI, SIDELOBE, FRONT_TO_BACK, TOTAL_EFFICIENCY, AXIAL_RATIO };

/* With port 1 driven, as the gain is. */
static koshi_status of_pattern(const koshi_answers *answers, int variant, const koshi_figure_arguments *given,
                               double *value) {
    double frequency = given->frequency;
    const bool sphere = !given->angles && variant != TOTAL_EFFICIENCY;
    const koshi_output output = {answers->model->origin,
                                 KOSHI_FAR_FIELD,
                                 {&frequency, 1},
                                 .theta = given->angles ? given->angles[0] : 0,
                                 .phi = given->angles ? given->angles[1] : 0,
                                 .form = sphere ? KOSHI_PATTERN_SPHERE : KOSHI_PATTERN_DIRECTION,
                                 .intervals = {sphere ? 36 : 0, sphere ? 72 : 0}};
    koshi_far_pattern pattern;
    KOSHI_TRY(koshi_make_pattern_for(answers, &output, 0, &pattern));
    KOSHI_TRY(koshi_measure_beams(answers, &pattern));
    const koshi_beam *beam = pattern.beams;
    /* What a pattern lacks counts as its limit, which a search can compare. */
    const double values[] = {isnan(beam->width[0]) ? 360 : beam->width[0],
                             isnan(beam->width[1]) ? 360 : beam->width[1],
                             isnan(beam->sidelobe_db) ? -80 : beam->sidelobe_db,
                             isnan(beam->front_to_back_db) ? 80 : beam->front_to_back_db,
                             pattern.mean[0] * pattern.match[0],
                             koshi_axial_ratio_db(koshi_strongest(&pattern, 0))};
    *value = values[variant];
    return KOSHI_OK;
}

static koshi_status correlation(const koshi_answers *answers, int variant, const koshi_figure_arguments *given,
                                double *value) {
    (void)variant;
    double frequency = given->frequency;
    koshi_correlation all;
    KOSHI_TRY(koshi_correlate_ports(answers, &(koshi_output){.frequencies = {&frequency, 1}}, &all));
    *value = all.values[given->ports[0] * answers->recording->ports.count + given->ports[1]];
    return KOSHI_OK;
}

/* The variant has a bit for each common mode: 2 for the one that comes out, and 1 for the one that goes in. */
static koshi_status mixed_mode(const koshi_answers *answers, int variant, const koshi_figure_arguments *given,
                               double *value) {
    const koshi_network_port to = koshi_mode_of(answers, variant & 2 ? 'c' : 'd', given->ports[0], given->ports[1]),
                             from = koshi_mode_of(answers, variant & 1 ? 'c' : 'd', given->ports[2], given->ports[3]);
    koshi_answers scan;
    KOSHI_TRY(koshi_scan_ports(answers, given->frequency, given->frequency, 1, &scan));
    *value = koshi_decibels(koshi_power(koshi_mode_s(&scan, &to, &from, 0)));
    return KOSHI_OK;
}

static koshi_status group_delay(const koshi_answers *answers, int variant, const koshi_figure_arguments *given,
                                double *value) {
    (void)variant;
    double frequency = given->frequency;
    const koshi_network_port to = koshi_mode_of(answers, 's', given->ports[0], 0),
                             from = koshi_mode_of(answers, 's', given->ports[1], 0);
    koshi_answers straddled;
    KOSHI_TRY(koshi_straddle(answers, &(koshi_values){&frequency, 1}, &straddled));
    *value = 1e9 * koshi_group_delay(&straddled, &to, &from, 0);
    return KOSHI_OK;
}

/* The width of the widest band, or with `variant` its centre, in the file's unit. An open edge is the model's own. */
static koshi_status of_band(const koshi_answers *answers, int variant, const koshi_figure_arguments *given,
                            double *value) {
    const koshi_model *model = answers->model;
    const int count = given->ports[0] == given->ports[1] ? 1 : 2;
    koshi_network_port ports[2] = {koshi_mode_of(answers, 's', given->ports[1], 0),
                                   koshi_mode_of(answers, 's', given->ports[0], 0)};
    koshi_network_result result = {&(koshi_output){.match_level = -10, .pass_level = -3}, .ports = {ports, count}};
    KOSHI_TRY(koshi_find_bands(answers, &result));
    double width = 0, centre = NAN;
    for (int b = 0; b < result.bands.count; b++) {
        const koshi_band *band = &result.bands.items[b];
        const double low = fmax(band->edges[0], model->lowest_frequency),
                     high = fmin(band->edges[1], model->highest_frequency);
        if (band->to == count - 1 && band->from == 0 && high - low > width)
            width = high - low, centre = (low + high) / 2;
    }
    *value = (variant ? centre : width) / model->scope.unit[KOSHI_FREQUENCY];
    return KOSHI_OK;
}

/* The variant is the mass in grams. */
static koshi_status of_sar(const koshi_answers *answers, int variant, const koshi_figure_arguments *given,
                           double *value) {
    double frequency = given->frequency, mass = 1e-3 * variant;
    koshi_sar sar = {&(koshi_output){answers->model->origin, KOSHI_SAR, {&frequency, 1}, .masses = {&mass, 1}}};
    KOSHI_TRY(koshi_fill_sar(answers, &sar));
    *value = sar.peaks[1].value;
    return KOSHI_OK;
}

/* The share of all the sinks of one kind. */
static koshi_status of_budget(const koshi_answers *answers, int variant, const koshi_figure_arguments *given,
                              double *value) {
    const koshi_recorded_losses *losses = &answers->recording->interior.losses;
    double frequency = given->frequency;
    koshi_budget budget = {&(koshi_output){answers->model->origin, KOSHI_LOSSES, {&frequency, 1}}};
    KOSHI_TRY(koshi_fill_budget(answers, &budget));
    *value = 0;
    for (int n = 0; n < losses->sinks.count; n++)
        *value += (int)losses->sinks.items[n].kind == variant ? koshi_budget_share(&budget, 0, n) : 0;
    return KOSHI_OK;
}

#define OF_PATTERN(name, variant)                                                                                      \
    { name, "(frequency)", 0, true, false, true, false, variant, of_pattern }
#define MIXED_MODE(name, variant)                                                                                      \
    { name, "(to+, to-, from+, from-, frequency)", 4, true, false, false, true, variant, mixed_mode }

const koshi_figure koshi_figures[KOSHI_FIGURE_COUNT] = {
    OF_PATTERN("beamwidth_theta", BEAMWIDTH_THETA),
    OF_PATTERN("beamwidth_phi", BEAMWIDTH_PHI),
    OF_PATTERN("sidelobe_db", SIDELOBE),
    OF_PATTERN("front_to_back_db", FRONT_TO_BACK),
    OF_PATTERN("total_efficiency", TOTAL_EFFICIENCY),
    {"axial_ratio_db", "(frequency) or (frequency, theta, phi)", 0, true, true, true, false, AXIAL_RATIO, of_pattern},
    {"correlation", "(port, port, frequency)", 2, true, false, true, true, 0, correlation},
    MIXED_MODE("sdd_db", 0),
    MIXED_MODE("sdc_db", 1),
    MIXED_MODE("scd_db", 2),
    MIXED_MODE("scc_db", 3),
    {"group_delay_ns", "(to, from, frequency)", 2, true, false, false, true, 0, group_delay},
    {"bandwidth", "(to, from)", 2, false, false, false, true, 0, of_band},
    {"band_center", "(to, from)", 2, false, false, false, true, 1, of_band},
    {"sar_1g", "(frequency)", 0, true, .variant = 1, of_sar, KOSHI_SAR},
    {"sar_10g", "(frequency)", 0, true, .variant = 10, of_sar, KOSHI_SAR},
    {"material_loss", "(frequency)", 0, true, .variant = KOSHI_SINK_MATERIAL, of_budget, KOSHI_LOSSES},
    {"metal_loss", "(frequency)", 0, true, .variant = KOSHI_SINK_METAL, of_budget, KOSHI_LOSSES}};
