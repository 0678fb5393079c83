#include "postproc/fdtd/network_tables.h"

#include "postproc/fdtd/networks.h"
#include "postproc/fdtd/ports.h"
#include "postproc/files/csv.h"

static void end_row(koshi_csv *csv, const koshi_network_result *result, int to, int from) {
    const koshi_network_port *first = &result->ports.items[to], *second = &result->ports.items[from];
    KOSHI_CSV_NUMBERS(csv, first->number, second->number);
    koshi_csv_text(csv, (char[]){first->mode, second->mode, 0});
    koshi_csv_number(csv, result->number);
    koshi_csv_text(csv, first->name ? first->name : "");
    koshi_csv_text(csv, second->name ? second->name : "");
    koshi_csv_end_row(csv);
}

static void write_rows(koshi_csv *csv, const koshi_network_result *result) {
    const int n = result->ports.count;
    for (int b = 0; b < result->bands.count; b++) {
        const koshi_band *band = &result->bands.items[b];
        KOSHI_CSV_NUMBERS(csv, band->edges[0], band->edges[1], (band->edges[0] + band->edges[1]) / 2,
                          band->edges[1] - band->edges[0], band->level_db, band->best_frequency, band->best_db);
        end_row(csv, result, band->to, band->from);
    }
    for (int entry = 0; entry < n * n; entry++)
        for (int x = 0, to = entry % n, from = entry / n; x < result->axis.count && koshi_is_measured(result, to, from);
             x++) {
            const double complex value = koshi_network_curve(result, to, from)[x];
            koshi_csv_number(csv, result->axis.values[x]);
            if (result->output->type == KOSHI_MIXED_MODE)
                KOSHI_CSV_NUMBERS(csv, koshi_decibels(koshi_power(value)), koshi_degrees(value));
            else
                koshi_csv_number(csv, creal(value));
            if (result->output->type == KOSHI_TDR)
                koshi_csv_number(csv, to == from ? koshi_step_impedance(&result->ports.items[to], creal(value)) : NAN);
            end_row(csv, result, to, from);
        }
}

static koshi_status write_networks(const koshi_answers *answers, koshi_output_type type, const char *name,
                                   const char *columns, koshi_folder *folder) {
    koshi_csv csv;
    bool is_open = false;
    for (int n = 0; n < answers->networks.count; n++) {
        if (answers->networks.items[n].output->type != type)
            continue;
        if (!is_open) {
            KOSHI_TRY(koshi_csv_create(folder, name, NULL, &csv));
            fprintf(csv.file.stream, "%s,to_port,from_port,modes,output,to_name,from_name\n", columns);
        }
        is_open = true;
        write_rows(&csv, &answers->networks.items[n]);
    }
    return is_open ? koshi_csv_commit(&csv) : KOSHI_OK;
}

static void write_active_rows(koshi_csv *csv, const koshi_answers *answers, const koshi_far_pattern *pattern) {
    for (int port = 0; port < answers->recording->ports.count; port++)
        for (int f = 0; f < answers->frequencies.count && pattern->output->weights.items[port].amplitude != 0; f++) {
            const double complex *spectra = pattern->spectra + (size_t)f * (size_t)answers->recording->signal_count;
            const double complex z = koshi_ratio(spectra[2 * port], spectra[2 * port + 1]),
                                 reflection = koshi_reflection(z, answers->recording->ports.items[port].impedance);
            const char *name = answers->model->ports.items[port].name;
            KOSHI_CSV_NUMBERS(csv, port + 1, answers->frequencies.values[f], creal(z), cimag(z),
                              koshi_decibels(koshi_power(reflection)), koshi_degrees(reflection),
                              koshi_decibels(koshi_total_reflection(answers, spectra)), pattern->number);
            koshi_csv_text(csv, name ? name : "");
            koshi_csv_end_row(csv);
        }
}

static koshi_status write_active(const koshi_answers *answers, koshi_folder *folder) {
    if (answers->pattern_count == 0 || answers->patterns[answers->pattern_count - 1].run != KOSHI_WEIGHTED_RUN)
        return KOSHI_OK;
    koshi_csv csv;
    KOSHI_TRY(koshi_csv_create(
        folder, "active.csv",
        "port,frequency_hz,r_ohm,x_ohm,reflection_db,reflection_deg,total_reflection_db,output,name", &csv));
    for (int p = 0; p < answers->pattern_count; p++)
        if (answers->patterns[p].run == KOSHI_WEIGHTED_RUN)
            write_active_rows(&csv, answers, &answers->patterns[p]);
    return koshi_csv_commit(&csv);
}

static koshi_status write_correlations(const koshi_answers *answers, koshi_folder *folder) {
    const int n = answers->recording->ports.count;
    koshi_csv csv;
    KOSHI_TRY(koshi_csv_create(folder, "correlation.csv", "frequency_hz,first_port,second_port,ecc,output", &csv));
    for (int c = 0; c < answers->correlations.count; c++) {
        const koshi_correlation *correlation = &answers->correlations.items[c];
        const koshi_values *frequencies = &correlation->output->frequencies;
        for (int first = 0; first < n; first++)
            for (int second = first + 1; second < n; second++)
                for (int f = 0; f < frequencies->count; f++)
                    KOSHI_CSV_ROW(&csv, frequencies->values[f], first + 1, second + 1,
                                  correlation->values[((size_t)f * n + first) * n + second], correlation->number);
    }
    return koshi_csv_commit(&csv);
}

koshi_status koshi_write_network_tables(const koshi_answers *answers, koshi_folder *folder) {
    KOSHI_TRY(write_networks(answers, KOSHI_MIXED_MODE, "mixed_mode.csv", "frequency_hz,s_db,s_deg", folder));
    KOSHI_TRY(write_networks(answers, KOSHI_TDR, "tdr.csv", "time_s,step,impedance_ohm", folder));
    KOSHI_TRY(write_networks(answers, KOSHI_GROUP_DELAY, "group_delay.csv", "frequency_hz,delay_s", folder));
    KOSHI_TRY(write_networks(answers, KOSHI_BANDS, "bands.csv",
                             "low_hz,high_hz,center_hz,width_hz,level_db,best_hz,best_db", folder));
    KOSHI_TRY(write_active(answers, folder));
    return answers->correlations.count ? write_correlations(answers, folder) : KOSHI_OK;
}
