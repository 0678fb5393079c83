#include "postproc/report/plot.h"

#include <math.h>

/* Okabe and Ito's palette, which colour-blind readers can tell apart. */
static const char *const palette[] = {"0072B2", "D55E00", "009E73", "CC79A7", "E69F00", "56B4E9", "7A5195", "666666"};

/* Within single quotes gnuplot substitutes nothing. It finds their end by counting, so a quote becomes an apostrophe.
 */
static void quote(koshi_text *script, const char *text) {
    enum { LONGEST = 110 };
    koshi_append(script, "'");
    for (int characters = 0; text && *text && characters < LONGEST; characters++) {
        const int length = koshi_utf8_length(text);
        if (length == 0 || (unsigned char)*text < ' ')
            koshi_append(script, " ");
        else if (*text == '\'')
            koshi_append(script, "\u2019");
        else
            koshi_append_bytes(script, text, (size_t)length);
        text += length ? length : 1;
    }
    koshi_append(script, text && *text ? "\u2026'" : "'");
}

static void set_axis(koshi_text *script, char name, const koshi_plot_axis *axis) {
    koshi_append(script, "set %clabel ", name);
    quote(script, axis->label);
    koshi_append(script, "\nset format %c '%%g'\n", name);
    if (axis->logarithmic)
        koshi_append(script, "set logscale %c\n", name);
    if (axis->min == axis->max)
        return;
    koshi_append(script, "set %crange [%.10g:%.10g]\n", name, axis->min, axis->max);
    if (axis->divisions > 0 && !axis->logarithmic)
        koshi_append(script, "set %ctics %.10g, %.10g\n", name, axis->min, (axis->max - axis->min) / axis->divisions);
}

static void write_data(koshi_text *script, int number, const koshi_series *series) {
    koshi_append(script, "$series%d << END\n", number);
    for (size_t p = 0; p < series->count; p++) {
        const double error = series->error && isfinite(series->error[p]) ? series->error[p] : 0;
        if (isfinite(series->x[p]) && isfinite(series->y[p]))
            koshi_append(script, "%.10g %.10g %.6g\n", series->x[p], series->y[p], error);
        else
            koshi_append(script, "\n");
    }
    koshi_append(script, "END\n");
}

static void write_element(koshi_text *script, int number, const koshi_series *series) {
    const bool markers = series->style == KOSHI_MARKERS || series->count == 1;
    const char *style =
        series->style == KOSHI_BAND   ? "1:($2-$3):($2+$3) with filledcurves fs transparent solid 0.25 noborder"
        : series->style == KOSHI_DOTS ? "1:2 with points pt 7 ps 0.3"
        : markers ? (series->error ? "1:2:3 with yerrorbars pt 7 ps 0.8" : "1:2 with points pt 7 ps 1.1")
        : series->style == KOSHI_DASHES ? "1:2 with lines lw 2.2 dt (5,3)"
        : series->style == KOSHI_LINE   ? "1:2 with lines lw 2.2"
        : series->error                 ? "1:2:3 with yerrorlines lw 1.5 pt 7 ps 0.8"
                                        : "1:2 with linespoints lw 2 pt 7 ps 0.8";
    koshi_append(script, "$series%d using %s lc rgb '#%s' title ", number, style,
                 series->colour < 0 ? "222222" : palette[(size_t)series->colour % KOSHI_COUNT(palette)]);
    quote(script, series->label);
}

void koshi_plot_commands(koshi_text *script, const koshi_plot *plot, const char *output) {
    koshi_append(script,
                 "reset\nset encoding utf8\n"
                 "set terminal pngcairo noenhanced size %d,%d font 'sans,12' background '#ffffff'\n"
                 "set output '%s'\nset border lc rgb '#555555'\nset grid back lt 1 lc rgb '#e4e4e4'\n"
                 "set tics nomirror out scale 0.6 textcolor rgb '#222222'\n"
                 "set key below Left reverse samplen 2.5 width 1 height 1\nset title font 'sans,14' ",
                 plot->width ? plot->width : 900, plot->height ? plot->height : 560, output);
    quote(script, plot->title);
    koshi_append(script, "\n");
    set_axis(script, 'x', &plot->x);
    set_axis(script, 'y', &plot->y);
    for (int s = 0; s < plot->series_count; s++)
        write_data(script, s, &plot->series[s]);
    koshi_append(script, "%s\nplot %s", plot->setup ? plot->setup : "", plot->background ? plot->background : "");
    for (int s = 0; s < plot->series_count; s++) {
        koshi_append(script, "%s", s || plot->background ? ", " : "");
        write_element(script, s, &plot->series[s]);
    }
    koshi_append(script, "\nunset output\n");
}
