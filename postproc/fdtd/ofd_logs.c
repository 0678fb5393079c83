#include "postproc/fdtd/ofd_logs.h"

#include "common/decimal.h"
#include "postproc/fdtd/near_field.h"
#include "postproc/fdtd/patterns.h"
#include "postproc/fdtd/ports.h"

#include <time.h>

static void append_summary(const koshi_answers *answers, const koshi_ofd_logs *logs, koshi_text *out) {
    const koshi_model *model = answers->model;
    const koshi_recording *recording = answers->recording;
    const koshi_axis *axes = recording->mesh.axes;
    const double width = answers->recording->ports.count ? recording->pulse.middle : 4 / recording->pulse.rate;
    koshi_append(out,
                 "<<< koshi, with OpenFDTD's rules: %s >>>\nTitle = %s\nSource = %s\nCells = %d x %d x %d = %.0f\n",
                 recording->device, logs->title, answers->recording->ports.count ? "feed" : "plane wave", axes[0].cells,
                 axes[1].cells, axes[2].cells, koshi_cell_count(&recording->mesh));
    koshi_append(out,
                 "No. of Materials  = %d\nNo. of Geometries = %d\nNo. of Feeds      = %d\nNo. of Points     = %d\nNo. "
                 "of Freq.s (1) = %d\nNo. of Freq.s (2) = %d\n",
                 model->materials.count, model->geometry.count, answers->recording->ports.count,
                 answers->recording->probes.count, model->frequencies.count, model->field_frequencies.count);
    koshi_append(out, "Memory size [MB] = %.0f\n", ceil(recording->memory_bytes / 1048576));
    if (axes[0].wall[0] == KOSHI_WALL_PML)
        koshi_append(out, "ABC = PML (L=%d, M=%.2f, R0=%.2e)\n", model->pml.layers, model->pml.order,
                     model->pml.reflection);
    else
        koshi_append(out, "ABC = Mur-1st\n");
    koshi_append(out, "Dt[sec] = %.4e, Tw[sec] = %.4e, Tw/Dt = %.3f\nIterations = %d, Convergence = %.3e\n",
                 recording->mesh.dt, width, width / recording->mesh.dt, recording->step_limit - 1, model->run.decay);
    koshi_append(out, "=== iteration start ===\n   step   <E>      <H>\n");
    for (const koshi_stop_test *test = recording->runs->tests;
         test < recording->runs->tests + recording->runs->test_count; test++)
        koshi_append(out, "%7.0f %.6f %.6f\n", test->steps - 1, test->mean[KOSHI_E], test->mean[KOSHI_H]);
    koshi_append(out, "    --- %s ---\n", recording->runs->converged ? "converged" : "max steps");
}

/* As in OpenFDTD, negative where more comes back than goes in. */
static double logged_vswr(double complex reflection) {
    const double size = cabs(reflection);
    return fabs(1 - size) < 1e-6 ? 1000 : (1 + size) / (1 - size);
}

static void append_impedances(const koshi_answers *answers, koshi_text *out) {
    koshi_append(out, "=== input impedance ===\n");
    for (int port = 0; port < answers->recording->ports.count; port++) {
        koshi_append(out,
                     "feed #%d (Z0[ohm] = %.2f)\n  frequency[Hz] Rin[ohm]   Xin[ohm]    Gin[mS]    Bin[mS]    Ref[dB]  "
                     "     VSWR\n",
                     port + 1, answers->recording->ports.items[port].impedance);
        for (int f = 0; f < answers->frequencies.count; f++) {
            const double complex z = koshi_impedance(answers, port, f), y = koshi_ratio(1000, z),
                                 reflection = koshi_reflection(z, answers->recording->ports.items[port].impedance);
            koshi_append(out, "%13.5e%11.3f%11.3f%11.3f%11.3f%11.3f%11.3f\n", answers->frequencies.values[f], creal(z),
                         cimag(z), creal(y), cimag(y), koshi_decibels(koshi_power(reflection)),
                         logged_vswr(reflection));
        }
    }
}

