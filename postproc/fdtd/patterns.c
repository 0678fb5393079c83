#include "postproc/fdtd/patterns.h"

#include "parser/fdtd/materials.h"
#include "postproc/fdtd/arrays.h"
#include "postproc/fdtd/layered_far_field.h"
#include "postproc/fdtd/ports.h"
#include "postproc/fdtd/sphere.h"

void koshi_polarisations(const koshi_direction *direction, double powers[KOSHI_POLARISATIONS]) {
    const double complex theta = direction->field[0], phi = direction->field[1];
    const double total = koshi_power(theta) + koshi_power(phi), linear = cabs(theta * theta + phi * phi);
    powers[KOSHI_TOTAL] = total;
    powers[KOSHI_THETA] = koshi_power(theta);
    powers[KOSHI_PHI] = koshi_power(phi);
    powers[KOSHI_MAJOR] = (total + linear) / 2;
    powers[KOSHI_MINOR] = fabs(total - linear) / 2;
    powers[KOSHI_RIGHT] = koshi_power(theta + I * phi) / 2;
    powers[KOSHI_LEFT] = koshi_power(theta - I * phi) / 2;
}

const koshi_direction *koshi_strongest(const koshi_far_pattern *pattern, int frequency) {
    const koshi_direction *first = pattern->directions + (size_t)frequency * pattern->count, *best = first;
    for (const koshi_direction *d = first; d < first + pattern->count; d++)
        best = koshi_total_power(d) > koshi_total_power(best) * (1 + 1e-5)
                   ? d
                   : best; /* of equals by symmetry, the first */
    return best;
}

double koshi_axial_ratio_db(const koshi_direction *direction) {
    double powers[KOSHI_POLARISATIONS];
    koshi_polarisations(direction, powers);
    const double ratio = koshi_decibels(powers[KOSHI_MAJOR]) - koshi_decibels(powers[KOSHI_MINOR]);
    return ratio > KOSHI_LINEAR_DB ? KOSHI_LINEAR_DB : ratio;
}

double koshi_shown_scale(const koshi_far_pattern *pattern, int frequency) {
    if (pattern->output->normalize && pattern->count > 1)
        return 1 / koshi_total_power(koshi_strongest(pattern, frequency));
    return pattern->output->realized ? pattern->match[frequency] : 1;
}

/* Moves *index, which starts from 0, to the frequency. */
static koshi_status find_recorded(const koshi_answers *answers, double frequency, koshi_position where, int *index) {
    *index = koshi_find_frequency_near(&answers->recording->surface.frequencies, frequency, *index);
    if (*index < 0)
        return koshi_refuse(answers->arena->diag, where,
                            "the far field was not recorded at %s; solve this file with 'koshi run'",
                            koshi_with_prefix(frequency, "Hz").text);
    return KOSHI_OK;
}

/* The power that the driven ports give to the model, and the power that they could give. In watts. */
static void input_power(const koshi_answers *answers, const koshi_far_pattern *pattern, const double complex *spectra,
                        double frequency, double *accepted, double *available) {
    const koshi_model *model = answers->model;
    const double pulse = koshi_power(koshi_recorded_pulse(answers->recording, frequency));
    *accepted = *available = 0;
    for (int port = 0; port < answers->recording->ports.count; port++) {
        const bool is_driven = pattern->run == KOSHI_WEIGHTED_RUN
                                   ? pattern->output->weights.items[port].amplitude != 0
                                   : koshi_drives_port(answers->recording, pattern->run, port);
        if (!is_driven && !model->openfdtd)
            continue;
        const double complex voltage = spectra[2 * port], current = spectra[2 * port + 1];
        const double reference = answers->recording->ports.items[port].impedance,
                     power = creal(voltage * conj(current)) / (2 * pulse);
        *accepted += power;
        *available +=
            model->openfdtd
                ? power / fmax(1e-6, 1 - koshi_power(koshi_reflection(koshi_ratio(voltage, current), reference)))
                : koshi_power(voltage + reference * current) / (8 * reference * pulse);
    }
}

