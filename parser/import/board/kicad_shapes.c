#include "parser/import/board/kicad_shapes.h"

#include "common/numbers.h"

#include <stdlib.h>
#include <string.h>

#define FAULT(pen, node, ...)                                                                                          \
    do {                                                                                                               \
        koshi_kicad_visit(pen, node);                                                                                  \
        if ((pen)->status == KOSHI_OK)                                                                                 \
            (pen)->status = koshi_refuse((pen)->arena->diag, (pen)->where, __VA_ARGS__);                               \
    } while (0)

void koshi_kicad_visit(koshi_pen *pen, const koshi_sexpr *node) {
    if (!node)
        return;
    pen->where.line = node->line;
    pen->where.column = (int)node->column;
}

double koshi_kicad_number(koshi_pen *pen, const koshi_sexpr *list, int index) {
    const char *word = koshi_word_at(list, index);
    char *end;
    const double value = strtod(word, &end);
    if (!*end && fabs(value) < 1e9)
        return value;
    if (list && strcmp(word, "unlocked") != 0)
        FAULT(pen, list, "'%.40s' needs a number here, not '%.40s'; save the board again", list->text, word);
    return 0;
}

static koshi_xy pair_of(koshi_pen *pen, const koshi_sexpr *list) {
    if (list && !*koshi_word_at(list, 1))
        FAULT(pen, list, "'%.40s' needs two numbers; save the board again", list->text);
    return (koshi_xy){koshi_kicad_number(pen, list, 0), koshi_kicad_number(pen, list, 1)};
}

koshi_xy koshi_kicad_point(koshi_pen *pen, const koshi_sexpr *parent, const char *name) {
    const koshi_sexpr *list = koshi_child(parent, name);
    if (!list)
        FAULT(pen, parent, "this '%.40s' has no '%s'; save the board again", parent->text, name);
    return pair_of(pen, list);
}

/* Up to version 5, an arc is its centre, one end and an angle. */
static void trace_arc(koshi_pen *pen, const koshi_sexpr *arc) {
    const koshi_xy start = koshi_kicad_point(pen, arc, "start"), end = koshi_kicad_point(pen, arc, "end");
    const koshi_sexpr *angle = koshi_child(arc, "angle");
    koshi_pen_to(pen, angle ? end : start);
    if (angle)
        koshi_pen_arc(pen, start, koshi_kicad_number(pen, angle, 0) * KOSHI_DEGREE);
    else
        koshi_pen_arc_through(pen, koshi_kicad_point(pen, arc, "mid"), end);
}

void koshi_kicad_trace(koshi_pen *pen, const koshi_sexpr *parent) {
    const koshi_sexpr *points = koshi_child(parent, "pts");
    for (const koshi_sexpr *p = points ? points->first : NULL; p; p = p->next)
        if (koshi_is_list_of(p, "arc"))
            trace_arc(pen, p);
        else if (koshi_is_list_of(p, "xy"))
            koshi_pen_to(pen, pair_of(pen, p));
        else
            FAULT(pen, p, "a polygon holds 'xy' and 'arc', not '%.40s'; save the board again", p->text);
}

/* A cubic Bezier curve. */
static void trace_curve(koshi_pen *pen, const koshi_sexpr *curve) {
    const koshi_sexpr *points = koshi_child(curve, "pts"), *p = points ? points->first : NULL;
    koshi_xy c[4] = {{0}};
    double length = 0;
    for (int n = 0; n < 4; n++, p = p->next) {
        if (!p) {
            FAULT(pen, curve, "a curve needs four points; save the board again");
            return;
        }
        c[n] = pair_of(pen, p);
        length += n ? hypot(c[n].x - c[n - 1].x, c[n].y - c[n - 1].y) : 0;
    }
    const int count = (int)fmin(1000, 4 + sqrt(length / KOSHI_CHORD_ERROR));
    for (int n = 0; n <= count; n++) {
        const double t = (double)n / count, u = 1 - t, w[4] = {u * u * u, 3 * u * u * t, 3 * u * t * t, t * t * t};
        koshi_pen_to(pen, (koshi_xy){w[0] * c[0].x + w[1] * c[1].x + w[2] * c[2].x + w[3] * c[3].x,
                                     w[0] * c[0].y + w[1] * c[1].y + w[2] * c[2].y + w[3] * c[3].y});
    }
}

static bool is(const char *word, const char *other) {
    return strcmp(word, other) == 0;
}

static bool is_filled(koshi_pen *pen, const koshi_sexpr *node, bool by_default) {
    const char *fill = koshi_word_at(koshi_child(node, "fill"), 0);
    if (strstr(fill, "hatch"))
        FAULT(pen, node, "hatched shapes are not read; fill this one, or export Gerber files");
    return *fill ? is(fill, "solid") || is(fill, "yes") : by_default;
}