/* S-parameters ('S') or coupling ('C'). */
static void append_ratios(const koshi_answers *answers, char letter, koshi_text *out) {
    const int probes = answers->recording->probes.count,
              entries = probes * (letter == 'S' ? 1 : answers->recording->ports.count);
    koshi_append(out, "=== %s ===\n  frequency[Hz]", letter == 'S' ? "S-parameters" : "coupling");
    for (int e = 0; e < entries; e++)
        koshi_append(out, "  %c%d%d[dB] %c%d%d[deg]", letter, e % probes + 1, e / probes + 1, letter, e % probes + 1,
                     e / probes + 1);
    for (int f = 0; f < answers->frequencies.count; f++) {
        koshi_append(out, "\n  %13.5e", answers->frequencies.values[f]);
        for (int e = 0; e < entries; e++) {
            const double complex value = letter == 'S' ? answers->probe_waves[f * probes + e]
                                                       : koshi_coupling(answers, e % probes, e / probes, f);
            koshi_append(out, "%9.3f%9.3f", koshi_decibels(koshi_power(value)), koshi_degrees(value));
        }
    }
    koshi_append(out, "\n");
}

void koshi_compose_ofd_log(const koshi_answers *answers, const koshi_ofd_logs *logs, koshi_text *out) {
    const koshi_model *model = answers->model;
    const koshi_recording *recording = answers->recording;
    append_summary(answers, logs, out);
    if (answers->recording->ports.count)
        append_impedances(answers, out);
    if (answers->probe_waves)
        append_ratios(answers, 'S', out);
    if (answers->recording->ports.count && answers->recording->probes.count)
        append_ratios(answers, 'C', out);
    if (answers->cross_sections) {
        const koshi_values *frequencies = koshi_cross_section_frequencies(model);
        koshi_append(out, "=== cross section ===\n  frequency[Hz] backward[m*m]  forward[m*m]\n");
        for (int f = 0; f < frequencies->count; f++)
            koshi_append(out, "  %13.5e%14.4e%14.4e\n", frequencies->values[f], answers->cross_sections[f][0],
                         answers->cross_sections[f][1]);
    }
    koshi_append(out, "=== output files ===\nofd.log%s%s%s%s\n", answers->recording->ports.count ? ", " : "",
                 answers->recording->ports.count ? logs->feed_log : "", answers->recording->probes.count ? ", " : "",
                 answers->recording->probes.count ? logs->point_log : "");
    const double rest = fmax(0, logs->total_s - recording->setup_s - recording->solve_s);
    koshi_append(out,
                 "=== cpu time [sec] ===\n  part-1 : %11.3f\n  part-2 : %11.3f\n  part-3 : %11.3f\n  part-4 : %11.3f\n "
                 " --------------------\n  total  : %11.3f\n",
                 recording->setup_s, recording->solve_s, rest, 0.0, recording->setup_s + recording->solve_s + rest);
    char date[64] = "";
    struct tm now;
    if (localtime_r(&(time_t){time(NULL)}, &now))
        strftime(date, sizeof date, "%a %b %e %H:%M:%S %Y", &now);
    koshi_append(out, "=== normal end ===\n%s\n", date);
}

/* feed.log has two signals for each item, and point.log one. Times are a step early, as in OpenFDTD. */
static koshi_status write_signal_log(const koshi_answers *answers, const char *name, int width, int first, int count,
                                     koshi_folder *folder) {
    const koshi_recording *recording = answers->recording;
    const char *noun = width == 2 ? "feed" : "point";
    koshi_file file;
    KOSHI_TRY(koshi_folder_create(folder, name, &file));
    for (int item = 0; item < count; item++) {
        fprintf(file.stream, "%s #%d (waveform)\n    No.    time[sec]      V[V]%s\n", noun, item + 1,
                width == 2 ? "          I[A]" : "");
        for (int step = 0; step < recording->runs->steps; step++) {
            fprintf(file.stream, "%7d", step);
            koshi_print_scientific(file.stream, 14, 5, step * recording->mesh.dt);
            for (int s = 0; s < width; s++)
                koshi_print_scientific(file.stream, 14, 5,
                                       recording->runs->signals[(size_t)step * (size_t)recording->signal_count +
                                                                (size_t)(first + width * item + s)]);
            fputc('\n', file.stream);
        }
    }
    for (int item = 0; item < count; item++) {
        fprintf(file.stream, "%s #%d (spectrum)\n No. frequency[Hz] %s\n", noun, item + 1,
                width == 2 ? "      V          I" : " amplitude    degree");
        for (int f = 0; f < answers->frequencies.count; f++) {
            const double complex *value = koshi_spectra_at(answers, 0, f) + first + width * item;
            fprintf(file.stream, width == 2 ? "%4d %13.5e %10.5f %10.5f\n" : "%4d %13.5e %9.5f %9.3f\n", f,
                    answers->frequencies.values[f], cabs(value[0]),
                    width == 2 ? cabs(value[1]) : koshi_degrees(value[0]));
        }
    }
    return koshi_file_commit(&file, answers->arena->diag);
}

