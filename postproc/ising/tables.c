#include "postproc/ising/tables.h"

#include "postproc/files/csv.h"
#include "postproc/files/npy.h"
#include "postproc/ising/correlation.h"
#include "postproc/ising/doubts.h"
#include "postproc/ising/snapshots.h"

#include <math.h>
#include <string.h>

static void write_quantities(koshi_csv *csv, const koshi_ising_result *row, int first, int last) {
    for (int q = first; q <= last; q++)
        koshi_csv_numbers(csv, (const double[]){row->value[q], row->error[q]}, 2);
}

koshi_status koshi_ising_write_observables(koshi_folder *folder, const koshi_ising_result *rows, int count) {
    koshi_csv csv;
    KOSHI_TRY(koshi_csv_create(
        folder, "observables.csv",
        "lx,ly,lz,beta,field,e,e_err,abs_m,abs_m_err,c,c_err,chi,chi_err,binder,binder_err,tau_e,tau_m,"
        "temperature,coupling,m,m_err,m2,m2_err,m4,m4_err,order,order_err,order_chi,order_chi_err,order_binder,order_"
        "binder_err,"
        "order2,order2_err,chi_connected,chi_connected_err,xi,xi_err,tau_order,exchange_rate,stage,doubt",
        &csv));
    for (const koshi_ising_result *row = rows; row < rows + count; row++) {
        const koshi_ising_setting *setting = &row->setting;
        koshi_csv_numbers(
            &csv, (const double[]){setting->size[0], setting->size[1], setting->size[2], setting->beta, setting->field},
            5);
        write_quantities(&csv, row, KOSHI_ISING_E, KOSHI_ISING_BINDER);
        koshi_csv_numbers(&csv, (const double[]){row->tau_e, row->tau_m, row->temperature, setting->coupling}, 4);
        write_quantities(&csv, row, KOSHI_ISING_M, KOSHI_ISING_XI);
        koshi_csv_numbers(&csv, (const double[]){row->tau_order, row->exchange_rate, row->stage ? row->stage : NAN}, 3);
        koshi_csv_text(&csv, koshi_ising_reasons_of(row).text);
        koshi_csv_end_row(&csv);
    }
    return koshi_csv_commit(&csv);
}

koshi_status koshi_ising_write_reweighted(koshi_folder *folder, koshi_ising_results rows) {
    if (!rows.count)
        return KOSHI_OK;
    koshi_csv csv;
    KOSHI_TRY(koshi_csv_create(folder, "reweighted.csv",
                               "beta,temperature,e,e_err,c,c_err,order,order_err,order_chi,order_chi_err,order_binder,"
                               "order_binder_err,order2,order2_err",
                               &csv));
    for (const koshi_ising_result *row = rows.items; row < rows.items + rows.count; row++) {
        koshi_csv_numbers(&csv, (const double[]){row->setting.beta, row->temperature}, 2);
        write_quantities(&csv, row, KOSHI_ISING_E, KOSHI_ISING_E);
        write_quantities(&csv, row, KOSHI_ISING_C, KOSHI_ISING_C);
        write_quantities(&csv, row, KOSHI_ISING_ORDER, KOSHI_ISING_ORDER2);
        koshi_csv_end_row(&csv);
    }
    return koshi_csv_commit(&csv);
}

static koshi_status write_history(koshi_folder *folder, const koshi_ising_record *records, int count) {
    koshi_csv csv;
    KOSHI_TRY(koshi_csv_create(folder, "history.csv", "beta,step,e,m,abs_m,order,field", &csv));
    for (int r = 0; r < count; r++) {
        const koshi_ising_series *one = &records[r].series;
        for (int bin = 0; bin < one->warmup_bin_count + one->bin_count; bin++) {
            const koshi_ising_moment moment = koshi_ising_history(one, bin);
            koshi_csv_numbers(&csv, (const double[]){one->setting.beta, moment.last_step}, 2);
            koshi_csv_numbers(&csv, moment.mean, KOSHI_ISING_SIGNALS);
            koshi_csv_number(&csv, one->setting.field);
            koshi_csv_end_row(&csv);
        }
    }
    return koshi_csv_commit(&csv);
}

static void name_row(koshi_csv *csv, const koshi_ising_record *records, int row, const char *part) {
    const koshi_ising_setting *setting = &records[row].series.setting;
    koshi_csv_numbers(csv, (const double[]){row + 1, setting->beta, setting->field}, 3);
    koshi_csv_text(csv, part);
}

