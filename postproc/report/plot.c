#include "postproc/report/plot.h"

#include "common/numbers.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

enum { USUAL_WIDTH = 900, USUAL_HEIGHT = 560 };

/* It starts with Okabe and Ito's palette, which colour-blind readers can tell apart. */
const char *koshi_series_colour(const koshi_series *series) {
    static const char *const palette[] = {"0072B2", "D55E00", "009E73", "CC79A7", "E69F00", "56B4E9",
                                          "7A5195", "666666", "8C2D04", "99BB22", "E7298A", "002E63",
                                          "44D7C0", "FF9E80", "1B5E20", "B39DDB"};
    return series->colour < 0 ? "222222" : palette[(size_t)series->colour % KOSHI_COUNT(palette)];
}

/* Within single quotes gnuplot substitutes nothing. It finds their end by counting, so a quote becomes an apostrophe.
 * In a page, the characters of markup become their look-alikes too. */
static void quote(koshi_text *script, const char *text, bool in_page) {
    enum { LONGEST = 110 };
    koshi_append(script, "'");
    for (int characters = 0; text && *text && characters < LONGEST; characters++) {
        const int length = koshi_utf8_length(text);
        if (length == 0 || (unsigned char)*text < ' ')
            koshi_append(script, " ");
        else if (*text == '\'')
            koshi_append(script, "\u2019");
        else if (in_page && strchr("<>&", *text))
            koshi_append(script, "%s", *text == '<' ? "\u2039" : *text == '>' ? "\u203a" : "\uff06");
        else
            koshi_append_bytes(script, text, (size_t)length);
        text += length ? length : 1;
    }
    koshi_append(script, text && *text ? "\u2026'" : "'");
}

static void set_labels(koshi_text *script, const koshi_plot *plot, bool in_page) {
    const char *const commands[] = {"title font 'sans,14'", "xlabel", "ylabel"}, *const texts[] = {plot->title,
                                                                                                   plot->x.label,
                                                                                                   plot->y.label};
    for (int n = 0; n < 3; n++) {
        koshi_append(script, "set %s ", commands[n]);
        quote(script, texts[n], in_page);
        koshi_append(script, "\n");
    }
}

/* The axis's own ends, or else those of the data. */
static void find_range(const koshi_plot *plot, bool along_y, double range[2]) {
    const koshi_plot_axis *axis = along_y ? &plot->y : &plot->x;
    range[0] = axis->min == axis->max ? INFINITY : fmin(axis->min, axis->max);
    range[1] = axis->min == axis->max ? -INFINITY : fmax(axis->min, axis->max);
    for (const koshi_series *s = plot->series; axis->min == axis->max && s && s < plot->series + plot->series_count;
         s++)
        for (size_t p = 0; p < s->count; p++)
            if (isfinite(s->x[p]) && isfinite(s->y[p])) {
                range[0] = fmin(range[0], (along_y ? s->y : s->x)[p]);
                range[1] = fmax(range[1], (along_y ? s->y : s->x)[p]);
            }
}

/* gnuplot chooses its ticks without regard to their labels, which at large values then print over one another. Gives a
 * wider step where they would, and otherwise 0. */
static double uncrowded_step(const double range[2], int digits, int width) {
    enum { MARGINS = 130, CHARACTER = 11, GAP = 18 }; /* pixels */
    static const double multiples[] = {1, 2, 5, 10, 20, 50};
    const double span = range[1] - range[0], decade = pow(10, floor(log10(span)) - 1);
    bool is_crowded = false;
    for (size_t m = 0; m < KOSHI_COUNT(multiples); m++) {
        const double step = multiples[m] * decade, ticks = span / step + 1;
        int longest = 0;
        for (int n = 0; n <= ticks && ticks <= 12; n++)
            longest = koshi_max(longest, snprintf(NULL, 0, "%.*g", digits, (floor(range[0] / step) + n) * step));
        if (ticks <= 12 && ticks * (longest * CHARACTER + GAP) <= width - MARGINS)
            return is_crowded ? step : 0;
        is_crowded = ticks <= 12;
    }
    return span;
}

