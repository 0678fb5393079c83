#include "postproc/fdtd/tables.h"

#include "postproc/fdtd/feed_lines.h"
#include "postproc/fdtd/interior_tables.h"
#include "postproc/fdtd/near_field.h"
#include "postproc/fdtd/network_tables.h"
#include "postproc/fdtd/orders.h"
#include "postproc/fdtd/patterns.h"
#include "postproc/fdtd/ports.h"
#include "postproc/fdtd/waveforms.h"
#include "postproc/files/csv.h"
#include "postproc/files/npy.h"

#include <string.h>

koshi_label koshi_output_name(const koshi_answers *answers, const char *stem, int number, int run) {
    koshi_label label;
    const int length = snprintf(label.text, sizeof label.text, number ? "%s_%d" : "%s", stem, number);
    if (answers->recording->run_count > 1 && run != KOSHI_WEIGHTED_RUN)
        snprintf(label.text + length, sizeof label.text - (size_t)length, "_port%d", koshi_excited_port(answers, run));
    return label;
}

static void end_with_name(koshi_csv *csv, const koshi_lumped *item) {
    koshi_csv_text(csv, item->name ? item->name : "");
    koshi_csv_end_row(csv);
}

static koshi_status write_ports(const koshi_answers *answers, koshi_folder *folder) {
    const koshi_model *model = answers->model;
    koshi_csv csv;
    KOSHI_TRY(koshi_csv_create(folder, "ports.csv",
                               "port,frequency_hz,r_ohm,x_ohm,reflection_db,vswr,reflection_deg,name", &csv));
    for (int port = 0; port < answers->recording->ports.count; port++)
        for (int f = 0; f < answers->frequencies.count && !koshi_is_idle(answers->recording, port); f++) {
            const double complex z = koshi_impedance(answers, port, f),
                                 reflection = koshi_reflection(z, answers->recording->ports.items[port].impedance);
            KOSHI_CSV_NUMBERS(&csv, port + 1, answers->frequencies.values[f], creal(z), cimag(z),
                              koshi_decibels(koshi_power(reflection)), koshi_vswr(reflection),
                              koshi_degrees(reflection));
            end_with_name(&csv, &model->ports.items[port]);
        }
    return koshi_csv_commit(&csv);
}

koshi_status koshi_write_lines(const koshi_answers *answers, koshi_folder *folder) {
    const koshi_model *model = answers->model;
    koshi_csv csv;
    KOSHI_TRY(koshi_csv_create(
        folder, "lines.csv",
        "port,frequency_hz,impedance_ohm,effective_permittivity,alpha_np_per_m,beta_rad_per_m,name", &csv));
    for (int port = 0; port < answers->recording->ports.count; port++)
        for (int f = 0;
             f < answers->frequencies.count && answers->recording->ports.items[port].type != KOSHI_PORT_LUMPED; f++) {
            const double frequency = answers->frequencies.values[f];
            const koshi_wave_constants line = koshi_feed_at(answers, port, frequency);
            KOSHI_CSV_NUMBERS(&csv, port + 1, frequency, creal(line.impedance),
                              koshi_effective_permittivity(line, frequency), creal(line.gamma), cimag(line.gamma));
            end_with_name(&csv, &model->ports.items[port]);
        }
    return koshi_csv_commit(&csv);
}

