#include "postproc/fdtd/orders.h"

#include "postproc/fdtd/chart.h"
#include "postproc/files/csv.h"

/* The orders of one frequency, which stand together. */
typedef struct {
    const koshi_floquet_order *first, *end, *specular;
    double shares[2]; /* of them all: reflected and transmitted */
} order_group;

/* Start from zeros. False after the last. */
static bool next_group(const koshi_recording *recording, order_group *group) {
    const koshi_floquet_order *last = recording->floquet.items + recording->floquet.count;
    const koshi_floquet_order *first = group->end ? group->end : recording->floquet.items;
    *group = (order_group){first, first, first};
    for (; first && group->end < last && group->end->frequency == first->frequency; group->end++) {
        for (int way = 0; way < 2; way++)
            group->shares[way] += group->end->waves[way].share;
        if (group->end->order[0] == 0 && group->end->order[1] == 0)
            group->specular = group->end;
    }
    return first < last;
}

static double absorption(const order_group *group) {
    return 1 - group->shares[0] - group->shares[1];
}

int koshi_total_orders(const koshi_recording *recording, double *const columns[3]) {
    int count = 0;
    for (order_group group = {0}; next_group(recording, &group); count++)
        for (int n = 0; n < 3 && columns; n++)
            columns[n][count] = n ? group.shares[n - 1] : group.first->frequency;
    return count;
}

koshi_status koshi_write_orders(const koshi_recording *recording, koshi_folder *folder) {
    koshi_csv csv;
    KOSHI_TRY(koshi_csv_create(folder, "orders.csv",
                               "frequency_hz,order_1,order_2,reflectance,transmittance,absorption,"
                               "r_co_re,r_co_im,r_cross_re,r_cross_im,r_theta_deg,r_phi_deg,"
                               "t_co_re,t_co_im,t_cross_re,t_cross_im,t_theta_deg,t_phi_deg",
                               &csv));
    for (order_group group = {0}; next_group(recording, &group);)
        for (const koshi_floquet_order *order = group.first; order < group.end; order++) {
            KOSHI_CSV_NUMBERS(&csv, order->frequency, order->order[0], order->order[1], order->waves[0].share,
                              order->waves[1].share, absorption(&group));
            for (const koshi_order_wave *wave = order->waves; wave < order->waves + 2; wave++)
                KOSHI_CSV_NUMBERS(&csv, creal(wave->co), cimag(wave->co), creal(wave->cross), cimag(wave->cross),
                                  wave->theta, wave->phi);
            koshi_csv_end_row(&csv);
        }
    return koshi_csv_commit(&csv);
}

typedef enum { SHARES, SIZES, PHASES, VIEWS } view;

static double shown_value(const order_group *group, view shown, int curve) {
    const koshi_order_wave *wave = &group->specular->waves[curve % 2];
    if (shown == SHARES)
        return curve < 2 ? wave->share : curve < 4 ? group->shares[curve % 2] - wave->share : absorption(group);
    if (shown == SIZES)
        return koshi_decibels(koshi_power(curve < 2 ? wave->co : wave->cross));
    return cabs(wave->co) > 1e-4 ? koshi_degrees(wave->co) : NAN;
}

/* Curves of next to nothing are left out. */
static bool is_worth_showing(const koshi_recording *recording, view shown, int curve) {
    bool found = false;
    for (order_group group = {0}; next_group(recording, &group);)
        found = found || shown_value(&group, shown, curve) > (shown == SHARES ? 2e-3 : shown == SIZES ? -70 : -181);
    return found;
}

static void draw_view(const koshi_recording *recording, view shown, int count, koshi_report *report) {
    static const struct {
        const char *name, *title, *label, *curves[6];
    } views[VIEWS] = {
        {"orders",
         "Where the power goes",
         "share of the incident power",
         {"reflected", "transmitted", "reflected into higher orders", "transmitted into higher orders", "absorbed"}},
        {"orders_magnitude",
         "Coefficients of order (0, 0)",
         "magnitude (dB)",
         {"reflected, co-polar", "transmitted, co-polar", "reflected, cross-polar", "transmitted, cross-polar"}},
        {"orders_phase",
         "Co-polar phase of order (0, 0), at the origin",
         "phase (degrees)",
         {"reflected", "transmitted"}}};
    const koshi_axis_unit unit =
        koshi_unit_for("frequency", "Hz", recording->floquet.items[recording->floquet.count - 1].frequency);
    koshi_chart chart = {report,
                         {views[shown].title, {unit.label}, {views[shown].label}, .setup = "set autoscale xfix"}};
    for (int curve = 0; views[shown].curves[curve]; curve++) {
        double *x = is_worth_showing(recording, shown, curve)
                        ? koshi_add_series(&chart, (size_t)count, KOSHI_LINE, curve, "%s", views[shown].curves[curve])
                        : NULL;
        for (order_group group = {0}; x && next_group(recording, &group); x++) {
            x[0] = group.first->frequency / unit.size;
            x[count] = shown_value(&group, shown, curve);
        }
    }
    koshi_finish_chart(&chart, views[shown].name, "");
}

void koshi_draw_orders(const koshi_answers *answers, koshi_report *report, koshi_text *headline) {
    enum { MOST_ROWS = 11 };
    const koshi_recording *recording = answers->recording;
    const int count = koshi_total_orders(recording, NULL);
    int number = 0;
    koshi_report_section(report, "Orders");
    koshi_report_row(report, "frequency\torders\treflectance\ttransmittance\tabsorption");
    for (order_group group = {0}; next_group(recording, &group); number++) {
        const koshi_label frequency = koshi_with_prefix(group.first->frequency, "Hz");
        if (koshi_is_shown(number, count, MOST_ROWS))
            koshi_report_row(report, "%s\t%d\t%.4f\t%.4f\t%.4f", frequency.text, (int)(group.end - group.first),
                             group.shares[0], group.shares[1], absorption(&group));
        if (koshi_is_shown(number, count, 3))
            koshi_append(headline, "  at %s: reflectance %.4f, transmittance %.4f\n", frequency.text, group.shares[0],
                         group.shares[1]);
    }
    for (view shown = SHARES; shown < VIEWS && report->with_plots && count > 1; shown++)
        draw_view(recording, shown, count, report);
}
