#include "postproc/fdtd/chart.h"

#include <stdarg.h>
#include <string.h>

koshi_axis_unit koshi_unit_for(const char *quantity, const char *symbol, double largest) {
    const koshi_label sample = koshi_with_prefix(largest, symbol);
    koshi_axis_unit unit = {largest > 0 ? pow(1000, fmax(-6, fmin(5, floor(log10(largest * 1.00005) / 3)))) : 1};
    snprintf(unit.label, sizeof unit.label, "%s (%s)", quantity, strchr(sample.text, ' ') + 1);
    return unit;
}

void koshi_scale_ends(const koshi_output *output, double peak, double decibels, double range[2]) {
    const double *given = output->range;
    range[0] = given[0] != given[1] ? fmin(given[0], given[1]) : output->decibels ? peak - decibels : 0;
    range[1] = given[0] != given[1] ? fmax(given[0], given[1]) : peak;
}

koshi_label koshi_node_label(const koshi_mesh *mesh, int axis, int node) {
    const double position = mesh->axes[axis].nodes[node];
    koshi_label label;
    snprintf(label.text, sizeof label.text, "%s = %.30s", koshi_axis_names[axis],
             fabs(position) < koshi_mesh_slack(mesh) ? "0" : koshi_with_prefix(position, "m").text);
    return label;
}

koshi_label koshi_drive_caption(const koshi_answers *answers, int run) {
    koshi_label label = {""};
    if (run == KOSHI_WEIGHTED_RUN)
        snprintf(label.text, sizeof label.text, "The ports driven with their weights.");
    else if (answers->recording->run_count > 1)
        snprintf(label.text, sizeof label.text, "Port %d driven.", koshi_excited_port(answers, run));
    return label;
}

double *koshi_add_series(koshi_chart *chart, size_t count, koshi_series_style style, int colour, const char *format,
                         ...) {
    const int number = chart->plot.series_count;
    chart->left_out += number == KOSHI_MOST_SERIES;
    if (number == KOSHI_MOST_SERIES || !chart->report->with_plots)
        return NULL;
    size_t columns = 2;
    for (int r = 0; r < KOSHI_MOST_READINGS; r++)
        columns += chart->plot.readings[r] != NULL;
    double *values = koshi_allocate(chart->report->folder->arena, columns * count, sizeof *values);
    if (!values) {
        chart->report->status = KOSHI_ENOMEM;
        return NULL;
    }
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(chart->labels[number], sizeof chart->labels[number], format, arguments);
    va_end(arguments);
    chart->series[number] =
        (koshi_series){chart->labels[number], values, values + count, NULL, count, style, colour, values + 2 * count};
    chart->plot.series_count++;
    return values;
}

void koshi_finish_chart(koshi_chart *chart, const char *name, const char *caption) {
    char longer[256];
    if (chart->left_out) {
        snprintf(longer, sizeof longer, "%s%sOnly the first %d of %d curves are drawn; the result files have them all.",
                 caption ? caption : "", caption ? " " : "", KOSHI_MOST_SERIES, KOSHI_MOST_SERIES + chart->left_out);
        caption = longer;
    }
    chart->plot.series = chart->series;
    if (chart->plot.series_count)
        koshi_report_plot(chart->report, name, &chart->plot, caption && caption[0] ? caption : NULL);
}

void koshi_scale_colour(koshi_palette palette, double share, uint8_t colour[3]) {
    enum { STOPS = 7 };
    /* Lightness rises steadily along the first two, so they read in grey and to colour-blind eyes. */
    static const uint8_t stops[3][STOPS][3] = {
        {{8, 8, 40}, {58, 22, 108}, {126, 36, 122}, {192, 60, 96}, {238, 112, 50}, {250, 182, 52}, {252, 250, 176}},
        {{0, 0, 0}, {42, 42, 42}, {85, 85, 85}, {128, 128, 128}, {170, 170, 170}, {212, 212, 212}, {255, 255, 255}},
        {{24, 64, 140},
         {64, 132, 196},
         {166, 202, 228},
         {247, 247, 247},
         {244, 182, 154},
         {214, 96, 72},
         {150, 20, 40}}};
    const double place = fmax(0, fmin(1, share)) * (STOPS - 1);
    const int below = koshi_min((int)place, STOPS - 2);
    for (int c = 0; c < 3; c++)
        colour[c] = (uint8_t)lround(stops[palette][below][c] +
                                    (place - below) * (stops[palette][below + 1][c] - stops[palette][below][c]));
}

void koshi_material_colour(int material, uint8_t colour[3]) {
    static const uint8_t fixed[2][3] = {{255, 255, 255}, {217, 140, 60}};
    static const uint8_t others[][3] = {{86, 180, 150}, {96, 160, 225},  {204, 121, 167},
                                        {190, 190, 80}, {140, 120, 210}, {150, 150, 150}};
    memcpy(colour, material < 2 ? fixed[material] : others[(size_t)(material - 2) % KOSHI_COUNT(others)], 3);
}