bool koshi_draw_kicad_graphic(koshi_pen *pen, const koshi_sexpr *node, double outline_width) {
    const bool has_prefix = strncmp(node->text, "gr_", 3) == 0 || strncmp(node->text, "fp_", 3) == 0;
    const char *kind = node->text + (has_prefix ? 3 : 0);
    const koshi_sexpr *stroke = koshi_child(node, "stroke");
    const double width = koshi_kicad_number(pen, koshi_child(stroke ? stroke : node, "width"), 0);
    bool fills = false;
    if (is(kind, "line") || is(kind, "segment")) {
        koshi_pen_to(pen, koshi_kicad_point(pen, node, "start"));
        koshi_pen_to(pen, koshi_kicad_point(pen, node, "end"));
    } else if (is(kind, "arc")) {
        trace_arc(pen, node);
    } else if (is(kind, "curve")) {
        trace_curve(pen, node);
    } else if (is(kind, "rect")) {
        const koshi_xy p = koshi_kicad_point(pen, node, "start"), q = koshi_kicad_point(pen, node, "end");
        koshi_pen_rectangle(pen, (koshi_xy){(p.x + q.x) / 2, (p.y + q.y) / 2}, (koshi_xy){q.x - p.x, q.y - p.y},
                            koshi_kicad_number(pen, koshi_child(node, "radius"), 0));
        fills = is_filled(pen, node, width == 0);
    } else if (is(kind, "circle")) {
        const koshi_xy c = koshi_kicad_point(pen, node, koshi_child(node, "start") ? "start" : "center");
        const koshi_xy p = koshi_kicad_point(pen, node, "end");
        koshi_pen_circle(pen, c, 2 * hypot(p.x - c.x, p.y - c.y));
        fills = is_filled(pen, node, width == 0);
    } else if (is(kind, "poly")) {
        koshi_kicad_trace(pen, node);
        if (pen->path.count)
            koshi_pen_to(pen, pen->path.items[0]);
        fills = is_filled(pen, node, true);
    } else {
        return false;
    }
    koshi_pen_mark(pen, fills && outline_width == 0, outline_width > 0 ? outline_width : width);
    return true;
}

static void trace_chamfered(koshi_pen *pen, const koshi_sexpr *corners, koshi_xy half, double radius, double cut) {
    static const char *const names[] = {"bottom_right", "bottom_left", "top_left", "top_right"};
    for (int n = 0; n < 4; n++) {
        const bool is_cut = koshi_has_flag(corners, names[n]);
        const double r = is_cut ? cut : radius;
        const koshi_xy s = {n % 3 ? -1 : 1, n < 2 ? 1 : -1}, c = {s.x * (half.x - r), s.y * (half.y - r)};
        const koshi_xy ends[2] = {{c.x + s.x * r, c.y}, {c.x, c.y + s.y * r}};
        koshi_pen_to(pen, ends[n % 2]);
        if (is_cut)
            koshi_pen_to(pen, ends[1 - n % 2]);
        else if (r > 0)
            koshi_pen_arc(pen, c, KOSHI_PI / 2);
    }
}

static const koshi_sexpr *property(const koshi_sexpr *pad, const koshi_sexpr *own, const char *name) {
    return koshi_child(koshi_child(own, "shape") || koshi_child(own, name) ? own : pad, name);
}

void koshi_draw_kicad_pad(koshi_pen *pen, const koshi_sexpr *pad, const koshi_sexpr *own, double margin) {
    const char *shape = koshi_child(own, "shape") ? koshi_word_at(koshi_child(own, "shape"), 0) : koshi_word_at(pad, 2);
    const koshi_xy given = koshi_kicad_point(pen, koshi_child(own, "size") ? own : pad, "size");
    const koshi_xy size = {fmax(0, given.x + 2 * margin), fmax(0, given.y + 2 * margin)};
    const koshi_xy half = {size.x / 2, size.y / 2}, centre = {0, 0};
    const double least = fmin(size.x, size.y);
    const koshi_sexpr *primitives = is(shape, "custom") ? property(pad, own, "primitives") : NULL;
    if (is(shape, "custom"))
        shape = is(koshi_word_at(koshi_child(property(pad, own, "options"), "anchor"), 0), "rect") ? "rect" : "circle";
    if (is(shape, "circle")) {
        koshi_pen_circle(pen, centre, size.x);
    } else if (is(shape, "oval")) {
        koshi_pen_rectangle(pen, centre, size, least / 2);
    } else if (is(shape, "rect") || is(shape, "roundrect")) {
        const double ratio = is(shape, "rect") ? 0 : koshi_kicad_number(pen, property(pad, own, "roundrect_rratio"), 0);
        const double cut = koshi_kicad_number(pen, property(pad, own, "chamfer_ratio"), 0);
        trace_chamfered(pen, property(pad, own, "chamfer"), half, least * fmin(ratio, 0.5), least * fmin(cut, 0.5));
    } else if (is(shape, "trapezoid")) {
        const koshi_xy delta = pair_of(pen, property(pad, own, "rect_delta"));
        for (int n = 0; n < 4; n++) {
            const koshi_xy s = {n % 3 ? -1 : 1, n < 2 ? 1 : -1};
            koshi_pen_to(pen, (koshi_xy){s.x * (half.x + s.y * delta.y / 2), s.y * (half.y - s.x * delta.x / 2)});
        }
    } else {
        FAULT(pen, pad, "pads of shape '%.40s' are not read; export Gerber files", shape);
    }
    koshi_pen_mark(pen, true, 0);
    for (const koshi_sexpr *p = primitives ? primitives->first : NULL; p; p = p->next)
        if (!is(p->text, "gr_bbox") && !is(p->text, "gr_vector") && !koshi_draw_kicad_graphic(pen, p, 0))
            FAULT(pen, p, "'%.40s' in a pad is not read; export Gerber files", p->text);
}