static koshi_status write_histograms(koshi_folder *folder, const koshi_ising_record *records, int count) {
    static const char *const names[KOSHI_ISING_TRACES] = {"e", "m", "staggered_m"};
    koshi_csv csv;
    KOSHI_TRY(
        koshi_csv_create(folder, "histograms.csv", "row,beta,field,quantity,value,width,count,probability", &csv));
    for (int r = 0; r < count; r++)
        for (int h = 0; h < KOSHI_ISING_TRACES && h < records[r].histogram_count; h++) {
            const koshi_ising_histogram *histogram = &records[r].histograms[h];
            const double all = (double)records[r].series.setting.steps * records[r].series.replicas;
            for (int bin = 0; bin < KOSHI_ISING_HISTOGRAM_BINS; bin++) {
                if (histogram->counts[bin] == 0)
                    continue;
                name_row(&csv, records, r, names[h]);
                koshi_csv_numbers(&csv,
                                  (const double[]){koshi_ising_bin_value(histogram, bin),
                                                   histogram->spacing * histogram->values_per_bin,
                                                   histogram->counts[bin], histogram->counts[bin] / all},
                                  4);
                koshi_csv_end_row(&csv);
            }
        }
    return koshi_csv_commit(&csv);
}

static koshi_status write_function(koshi_folder *folder, const koshi_ising_record *records, int count,
                                   koshi_ising_function function) {
    const bool in_space = function == KOSHI_ISING_CORRELATION;
    koshi_csv csv;
    KOSHI_TRY(koshi_csv_create(folder, in_space ? "correlation.csv" : "structure_factor.csv",
                               in_space ? "row,beta,field,axis,r,g,g_err" : "row,beta,field,axis,k,s,s_err", &csv));
    for (int r = 0; r < count; r++)
        for (int named = 0, axis = 0; named < 3; named++) { /* the lattice has dropped the axes of length 1 */
            if (records[r].series.setting.size[named] == 1)
                continue;
            for (int n = 0; n <= koshi_ising_reach_along(&records[r], axis); n++) {
                const koshi_ising_point point = koshi_ising_function_at(&records[r], function, axis, n);
                name_row(&csv, records, r, (const char[]){(char)('x' + named), 0});
                koshi_csv_numbers(&csv, (const double[]){point.x, point.value, point.error}, 3);
                koshi_csv_end_row(&csv);
            }
            axis++;
        }
    return koshi_csv_commit(&csv);
}

koshi_status koshi_ising_write_records(koshi_folder *folder, const koshi_ising_record *records, int count) {
    if (records->histogram_count)
        KOSHI_TRY(write_histograms(folder, records, count));
    if (records->correlations.width) {
        KOSHI_TRY(write_function(folder, records, count, KOSHI_ISING_CORRELATION));
        KOSHI_TRY(write_function(folder, records, count, KOSHI_ISING_STRUCTURE_FACTOR));
    }
    return write_history(folder, records, count);
}

koshi_status koshi_ising_write_traces(koshi_folder *folder, const koshi_ising_record *records, int legs,
                                      int temperature) {
    static const char *const names[KOSHI_ISING_TRACES] = {"energy", "magnetisation", "staggered"};
    size_t shape[2] = {(size_t)records->series.replicas, 0};
    for (int leg = 0; leg < legs; leg++)
        shape[1] += (size_t)(records[leg].series.setting.steps / records->trace_every);
    double *values;
    KOSHI_NEW(folder->arena, values, shape[0] * shape[1]);
    for (int k = 0; k < KOSHI_ISING_TRACES && k < records->traces; k++) {
        double *next = values;
        for (size_t replica = 0; replica < shape[0]; replica++)
            for (const koshi_ising_record *leg = records; leg < records + legs; leg++)
                for (int64_t n = 0; n < leg->series.setting.steps / leg->trace_every; n++)
                    *next++ = leg->trace[((size_t)n * shape[0] + replica) * (size_t)leg->traces + (size_t)k];
        const char *name = koshi_format(folder->arena, "%s.npy", koshi_ising_file_stem(names[k], temperature).text);
        KOSHI_NEED(name);
        KOSHI_TRY(koshi_write_npy(folder, name, "<f8", shape[0] > 1 ? 2 : 1, shape + (shape[0] == 1), values));
    }
    koshi_free(folder->arena, values);
    return KOSHI_OK;
}