static bool can_only_radiate(const koshi_model *model) {
    bool is_lossless = model->ports.count == 1;
    for (int n = 0; n < model->loads.count; n++)
        is_lossless = is_lossless && !koshi_given(&model->loads.items[n].origin, "resistance");
    for (int s = 0; s < model->geometry.count; s++)
        is_lossless = is_lossless && !(model->geometry.items[s].conductivity > 0);
    for (const koshi_material *material = model->materials.items + KOSHI_CONDUCTOR + 1;
         material < model->materials.items + model->materials.count; material++)
        is_lossless = is_lossless && !koshi_material_is_lossy(material) && material->magnetic_conductivity == 0;
    return is_lossless;
}

/* A port's real power is known to a few millionths of its reactive power, which may be all that a very small antenna
 * takes. If that has no losses, what it radiates is the better measure. In watts. */
static double resolve_power(const koshi_answers *answers, const koshi_output *output, const double complex *spectra,
                            double frequency, double accepted, double radiated) {
    double rounding = 0;
    for (int port = 0; port < answers->recording->ports.count; port++)
        rounding += 5e-6 * cabs(spectra[2 * port] * spectra[2 * port + 1]) /
                    (2 * koshi_power(koshi_recorded_pulse(answers->recording, frequency)));
    if (accepted < 100 * rounding && fabs(accepted - radiated) < 4 * rounding && can_only_radiate(answers->model))
        return radiated;
    if (accepted > 0 && accepted < 10 * rounding)
        koshi_warn(
            answers->arena->diag, output->origin.node->where,
            "at %s the ports' power is under 5e-5 of their reactive power, and so near the fields' rounding that "
            "resistance and gain may be off by 10 %% or more; the directivity holds",
            koshi_with_prefix(frequency, "Hz").text);
    return accepted;
}

static void aim(const koshi_output *output, koshi_direction *directions) {
    const int *intervals = output->intervals;
    for (int t = 0; t <= intervals[0]; t++)
        for (int p = 0; p <= intervals[1]; p++, directions++) {
            directions->theta = intervals[0] ? (output->form == KOSHI_PATTERN_SPHERE ? 180.0 : 360.0) * t / intervals[0]
                                             : output->theta;
            directions->phi = intervals[1] ? 360.0 * p / intervals[1] : output->phi;
        }
}

/* OpenFDTD's mean over the sphere, from the pattern's own grid. */
static double grid_mean(const koshi_output *output, const koshi_direction *directions, size_t count) {
    double sum = 0;
    for (size_t d = 0; d < count; d++)
        sum +=
            directions[d].phi < 360 ? koshi_total_power(&directions[d]) * sin(directions[d].theta * KOSHI_DEGREE) : 0;
    return sum * KOSHI_PI / (2.0 * output->intervals[0] * output->intervals[1]);
}

/* Sets the pattern's record, and the ports' spectra at its frequencies. */
static koshi_status find_drive(const koshi_answers *answers, koshi_far_pattern *pattern, double complex *spectra) {
    const koshi_output *output = pattern->output;
    if (pattern->run != KOSHI_WEIGHTED_RUN) {
        pattern->record = &answers->recording->runs[pattern->run];
        koshi_transform_signals(answers, pattern->run, &output->frequencies, spectra);
        return KOSHI_OK;
    }
    koshi_run_record *sum;
    KOSHI_NEW(answers->arena, sum, 1);
    pattern->record = sum;
    KOSHI_TRY(koshi_weighted_run(answers, output, sum));
    return koshi_weighted_spectra(answers, output, &output->frequencies, spectra);
}