static koshi_status write_probes(const koshi_answers *answers, koshi_folder *folder) {
    const koshi_model *model = answers->model;
    koshi_csv csv;
    KOSHI_TRY(koshi_csv_create(folder, "probes.csv",
                               "probe,frequency_hz,excited_port,voltage_v,voltage_deg,s_db,s_deg,name", &csv));
    for (int run = 0; run < answers->recording->run_count; run++)
        for (int probe = 0; probe < answers->recording->probes.count; probe++)
            for (int f = 0; f < answers->frequencies.count; f++) {
                const double frequency = answers->frequencies.values[f];
                const double complex pulse = koshi_recorded_pulse(answers->recording, frequency) *
                                             cexp(2 * I * KOSHI_PI * frequency * answers->recording->mesh.dt);
                const double complex voltage =
                    koshi_ratio(koshi_spectra_at(answers, run, f)[2 * answers->recording->ports.count + probe], pulse);
                const double complex s = answers->probe_waves && run == 0
                                             ? answers->probe_waves[f * answers->recording->probes.count + probe]
                                             : NAN;
                KOSHI_CSV_NUMBERS(&csv, probe + 1, frequency, koshi_excited_port(answers, run), cabs(voltage),
                                  koshi_degrees(voltage), koshi_decibels(koshi_power(s)), koshi_degrees(s));
                end_with_name(&csv, &model->probes.items[probe]);
            }
    KOSHI_TRY(koshi_csv_commit(&csv));
    if (answers->recording->ports.count == 0)
        return KOSHI_OK;
    KOSHI_TRY(koshi_csv_create(folder, "coupling.csv", "port,probe,frequency_hz,coupling_db,coupling_deg", &csv));
    for (int port = 0; port < answers->recording->ports.count; port++)
        for (int probe = 0; probe < answers->recording->probes.count && !koshi_is_idle(answers->recording, port);
             probe++)
            for (int f = 0; f < answers->frequencies.count; f++) {
                const double complex coupling = koshi_coupling(answers, probe, port, f);
                KOSHI_CSV_ROW(&csv, port + 1, probe + 1, answers->frequencies.values[f],
                              koshi_decibels(koshi_power(coupling)), koshi_degrees(coupling));
            }
    return koshi_csv_commit(&csv);
}

static koshi_status write_histories(const koshi_answers *answers, koshi_folder *folder) {
    const koshi_recording *recording = answers->recording;
    koshi_csv csv;
    KOSHI_TRY(koshi_csv_create(folder, "convergence.csv", "steps,excited_port,mean_e_v_per_m,mean_h_a_per_m", &csv));
    for (int run = 0; run < recording->run_count; run++)
        for (const koshi_stop_test *test = recording->runs[run].tests;
             test && test < recording->runs[run].tests + recording->runs[run].test_count; test++)
            KOSHI_CSV_ROW(&csv, test->steps, koshi_excited_port(answers, run), test->mean[KOSHI_E],
                          test->mean[KOSHI_H] / KOSHI_ETA0);
    KOSHI_TRY(koshi_csv_commit(&csv));
    return koshi_write_waveforms(answers, folder);
}

static koshi_status write_resonances(const koshi_resonances *list, koshi_folder *folder) {
    koshi_csv csv;
    KOSHI_TRY(koshi_csv_create(folder, "resonances.csv", "frequency_hz,q,q_unloaded", &csv));
    for (const koshi_resonant_mode *mode = list->items; mode < list->items + list->count; mode++)
        KOSHI_CSV_ROW(&csv, mode->frequency, mode->q, mode->q_unloaded);
    return koshi_csv_commit(&csv);
}

static koshi_status write_cross_sections(const koshi_answers *answers, koshi_folder *folder) {
    const koshi_values *frequencies = koshi_cross_section_frequencies(answers->model);
    koshi_csv csv;
    KOSHI_TRY(
        koshi_csv_create(folder, "cross_sections.csv", "frequency_hz,backward_m2,forward_m2,scattering_m2", &csv));
    for (int f = 0; f < frequencies->count; f++)
        KOSHI_CSV_ROW(&csv, frequencies->values[f], answers->cross_sections[f][0], answers->cross_sections[f][1],
                      answers->cross_sections[f][2]);
    return koshi_csv_commit(&csv);
}

typedef struct {
    const koshi_answers *answers;
    const koshi_far_pattern *pattern; /* one of these two */
    const koshi_field_map *map;
} output_table;

static int append(double *row, int count, const double *more, size_t more_count) {
    memcpy(row + count, more, more_count * sizeof *more);
    return count + (int)more_count;
}

#define APPEND(row, count, ...) append(row, count, (double[]){__VA_ARGS__}, KOSHI_COUNT(((double[]){__VA_ARGS__})))

