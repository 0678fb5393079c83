#include "postproc/ising/record_plots.h"

#include "common/numbers.h"
#include "postproc/ising/canvas.h"

enum { MOST_CURVES = 4, MOST_MOMENTS = 4000, MOST_BARS = 80 };

typedef struct {
    koshi_report *report;
    const koshi_ising_model *model;
    const koshi_ising_record *records;
    const koshi_ising_result *rows;
} source;

/* A temperature's legs make one line. */
static koshi_status draw_history(koshi_ising_canvas *page, const source *from, int signal) {
    const int legs = from->model->legs.count, count = from->model->beta.count;
    int64_t length = 0;
    for (int leg = 0; leg < legs; leg++)
        length += from->records[leg].series.warmup_bin_count + from->records[leg].series.bin_count;
    const int64_t stride = 1 + length / MOST_MOMENTS;
    koshi_ising_point *marks;
    KOSHI_NEW(&page->arena, marks, MOST_MOMENTS);
    for (int t = 0, colour = 0; t < count; t++) {
        if (!koshi_is_shown(t, count, MOST_CURVES))
            continue;
        int used = 0;
        for (int row = t * legs, seen = 0; row < (t + 1) * legs; row++) {
            const koshi_ising_series *series = &from->records[row].series;
            for (int bin = 0; bin < series->warmup_bin_count + series->bin_count; bin++) {
                const koshi_ising_moment moment = koshi_ising_history(series, bin);
                if (seen++ % stride == 0)
                    marks[used++] = (koshi_ising_point){moment.last_step, moment.mean[signal]};
            }
        }
        const char *label = koshi_format(&page->arena, "T = %.5g", from->rows[t * legs].temperature);
        KOSHI_NEED(label);
        const koshi_series line = {legs == 1 || count > 1 ? label : NULL, .style = KOSHI_LINE, .colour = colour++};
        KOSHI_TRY(koshi_ising_add_series(page, marks, used, line, true));
    }
    return KOSHI_OK;
}

static koshi_status plot_histories(const source *from) {
    const koshi_ising_series *series = &from->records->series;
    const bool staggered = series->setting.coupling < 0, has_sign = series->stage && !staggered;
    const struct {
        const char *file, *title, *axis;
        int signal;
    } histories[] = {{"history_energy", "History of the energy", "e", KOSHI_ISING_SIGNAL_E},
                     {"history_magnetisation", "History of the magnetisation",
                      has_sign    ? "m"
                      : staggered ? "|m|, staggered"
                                  : "|m|",
                      has_sign ? KOSHI_ISING_SIGNAL_M : KOSHI_ISING_SIGNAL_ORDER}};
    char shading[200], caption[200];
    snprintf(shading, sizeof shading,
             "set object rect from 0, graph 0 to %lld, graph 1 behind fc rgb '#e8e8e8' fs solid noborder",
             (long long)series->setting.warmup);
    snprintf(caption, sizeof caption, "The warm-up is shaded. After it, each point is the mean of %lld step%s.",
             (long long)series->bin_steps, series->bin_steps > 1 ? "s" : "");
    koshi_report_section(from->report, "History");
    for (size_t h = 0; h < KOSHI_COUNT(histories); h++) {
        koshi_ising_canvas page = koshi_ising_blank_canvas(from->report);
        const koshi_status status = draw_history(&page, from, histories[h].signal);
        const koshi_plot plot = {
            histories[h].title, {"step"}, {histories[h].axis}, .setup = series->stage ? NULL : shading};
        KOSHI_TRY(koshi_ising_finish_plot(from->report, &page, status, histories[h].file, plot,
                                          series->stage ? NULL : caption));
    }
    return KOSHI_OK;
}

/* Fills `marks` with one row's curve, and returns their number. */
typedef int curve_reader(const koshi_ising_record *record, int which, koshi_ising_point *marks);

