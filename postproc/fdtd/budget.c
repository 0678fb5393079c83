#include "postproc/fdtd/budget.h"

#include "postproc/fdtd/interior.h"
#include "postproc/fdtd/ports.h"
#include "postproc/fdtd/sphere.h"

void koshi_port_powers(const koshi_answers *answers, int run, double frequency, double powers[2]) {
    const koshi_recording *recording = answers->recording;
    const double pulse = koshi_power(koshi_recorded_pulse(recording, frequency));
    powers[0] = powers[1] = 0;
    for (int port = 0; port < recording->ports.count; port++) {
        const double complex voltage = koshi_signal_spectrum(answers, run, 2 * port, frequency),
                             current = koshi_signal_spectrum(answers, run, 2 * port + 1, frequency);
        const bool is_driven = koshi_drives_port(recording, run, port);
        powers[!is_driven] += (is_driven ? 1 : -1) * creal(voltage * conj(current)) / (2 * pulse);
    }
}

koshi_status koshi_find_recorded(const koshi_answers *answers, const koshi_output *output, const koshi_values *recorded,
                                 double frequency, int *index) {
    *index = koshi_find_frequency(recorded, frequency);
    if (*index < 0)
        return koshi_refuse(answers->arena->diag, output->origin.node->where,
                            "this output was not recorded at %s; solve this file with 'koshi run'",
                            koshi_with_prefix(frequency, "Hz").text);
    return KOSHI_OK;
}

/* The power that the model takes out of a plane wave and its images, by the optical theorem. */
static koshi_status find_extinction(const koshi_answers *answers, int recorded, double *watts) {
    const koshi_recording *recording = answers->recording;
    const double frequency = recording->surface.frequencies.values[recorded];
    *watts = recording->has_exact_wave ? recording->runs->extinction[recorded] / (2 * KOSHI_ETA0) : 0;
    for (const koshi_wave *wave = recording->waves;
         wave < recording->waves + recording->wave_count && !recording->has_exact_wave; wave++) {
        koshi_direction ahead = {acos(fmax(-1, fmin(1, wave->travel[2]))) / KOSHI_DEGREE,
                                 atan2(wave->travel[1], wave->travel[0]) / KOSHI_DEGREE};
        double basis[3][3];
        koshi_spherical_basis(ahead.theta, ahead.phi, basis);
        KOSHI_TRY(koshi_radiate(answers->arena, recording, recording->runs, recorded, false, 1, &ahead, 1));
        double complex overlap = 0;
        for (int a = 0; a < 3; a++)
            overlap += (ahead.field[0] * basis[1][a] + ahead.field[1] * basis[2][a]) * wave->amplitude[a];
        for (int a = 0; a < 3; a++) { /* along a mirror, the far field has the model's image too */
            const koshi_wall *walls = recording->mesh.axes[a].wall;
            overlap /= wave->travel[a] == 0 && koshi_wall_reflects(walls[0]) != koshi_wall_reflects(walls[1]) ? 2 : 1;
        }
        const double lag = 2 * KOSHI_PI * frequency * koshi_wave_delay(wave, (double[]){0, 0, 0});
        *watts -= cimag(overlap * cexp(I * lag)) * KOSHI_C0 / (frequency * sqrt(KOSHI_PI)) / (2 * KOSHI_ETA0);
    }
    return KOSHI_OK;
}

/* It comes last, and shares the row of the ports that are not driven. */
static bool has_port_sink(const koshi_recorded_losses *losses) {
    return losses->sinks.count && losses->sinks.items[losses->sinks.count - 1].kind == KOSHI_SINK_PORTS;
}

static koshi_status fill_row(const koshi_answers *answers, koshi_budget *budget, int f) {
    const koshi_recording *recording = answers->recording;
    const koshi_recorded_losses *losses = &recording->interior.losses;
    const koshi_run_record *run = &recording->runs[budget->run];
    const double frequency = budget->output->frequencies.values[f];
    double *watts = budget->watts + (size_t)f * (size_t)budget->count, ports[2];
    int inside, on_surface, n = 0;
    KOSHI_TRY(koshi_find_recorded(answers, budget->output, &losses->frequencies, frequency, &inside));
    KOSHI_TRY(koshi_find_recorded(answers, budget->output, &recording->surface.frequencies, frequency, &on_surface));
    koshi_port_powers(answers, budget->run, frequency, ports);
    for (; n < losses->sinks.count; n++)
        watts[n] = run->losses[(size_t)inside * (size_t)losses->sinks.count + (size_t)n];
    if (n < budget->count - 1 || has_port_sink(losses))
        watts[budget->count - 2] += ports[1];
    n = budget->count - 1;
    watts[n] = run->outflow[on_surface];
    if (recording->layers.strata.count == 0)
        KOSHI_TRY(koshi_radiated_power(answers, run, on_surface, &watts[n]));
    watts[n] /= 2 * KOSHI_ETA0;
    budget->given[f] = ports[0];
    if (recording->ports.count == 0)
        return find_extinction(answers, on_surface, &budget->given[f]);
    for (n = 0; n < budget->count; n++)
        watts[n] = ports[0] > 0 ? watts[n] / ports[0] : NAN;
    budget->given[f] = 1;
    return KOSHI_OK;
}

double koshi_budget_sum(const koshi_budget *budget, int frequency) {
    double sum = 0;
    for (int n = 0; n < budget->count; n++)
        sum += koshi_budget_share(budget, frequency, n);
    return sum;
}

koshi_status koshi_fill_budget(const koshi_answers *answers, koshi_budget *budget) {
    const koshi_output *output = budget->output;
    const koshi_recording *recording = answers->recording;
    const koshi_recorded_losses *losses = &recording->interior.losses;
    bool has_idle_port = false;
    for (int port = 0; port < recording->ports.count; port++)
        has_idle_port = has_idle_port || !koshi_drives_port(recording, budget->run, port);
    budget->count = losses->sinks.count + (has_idle_port && !has_port_sink(losses)) + 1;
    KOSHI_NEED(budget->names = koshi_allocate(answers->arena, (size_t)budget->count, sizeof(const char *)));
    KOSHI_NEW(answers->arena, budget->watts, (size_t)output->frequencies.count * (size_t)budget->count);
    KOSHI_NEW(answers->arena, budget->given, output->frequencies.count);
    for (int n = 0; n < budget->count; n++)
        budget->names[n] = n < losses->sinks.count ? losses->sinks.items[n].name
                           : n < budget->count - 1 ? "ports"
                                                   : "radiated";
    for (int f = 0; f < output->frequencies.count; f++)
        KOSHI_TRY(fill_row(answers, budget, f));
    for (int f = 0; f < output->frequencies.count; f++) {
        const double sum = koshi_budget_sum(budget, f);
        if (fabs(sum - 1) < 0.05)
            continue;
        koshi_warn(answers->arena->diag, output->origin.node->where,
                   "the shares of the power at %s add up to %.0f %%, as the model takes little there or had not "
                   "settled; lower 'decay' under 'run'",
                   koshi_with_prefix(output->frequencies.values[f], "Hz").text, 100 * sum);
        break;
    }
    return KOSHI_OK;
}
