#include "postproc/ising/tables.h"

#include "postproc/files/csv.h"

#include <math.h>

static void write_quantities(koshi_csv *csv, const koshi_ising_result *row, int first, int last) {
    for (int q = first; q <= last; q++)
        koshi_csv_numbers(csv, (const double[]){row->value[q], row->error[q]}, 2);
}

koshi_status koshi_ising_write_observables(koshi_folder *folder, const koshi_ising_result *rows, int count) {
    koshi_csv csv;
    KOSHI_TRY(koshi_csv_create(
        folder, "observables.csv",
        "lx,ly,lz,beta,field,e,e_err,abs_m,abs_m_err,c,c_err,chi,chi_err,binder,binder_err,tau_e,tau_m,"
        "temperature,coupling,m,m_err,m2,m2_err,m4,m4_err",
        &csv));
    for (const koshi_ising_result *row = rows; row < rows + count; row++) {
        const koshi_ising_setting *setting = &row->setting;
        koshi_csv_numbers(
            &csv, (const double[]){setting->size[0], setting->size[1], setting->size[2], setting->beta, setting->field},
            5);
        write_quantities(&csv, row, KOSHI_ISING_E, KOSHI_ISING_BINDER);
        koshi_csv_numbers(&csv, (const double[]){row->tau_e, row->tau_m, row->temperature, setting->coupling}, 4);
        write_quantities(&csv, row, KOSHI_ISING_M, KOSHI_ISING_M4);
        koshi_csv_end_row(&csv);
    }
    return koshi_csv_commit(&csv);
}

koshi_status koshi_ising_write_history(koshi_folder *folder, const koshi_ising_series *series, int count) {
    koshi_csv csv;
    KOSHI_TRY(koshi_csv_create(folder, "history.csv", "beta,step,e,m,abs_m", &csv));
    for (const koshi_ising_series *one = series; one < series + count; one++)
        for (int bin = 0; bin < one->warmup_bin_count + one->bin_count; bin++) {
            const koshi_ising_moment moment = koshi_ising_history(one, bin);
            koshi_csv_numbers(&csv, (const double[]){one->setting.beta, moment.last_step}, 2);
            koshi_csv_numbers(&csv, moment.mean, KOSHI_ISING_SIGNALS);
            koshi_csv_end_row(&csv);
        }
    return koshi_csv_commit(&csv);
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

void koshi_ising_list_rows(koshi_report *report, koshi_text *headline, const koshi_ising_result *rows, int count) {
    enum { SCREENFUL = 21, PAGEFUL = 201 };
    koshi_report_row(report, "T\tbeta\te\t|m|\tc\tchi\tBinder\ttau e\ttau |m|");
    koshi_append(headline, "%-9s %-9s %-16s %-15s %-13s %-13s %s\n", "T", "beta", "e", "|m|", "c", "chi", "Binder");
    for (int r = 0; r < count; r++) {
        const koshi_ising_result *row = &rows[r];
        koshi_label cell[KOSHI_ISING_BINDER + 1];
        for (int q = 0; q <= KOSHI_ISING_BINDER; q++)
            cell[q] = koshi_with_error(row->value[q], row->error[q]);
        if (koshi_is_shown(r, count, PAGEFUL))
            koshi_report_row(report, "%.6g\t%.6g\t%s\t%s\t%s\t%s\t%s\t%s\t%s", row->temperature, row->setting.beta,
                             cell[0].text, cell[1].text, cell[2].text, cell[3].text, cell[4].text,
                             koshi_with_error(round(10 * row->tau_e) / 10, 0).text,
                             koshi_with_error(round(10 * row->tau_m) / 10, 0).text);
        if (koshi_is_shown(r, count, SCREENFUL))
            koshi_append(headline, "%-9.5g %-9.5g %-16s %-15s %-13s %-13s %s\n", row->temperature, row->setting.beta,
                         cell[0].text, cell[1].text, cell[2].text, cell[3].text, cell[4].text);
    }
    if (count > SCREENFUL)
        koshi_append(headline, "(%d of the %d rows of observables.csv)\n", SCREENFUL, count);
}