static void set_axis(koshi_text *script, char name, const koshi_plot *plot) {
    const koshi_plot_axis *axis = name == 'y' ? &plot->y : &plot->x;
    double range[2];
    find_range(plot, name == 'y', range);
    const double span = range[1] - range[0], size = fmax(fabs(range[0]), fabs(range[1]));
    const bool is_plain = !axis->logarithmic && isfinite(span) && span > 1e-11 * size && span > 1e-300;
    const int digits = is_plain ? koshi_max(6, (int)ceil(log10(size / span)) + 2) : 6; /* that tell the ticks apart */
    koshi_append(script, "set format %c '%%.%dg'\n", name, digits);
    if (axis->logarithmic)
        koshi_append(script, "set logscale %c\n", name);
    if (axis->min != axis->max)
        koshi_append(script, "set %crange [%.14g:%.14g]\n", name, axis->min, axis->max);
    if (axis->min != axis->max && axis->divisions > 0 && !axis->logarithmic) {
        koshi_append(script, "set %ctics %.14g, %.14g\n", name, axis->min, (axis->max - axis->min) / axis->divisions);
        return;
    }
    const double step =
        name == 'x' && is_plain ? uncrowded_step(range, digits, plot->width ? plot->width : USUAL_WIDTH) : 0;
    if (step > 0)
        koshi_append(script, "set xtics %.14g\n", step);
}

static void write_data(koshi_text *script, int number, const koshi_series *series) {
    koshi_append(script, "$series%d << END\n", number);
    for (size_t p = 0; p < series->count; p++) {
        const double error = series->error && isfinite(series->error[p]) ? series->error[p] : 0;
        if (isfinite(series->x[p]) && isfinite(series->y[p]))
            koshi_append(script, "%.13g %.13g %.6g\n", series->x[p], series->y[p], error);
        else
            koshi_append(script, "\n");
    }
    koshi_append(script, "END\n");
}

static bool is_curve(const koshi_series *series) {
    return (series->style == KOSHI_LINE || series->style == KOSHI_DASHES || series->style == KOSHI_LINE_WITH_MARKERS) &&
           series->count > 1;
}

/* Whether a later curve lies on much of the length of another. `spans` are those of the two axes. */
static bool covers(const koshi_series *upper, const koshi_series *lower, const double spans[2]) {
    const double line_width = 0.006; /* as a share of the plot */
    if (!is_curve(upper) || !is_curve(lower) || upper->count != lower->count ||
        (upper->style == KOSHI_DASHES && lower->style != KOSHI_DASHES))
        return false;
    double length = 0, covered = 0;
    for (size_t p = 1; p < lower->count; p++) {
        const double piece =
            hypot((lower->x[p] - lower->x[p - 1]) / spans[0], (lower->y[p] - lower->y[p - 1]) / spans[1]);
        const double apart = hypot((upper->x[p] - lower->x[p]) / spans[0], (upper->y[p] - lower->y[p]) / spans[1]);
        length += isfinite(piece) ? piece : 0;
        covered += isfinite(piece) && apart < line_width ? piece : 0;
    }
    return covered > 0.3 * length;
}

/* A curve that others lie on is drawn wider than they are, so that it shows on both sides of them. */
static double line_width(const koshi_plot *plot, int number, const double spans[2]) {
    enum { MOST_LAYERS = 4 };
    int layers = 0;
    for (int later = number + 1; later < plot->series_count && layers < MOST_LAYERS; later++)
        layers += covers(&plot->series[later], &plot->series[number], spans);
    return 2.2 + 3.2 * layers;
}