koshi_status koshi_write_signal_logs(const koshi_answers *answers, const koshi_ofd_logs *logs, koshi_folder *folder) {
    if (answers->recording->ports.count)
        KOSHI_TRY(write_signal_log(answers, logs->feed_log, 2, 0, answers->recording->ports.count, folder));
    return answers->recording->probes.count
               ? write_signal_log(answers, logs->point_log, 1, 2 * answers->recording->ports.count,
                                  answers->recording->probes.count, folder)
               : KOSHI_OK;
}

#define FAR_TITLES                                                                                                     \
    "    E-abs[dB]  E-theta[dB] E-theta[deg]    E-phi[dB]   E-phi[deg]  E-major[dB]  E-minor[dB]   E-RHCP[dB]   "      \
    "E-LHCP[dB] AxialRatio[dB]\n"

static void log_direction(FILE *out, const koshi_direction *direction, double scale) {
    double powers[KOSHI_POLARISATIONS];
    koshi_polarisations(direction, powers);
    for (int p = 0; p < KOSHI_POLARISATIONS; p++) {
        koshi_print_fixed(out, 13, 4, koshi_decibels(scale * powers[p]));
        if (p == KOSHI_THETA || p == KOSHI_PHI)
            koshi_print_fixed(out, 13, 4, koshi_degrees(direction->field[p == KOSHI_PHI]));
    }
    koshi_print_fixed(out, 13, 4,
                      koshi_decibels(scale * powers[KOSHI_MAJOR]) - koshi_decibels(scale * powers[KOSHI_MINOR]));
    fputc('\n', out);
}

static void log_pattern(FILE *out, const koshi_far_pattern *pattern, int request) {
    const koshi_output *output = pattern->output;
    const bool along_theta = output->form == KOSHI_PATTERN_PHI_CUT;
    if (output->form == KOSHI_PATTERN_DIRECTION)
        fprintf(out, "theta=%.3f[deg] phi=%.3f[deg]\n No.  frequency[Hz]" FAR_TITLES, output->theta, output->phi);
    for (int f = 0; f < output->frequencies.count; f++) {
        const double frequency = output->frequencies.values[f], scale = koshi_shown_scale(pattern, f);
        if (output->form == KOSHI_PATTERN_SPHERE)
            fprintf(out, "frequency[Hz] = %.5e\n No. No. theta[deg] phi[deg]" FAR_TITLES, frequency);
        else if (koshi_given(&output->origin, "cut"))
            fprintf(out, "#%d : %c-plane, frequency[Hz] = %.5e\n No.    deg" FAR_TITLES, request, 'X' + output->cut,
                    frequency);
        else if (output->form != KOSHI_PATTERN_DIRECTION)
            fprintf(out, "#%d : %s = %.2f[deg]), frequency[Hz] = %.5e\n No.    deg" FAR_TITLES, request,
                    along_theta ? "V-plane (phi" : "H-plane (theta", along_theta ? output->phi : output->theta,
                    frequency);
        for (int n = 0; n < (int)pattern->count; n++) {
            const koshi_direction *d = &pattern->directions[(size_t)f * pattern->count + (size_t)n];
            if (output->form == KOSHI_PATTERN_DIRECTION) {
                fprintf(out, "%4d%15.5e", f + 1, frequency);
            } else if (output->form == KOSHI_PATTERN_SPHERE) {
                fprintf(out, "%4d%4d ", n / (output->intervals[1] + 1), n % (output->intervals[1] + 1));
                koshi_print_fixed(out, 9, 1, d->theta);
                koshi_print_fixed(out, 9, 1, d->phi);
            } else {
                fprintf(out, "%4d%7.1f", n, along_theta ? d->theta : d->phi);
            }
            log_direction(out, d, scale);
        }
    }
}