static int read_histogram(const koshi_ising_record *record, int which, koshi_ising_point *marks) {
    const koshi_ising_histogram *histogram = &record->histograms[which];
    const double unit =
        histogram->spacing * histogram->values_per_bin * (double)record->series.setting.steps * record->series.replicas;
    int first = 0, last = KOSHI_ISING_HISTOGRAM_BINS - 1;
    while (first < last && histogram->counts[first] == 0)
        first++;
    while (last > first && histogram->counts[last] == 0)
        last--;
    /* Few enough points for each to stand above its noise. */
    const int group = 1 + (last - first) / MOST_BARS;
    int count = 0;
    for (int bin = first; bin <= last; bin += group) {
        marks[count] = (koshi_ising_point){
            (koshi_ising_bin_value(histogram, bin) + koshi_ising_bin_value(histogram, bin + group - 1)) / 2};
        for (int k = 0; k < group && bin + k <= last; k++)
            marks[count].value += histogram->counts[bin + k] / (unit * group);
        count++;
    }
    return count;
}

/* Along the longest axis. An antiferromagnet's G is shown without its alternating sign, and S without its peak at 0. */
static int read_function(const koshi_ising_record *record, int which, koshi_ising_point *marks) {
    const int axis = record->series.lattice.longest_axis, first = which == KOSHI_ISING_STRUCTURE_FACTOR;
    const int count = koshi_ising_reach_along(record, axis) + 1 - first;
    for (int n = 0; n < count; n++) {
        marks[n] = koshi_ising_function_at(record, which, axis, first + n);
        if (which == KOSHI_ISING_CORRELATION && record->series.setting.coupling < 0 && n % 2)
            marks[n].value = -marks[n].value;
    }
    return count;
}

static koshi_status draw_rows(koshi_ising_canvas *page, const source *from, curve_reader *read, int which) {
    const int count = koshi_ising_row_count(from->model);
    koshi_ising_point *marks;
    KOSHI_NEW(&page->arena, marks, koshi_max(KOSHI_ISING_HISTOGRAM_BINS, from->model->reach + 1));
    for (int r = 0, colour = 0; r < count; r++) {
        if (!koshi_is_shown(r, count, MOST_CURVES))
            continue;
        const koshi_ising_result *row = &from->rows[r];
        const char *label =
            row->stage ? koshi_format(&page->arena, "step %lld", (long long)row->last_step)
                       : koshi_format(&page->arena, "T = %.5g%s", row->temperature, row->doubts ? ", in doubt" : "");
        KOSHI_NEED(label);
        const koshi_series line = {label, .style = read == read_histogram ? KOSHI_LINE : KOSHI_LINE_WITH_MARKERS,
                                   .colour = colour++};
        KOSHI_TRY(koshi_ising_add_series(page, marks, read(&from->records[r], which, marks), line, true));
    }
    return KOSHI_OK;
}

static koshi_status plot_rows(const source *from, const char *file, koshi_plot plot, curve_reader *read, int which) {
    koshi_ising_canvas page = koshi_ising_blank_canvas(from->report);
    const koshi_status status = draw_rows(&page, from, read, which);
    return koshi_ising_finish_plot(from->report, &page, status, file, plot, NULL);
}

koshi_status koshi_ising_plot_records(koshi_report *report, const koshi_ising_model *model,
                                      const koshi_ising_record *records, const koshi_ising_result *rows) {
    const source from = {report, model, records, rows};
    const bool staggered = model->setting.coupling < 0;
    if (!report->with_plots)
        return KOSHI_OK;
    if (records->histogram_count) {
        koshi_report_section(report, "Distributions");
        KOSHI_TRY(plot_rows(&from, "histogram_energy",
                            (koshi_plot){"Distribution of the energy", {"e"}, {"probability density"}}, read_histogram,
                            0));
        KOSHI_TRY(plot_rows(&from, "histogram_magnetisation",
                            (koshi_plot){"Distribution of the magnetisation",
                                         {staggered ? "m, staggered" : "m"},
                                         {"probability density"}},
                            read_histogram, records->histogram_count - 1));
    }
    if (records->correlations.width) {
        koshi_report_section(report, "Correlations");
        KOSHI_TRY(plot_rows(&from, "correlation",
                            (koshi_plot){"Correlation function", {"r"}, {staggered ? "(−1)^r G(r)" : "G(r)"}},
                            read_function, KOSHI_ISING_CORRELATION));
        KOSHI_TRY(plot_rows(
            &from, "structure_factor",
            (koshi_plot){"Structure factor", {"k"}, {staggered ? "S(k), staggered" : "S(k)", .logarithmic = true}},
            read_function, KOSHI_ISING_STRUCTURE_FACTOR));
    }
    return plot_histories(&from);
}