koshi_status koshi_make_pattern_for(const koshi_answers *answers, const koshi_output *output, int run,
                                    koshi_far_pattern *out) {
    const koshi_model *model = answers->model;
    const int frequencies = output->frequencies.count, signals = answers->recording->signal_count;
    *out = (koshi_far_pattern){output, .run = run,
                               .count = (size_t)(output->intervals[0] + 1) * (size_t)(output->intervals[1] + 1)};
    double complex *spectra;
    KOSHI_NEW(answers->arena, out->directions, out->count * (size_t)frequencies);
    KOSHI_NEW(answers->arena, out->match, frequencies);
    KOSHI_NEW(answers->arena, out->mean, frequencies);
    KOSHI_NEW(answers->arena, spectra, (size_t)frequencies * (size_t)signals);
    KOSHI_TRY(find_drive(answers, out, spectra));
    const koshi_run_record *record = out->record;
    for (int f = 0, recorded = 0; f < frequencies; f++) {
        const double frequency = output->frequencies.values[f];
        koshi_direction *directions = out->directions + (size_t)f * out->count;
        KOSHI_TRY(find_recorded(answers, frequency, output->origin.node->where, &recorded));
        aim(output, directions);
        KOSHI_TRY(koshi_radiate(answers->arena, answers->recording, record, recorded, true, answers->threads,
                                directions, out->count));
        double radiated;
        KOSHI_TRY(koshi_radiated_power(answers, record, recorded, &radiated));
        /* A plane wave's, per square metre. */
        double accepted = koshi_incident_density(answers->recording, recorded) / (2 * KOSHI_ETA0), available = accepted;
        if (answers->recording->ports.count)
            input_power(answers, out, spectra + (size_t)f * (size_t)signals, frequency, &accepted, &available);
        if (answers->recording->ports.count && !model->openfdtd)
            accepted = resolve_power(answers, output, spectra + (size_t)f * (size_t)signals, frequency, accepted,
                                     radiated / (2 * KOSHI_ETA0));
        if (!(accepted > 0) && answers->recording->ports.count)
            koshi_warn(answers->arena->diag, output->origin.node->where,
                       "the ports give no measurable power at %s, so there is no gain; run longer, or check the ports",
                       koshi_with_prefix(frequency, "Hz").text);
        const double scale = accepted > 0 ? 1 / (2 * KOSHI_ETA0 * accepted) : NAN;
        const double complex turn = model->openfdtd ? I : 1; /* OpenFDTD leaves out the -j of the radiation integral */
        for (size_t d = 0; d < 2 * out->count; d++)
            directions[d / 2].field[d % 2] *= turn * sqrt(scale);
        out->match[f] = accepted / available;
        const bool from_grid = model->openfdtd && output->form == KOSHI_PATTERN_SPHERE;
        out->mean[f] = from_grid ? grid_mean(output, directions, out->count) : scale * radiated;
        if (answers->recording->ports.count && out->mean[f] > 1.05)
            koshi_warn(answers->arena->diag, output->origin.node->where,
                       "the efficiency comes out as %.0f %% at %s, so the gain is too high; run longer, use a PML, or "
                       "refine the mesh",
                       100 * out->mean[f], koshi_with_prefix(frequency, "Hz").text);
    }
    return KOSHI_OK;
}

koshi_status koshi_answer_cross_sections(koshi_answers *answers) {
    const koshi_model *model = answers->model;
    const koshi_values *frequencies = koshi_cross_section_frequencies(model);
    if (!koshi_has_plane_wave(model))
        return KOSHI_OK;
    KOSHI_NEW(answers->arena, answers->cross_sections, frequencies->count);
    for (int f = 0, recorded = 0; f < frequencies->count; f++) {
        const double theta = model->plane_wave.theta, phi = model->plane_wave.phi;
        koshi_direction both[2] = {{theta, phi}, {180 - theta, 180 + phi}};
        KOSHI_TRY(find_recorded(answers, frequencies->values[f], model->plane_wave.origin.node->where, &recorded));
        KOSHI_TRY(
            koshi_radiate(answers->arena, answers->recording, answers->recording->runs, recorded, false, 1, both, 2));
        answers->cross_sections[f][0] = koshi_total_power(&both[0]);
        answers->cross_sections[f][1] = koshi_total_power(&both[1]);
        KOSHI_TRY(koshi_radiated_power(answers, answers->recording->runs, recorded, &answers->cross_sections[f][2]));
        for (int n = 0; n < 3;
             n++) /* what passes into another medium is not the wave less what the cell takes from it */
            answers->cross_sections[f][n] /= n > 0 && answers->recording->layers.is_cell
                                                 ? NAN
                                                 : koshi_incident_density(answers->recording, recorded);
    }
    return KOSHI_OK;
}