koshi_label koshi_with_error(double value, double error) {
    koshi_label label = {"-"};
    const int decimals = error > 0 && isfinite(error) ? (int)fmax(0, 1 - floor(log10(error * 1.005))) : 0;
    if (!isfinite(value))
        return label;
    if (!(error > 0) || !isfinite(error))
        snprintf(label.text, sizeof label.text, "%.6g", value);
    else if (decimals > 11 || fmax(fabs(value), error) > 1e9)
        snprintf(label.text, sizeof label.text, "%.6g(%.1e)", value, error);
    else
        snprintf(label.text, sizeof label.text, "%.*f(%.*f)", decimals, value, decimals == 1,
                 decimals == 1 ? error : error * pow(10, decimals));
    return label;
}

koshi_label koshi_ising_shape(const koshi_ising_setting *setting) {
    koshi_label label;
    const int length = snprintf(label.text, sizeof label.text, "%d x %d", setting->size[0], setting->size[1]);
    if (setting->size[2] > 1)
        snprintf(label.text + length, sizeof label.text - (size_t)length, " x %d", setting->size[2]);
    return label;
}

typedef struct {
    const char *heading;
    int quantity, width; /* on the terminal */
} column;

enum { COLUMNS = 6 };

/* A schedule shows what the lattice remembers, and an antiferromagnet its staggered order. */
static void choose_columns(const koshi_ising_result *row, column *columns) {
    const bool staggered = row->setting.coupling < 0, has_sign = !staggered && (row->stage || row->setting.field != 0);
    const column chosen[COLUMNS] = {{"e", KOSHI_ISING_E, 16},
                                    {staggered ? "|m_s|" : "|m|", KOSHI_ISING_ORDER, 15},
                                    {"c", KOSHI_ISING_C, 13},
                                    {staggered ? "chi_s" : "chi", KOSHI_ISING_ORDER_CHI, 13},
                                    has_sign
                                        ? (column){"m", KOSHI_ISING_M, 13}
                                        : (column){staggered ? "Binder_s" : "Binder", KOSHI_ISING_ORDER_BINDER, 13},
                                    {"xi", KOSHI_ISING_XI, 0}};
    memcpy(columns, chosen, sizeof chosen);
}

void koshi_ising_list_rows(koshi_report *report, koshi_text *headline, const koshi_ising_result *rows, int count) {
    enum { SCREENFUL = 21, PAGEFUL = 201 };
    column columns[COLUMNS];
    choose_columns(rows, columns);
    const char *second = rows->stage ? "field" : "beta";
    koshi_report_row(report, "T\t%s\t%s\t%s\t%s\t%s\t%s\t%s\ttau e\ttau %s\tdoubt", second, columns[0].heading,
                     columns[1].heading, columns[2].heading, columns[3].heading, columns[4].heading, columns[5].heading,
                     columns[1].heading);
    koshi_append(headline, "%-9s %-9s", "T", second);
    for (int c = 0; c < COLUMNS; c++)
        koshi_append(headline, " %-*s", columns[c].width, columns[c].heading);
    koshi_append(headline, "\n");
    int doubtful = 0;
    for (int r = 0; r < count; r++) {
        const koshi_ising_result *row = &rows[r];
        const double place = row->stage ? row->setting.field : row->setting.beta;
        koshi_label cell[COLUMNS];
        for (int c = 0; c < COLUMNS; c++)
            cell[c] = koshi_with_error(row->value[columns[c].quantity], row->error[columns[c].quantity]);
        doubtful += row->doubts != 0;
        if (koshi_is_shown(r, count, PAGEFUL) || row->doubts)
            koshi_report_row(report, "%.6g\t%.6g\t%s\t%s\t%s\t%s\t%s\t%s\t%s\t%s\t%s", row->temperature, place,
                             cell[0].text, cell[1].text, cell[2].text, cell[3].text, cell[4].text, cell[5].text,
                             koshi_with_error(round(10 * row->tau_e) / 10, 0).text,
                             koshi_with_error(round(10 * row->tau_order) / 10, 0).text,
                             koshi_ising_reasons_of(row).text);
        if (!koshi_is_shown(r, count, SCREENFUL))
            continue;
        koshi_append(headline, "%-9.5g %-9.5g", row->temperature, place);
        for (int c = 0; c < COLUMNS; c++)
            koshi_append(headline, " %-*s", columns[c].width, cell[c].text);
        koshi_append(headline, "%s\n", row->doubts ? " ?" : "");
    }
    if (count > SCREENFUL)
        koshi_append(headline, "(%d of the %d rows of observables.csv)\n", SCREENFUL, count);
    if (doubtful)
        koshi_append(headline, "? %d of %d rows %s; the column 'doubt' says why\n", doubtful, count,
                     rows->stage ? "are no equilibrium averages" : "are in doubt");
}