static void write_element(koshi_text *script, int number, const koshi_series *series, double width) {
    const bool markers = series->style == KOSHI_MARKERS || series->count == 1;
    const char *style =
        series->style == KOSHI_BAND    ? "1:($2-$3):($2+$3) with filledcurves fs transparent solid 0.25 noborder"
        : series->style == KOSHI_DOTS  ? "1:2 with points pt 7 ps 0.3"
        : series->style == KOSHI_RINGS ? "1:2 with points pt 6 ps 2"
        : markers ? (series->error ? "1:2:3 with yerrorbars pt 7 ps 0.8" : "1:2 with points pt 7 ps 1.1")
        : series->style == KOSHI_DASHES ? "1:2 with lines dt (5,3)"
        : series->style == KOSHI_LINE   ? "1:2 with lines"
        : series->error                 ? "1:2:3 with yerrorlines lw 1.5 pt 7 ps 0.8"
                                        : "1:2 with linespoints pt 7 ps 0.8";
    koshi_append(script, "$series%d using %s lc rgb '#%s'", number, style, koshi_series_colour(series));
    if (is_curve(series) && !(series->error && series->style == KOSHI_LINE_WITH_MARKERS))
        koshi_append(script, " lw %g", width);
}

static void write_plot(koshi_text *script, const koshi_plot *plot, bool with_key) {
    double x[2], y[2];
    find_range(plot, false, x);
    find_range(plot, true, y);
    const double spans[2] = {x[1] - x[0], fmax(y[1] - y[0], 1e-300)};
    koshi_append(script, "plot %s", plot->background ? plot->background : "");
    for (int s = 0; s < plot->series_count; s++) {
        koshi_append(script, "%s", s || plot->background ? ", " : "");
        write_element(script, s, &plot->series[s], line_width(plot, s, spans));
        koshi_append(script, " title ");
        quote(script, with_key ? plot->series[s].label : NULL, false);
    }
    koshi_append(script, "\nunset output\n");
}

void koshi_plot_commands(koshi_text *script, const koshi_plot *plot, const char *output) {
    koshi_append(script,
                 "reset\nset encoding utf8\n"
                 "set terminal pngcairo noenhanced size %d,%d font 'sans,12' background '#ffffff'\n"
                 "set output '%s'\nset border lc rgb '#555555'\nset grid back lt 1 lc rgb '#e4e4e4'\n"
                 "set tics nomirror out scale 0.6 textcolor rgb '#222222'\n"
                 "set key below Left reverse samplen 2.5 width 1 height 1\n",
                 plot->width ? plot->width : USUAL_WIDTH, plot->height ? plot->height : USUAL_HEIGHT, output);
    set_labels(script, plot, false);
    set_axis(script, 'x', plot);
    set_axis(script, 'y', plot);
    for (int s = 0; s < plot->series_count; s++)
        write_data(script, s, &plot->series[s]);
    koshi_append(script, "%s\n", plot->setup ? plot->setup : "");
    write_plot(script, plot, true);
}

void koshi_svg_commands(koshi_text *script, const koshi_plot *plot, const char *output) {
    koshi_append(script,
                 "set terminal svg noenhanced size %d,%d dynamic font 'sans,12' fontscale 1.3 background '#ffffff'\n"
                 "set output '%s'\nunset key\n",
                 plot->width ? plot->width : USUAL_WIDTH, plot->height ? plot->height : USUAL_HEIGHT, output);
    set_labels(script, plot, true);
    write_plot(script, plot, false);
    koshi_append(
        script,
        "across = 1.0 * GPVAL_TERM_SCALE / GPVAL_TERM_XSIZE\nup = 1.0 * GPVAL_TERM_SCALE / GPVAL_TERM_YSIZE\n"
        "set print '%s' append\nprint GPVAL_X_MIN, GPVAL_X_MAX, GPVAL_Y_MIN, GPVAL_Y_MAX, GPVAL_TERM_XMIN * across, "
        "GPVAL_TERM_XMAX * across, GPVAL_TERM_YMIN * up, GPVAL_TERM_YMAX * up\nunset print\n",
        output);
}