static int fill_direction(const void *context, size_t n, double row[KOSHI_MOST_COLUMNS]) {
    const output_table *table = context;
    const koshi_far_pattern *pattern = table->pattern;
    const koshi_direction *d = &pattern->directions[n];
    const size_t f = n / pattern->count;
    double powers[KOSHI_POLARISATIONS], db[KOSHI_POLARISATIONS];
    koshi_polarisations(d, powers);
    for (int p = 0; p < KOSHI_POLARISATIONS; p++)
        db[p] = koshi_decibels(powers[p]);
    int count = APPEND(row, 0, pattern->output->frequencies.values[f], d->theta, d->phi, db[KOSHI_TOTAL]);
    if (!table->answers->cross_sections)
        count = APPEND(row, count, koshi_decibels(powers[KOSHI_TOTAL] * pattern->match[f]),
                       koshi_decibels(powers[KOSHI_TOTAL] / pattern->mean[f]));
    return APPEND(row, count, koshi_excited_port(table->answers, pattern->run), pattern->number, db[KOSHI_THETA],
                  koshi_degrees(d->field[0]), db[KOSHI_PHI], koshi_degrees(d->field[1]), db[KOSHI_MAJOR],
                  db[KOSHI_MINOR], db[KOSHI_RIGHT], db[KOSHI_LEFT], db[KOSHI_MAJOR] - db[KOSHI_MINOR]);
}

static koshi_status write_far_field(const koshi_answers *answers, koshi_folder *folder) {
    const bool is_antenna = !answers->cross_sections;
    koshi_csv csv;
    KOSHI_TRY(koshi_csv_create(folder, "far_field.csv", NULL, &csv));
    fprintf(csv.file.stream,
            "frequency_hz,theta_deg,phi_deg,%s,excited_port,output,theta_db,theta_phase_deg,phi_db,phi_phase_deg,"
            "major_db,minor_db,right_db,left_db,axial_ratio_db\n",
            is_antenna ? "gain_dbi,realized_gain_dbi,directivity_dbi" : "rcs_dbsm");
    for (const koshi_far_pattern *pattern = answers->patterns; pattern < answers->patterns + answers->pattern_count;
         pattern++)
        KOSHI_TRY(koshi_csv_rows(&csv, answers->threads,
                                 (koshi_number_rows){pattern->count * (size_t)pattern->output->frequencies.count,
                                                     fill_direction, &(output_table){answers, .pattern = pattern}}));
    return koshi_csv_commit(&csv);
}

static koshi_status write_peaks(const koshi_answers *answers, koshi_folder *folder) {
    const bool is_antenna = !answers->cross_sections;
    koshi_csv csv;
    KOSHI_TRY(koshi_csv_create(
        folder, "far_field_peaks.csv",
        is_antenna
            ? "frequency_hz,theta_deg,phi_deg,gain_dbi,realized_gain_dbi,directivity_dbi,efficiency,excited_port,"
              "output,"
              "total_efficiency,axial_ratio_db,beamwidth_theta_deg,beamwidth_phi_deg,sidelobe_db,front_to_back_db"
            : "frequency_hz,theta_deg,phi_deg,rcs_dbsm,scattering_m2,excited_port,output",
        &csv));
    for (const koshi_far_pattern *pattern = answers->patterns; pattern < answers->patterns + answers->pattern_count;
         pattern++)
        for (int f = 0; f < pattern->output->frequencies.count; f++) {
            const koshi_direction *d = koshi_strongest(pattern, f);
            const double peak = koshi_total_power(d);
            KOSHI_CSV_NUMBERS(&csv, pattern->output->frequencies.values[f], d->theta, d->phi, koshi_decibels(peak));
            if (is_antenna)
                KOSHI_CSV_NUMBERS(&csv, koshi_decibels(peak * pattern->match[f]),
                                  koshi_decibels(peak / pattern->mean[f]));
            KOSHI_CSV_NUMBERS(&csv, pattern->mean[f], koshi_excited_port(answers, pattern->run), pattern->number);
            if (is_antenna)
                KOSHI_CSV_NUMBERS(&csv, pattern->mean[f] * pattern->match[f], koshi_axial_ratio_db(d),
                                  pattern->beams[f].width[0], pattern->beams[f].width[1], pattern->beams[f].sidelobe_db,
                                  pattern->beams[f].front_to_back_db);
            koshi_csv_end_row(&csv);
        }
    return koshi_csv_commit(&csv);
}