static void log_field(FILE *out, const koshi_field_map *map, int frequency, size_t node) {
    koshi_print_scientific(out, 11, 3, koshi_field_magnitude(map, frequency, node));
    for (int a = 0; a < 3; a++) {
        const double complex value = koshi_field_at(map, frequency, a, node);
        koshi_print_scientific(out, 11, 3, sqrt(koshi_power(value)));
        koshi_print_fixed(out, 9, 3, koshi_degrees(value));
    }
}

static void log_map(FILE *out, const koshi_mesh *mesh, const koshi_field_map *map, int request) {
    const koshi_output *output = map->output;
    const koshi_coordinates *fixed = output->plane.origin.node ? &output->plane : &output->line;
    const char letter = koshi_output_field(output) == KOSHI_E ? 'E' : 'H';
    bool varies[3];
    for (int a = 0; a < 3; a++)
        varies[a] = !koshi_given(&fixed->origin, koshi_axis_names[a]);
    for (int f = 0; f < output->frequencies.count; f++) {
        fprintf(out, "#%d : frequency[Hz] = %.5e\n%s     X[m]        Y[m]        Z[m]      %c[%s]", request,
                output->frequencies.values[f], fixed == &output->plane ? "  No.  No." : " No.", letter,
                letter == 'E' ? "V/m" : "A/m");
        for (int a = 0; a < 3; a++)
            fprintf(out, "     %c%c[%s]  %c%c[deg]", letter, 'x' + a, letter == 'E' ? "V/m" : "A/m", letter, 'x' + a);
        size_t node = 0;
        KOSHI_FOR_NODES (at, map) {
            fputc('\n', out);
            for (int a = 0; a < 3; a++)
                if (varies[a])
                    fprintf(out, "%*d", fixed == &output->plane ? 5 : 4, at[a]);
            for (int a = 0; a < 3; a++)
                koshi_print_scientific(out, 12, 3, mesh->axes[a].nodes[at[a]]);
            log_field(out, map, f, node++);
        }
        fputc('\n', out);
    }
}

koshi_status koshi_write_field_logs(const koshi_answers *answers, koshi_folder *folder) {
    enum { FAR0D, FAR1D, FAR2D, NEAR1D, NEAR2D, LOGS };
    static const char *const names[LOGS] = {"far0d.log", "far1d.log", "far2d.log", "near1d.log", "near2d.log"};
    static const int log_of_form[] = {[KOSHI_PATTERN_DIRECTION] = FAR0D,
                                      [KOSHI_PATTERN_PHI_CUT] = FAR1D,
                                      [KOSHI_PATTERN_THETA_CUT] = FAR1D,
                                      [KOSHI_PATTERN_SPHERE] = FAR2D};
    for (int log = 0; log < LOGS; log++) {
        koshi_file file;
        int requests = 0;
        for (int n = 0; n < (log < NEAR1D ? answers->pattern_count : answers->map_count); n++) {
            if (log != (log < NEAR1D                                 ? log_of_form[answers->patterns[n].output->form]
                        : answers->maps[n].output->plane.origin.node ? NEAR2D
                                                                     : NEAR1D))
                continue;
            if (requests++ == 0)
                KOSHI_TRY(koshi_folder_create(folder, names[log], &file));
            if (log < NEAR1D)
                log_pattern(file.stream, &answers->patterns[n], requests);
            else
                log_map(file.stream, &answers->recording->mesh, &answers->maps[n], requests);
        }
        if (requests)
            KOSHI_TRY(koshi_file_commit(&file, answers->arena->diag));
    }
    return KOSHI_OK;
}