static koshi_status write_map_arrays(const koshi_answers *answers, const koshi_field_map *map, const char *stem,
                                     koshi_folder *folder) {
    char name[80];
    size_t shape[5] = {(size_t)map->output->frequencies.count, 3};
    for (int a = 0; a < 3; a++) {
        shape[2 + a] = (size_t)map->high[a] - (size_t)map->low[a] + 1;
        snprintf(name, sizeof name, "%s_%s.npy", stem, koshi_axis_names[a]);
        KOSHI_TRY(koshi_write_npy(folder, name, "<f8", 1, &shape[2 + a],
                                  answers->recording->mesh.axes[a].nodes + map->low[a]));
    }
    snprintf(name, sizeof name, "%s.npy", stem);
    return koshi_write_npy(folder, name, "<c8", 5, shape, map->values);
}

static int fill_node(const void *context, size_t n, double row[KOSHI_MOST_COLUMNS]) {
    const output_table *table = context;
    const koshi_field_map *map = table->map;
    const int f = (int)(n / map->count);
    const size_t node = n % map->count;
    row[0] = map->output->frequencies.values[f];
    for (int a = 2, rest = (int)node; a >= 0; a--) {
        const int size = map->high[a] - map->low[a] + 1;
        row[1 + a] = table->answers->recording->mesh.axes[a].nodes[map->low[a] + rest % size];
        rest /= size;
    }
    int count = APPEND(row, 4, koshi_excited_port(table->answers, map->run), koshi_field_magnitude(map, f, node));
    for (int a = 0; a < 3; a++)
        count = APPEND(row, count, crealf(koshi_field_at(map, f, a, node)), cimagf(koshi_field_at(map, f, a, node)));
    return count;
}

static koshi_status write_map(const koshi_answers *answers, const koshi_field_map *map, koshi_folder *folder) {
    enum { MOST_ROWS = 500000 };
    const koshi_label stem = koshi_output_name(answers, "near_field", map->number, map->run);
    KOSHI_TRY(write_map_arrays(answers, map, stem.text, folder));
    const size_t rows = map->count * (size_t)map->output->frequencies.count;
    if (rows > MOST_ROWS)
        return KOSHI_OK;
    char name[80];
    snprintf(name, sizeof name, "%s.csv", stem.text);
    koshi_csv csv;
    KOSHI_TRY(koshi_csv_create(folder, name,
                               koshi_output_field(map->output) == KOSHI_E
                                   ? "frequency_hz,x_m,y_m,z_m,excited_port,e_abs,ex_re,ex_im,ey_re,ey_im,ez_re,ez_im"
                                   : "frequency_hz,x_m,y_m,z_m,excited_port,h_abs,hx_re,hx_im,hy_re,hy_im,hz_re,hz_im",
                               &csv));
    KOSHI_TRY(koshi_csv_rows(&csv, answers->threads,
                             (koshi_number_rows){rows, fill_node, &(output_table){answers, .map = map}}));
    return koshi_csv_commit(&csv);
}

koshi_status koshi_write_tables(const koshi_answers *answers, koshi_folder *folder) {
    if (answers->recording->ports.count)
        KOSHI_TRY(write_ports(answers, folder));
    if (koshi_has_feeds(answers))
        KOSHI_TRY(koshi_write_lines(answers, folder));
    if (answers->recording->probes.count)
        KOSHI_TRY(write_probes(answers, folder));
    if (answers->resonances.count)
        KOSHI_TRY(write_resonances(&answers->resonances, folder));
    if (answers->cross_sections)
        KOSHI_TRY(write_cross_sections(answers, folder));
    if (answers->recording->floquet.count)
        KOSHI_TRY(koshi_write_orders(answers->recording, folder));
    if (answers->pattern_count) {
        KOSHI_TRY(write_far_field(answers, folder));
        KOSHI_TRY(write_peaks(answers, folder));
    }
    for (int m = 0; m < answers->map_count; m++)
        KOSHI_TRY(write_map(answers, &answers->maps[m], folder));
    KOSHI_TRY(koshi_write_network_tables(answers, folder));
    KOSHI_TRY(koshi_write_interior_tables(answers, folder));
    return write_histories(answers, folder);
}
