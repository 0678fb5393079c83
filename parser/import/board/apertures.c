#include "parser/import/board/apertures.h"

#include "common/numbers.h"

#include <string.h>

enum { MOST_VARIABLES = 1000, DEEPEST = 64, MOST_RINGS = 100 };
enum {
    CIRCLE = 1,
    OLD_LINE = 2,
    OUTLINE = 4,
    POLYGON = 5,
    MOIRE = 6,
    THERMAL = 7,
    LINE = 20,
    CENTRED = 21,
    CORNERED = 22
};

typedef struct {
    koshi_pen *pen;
    double unit;
    const char *at;
    bool is_malformed;
    double variables[MOST_VARIABLES + 1];
    KOSHI_LIST(double) values; /* of the primitive in hand */
} drafter;

double koshi_read_plain_number(const char **at) {
    const char *c = *at + (**at == '-' || **at == '+');
    double digits = 0, scale = 1;
    bool has_point = false, has_digit = false;
    for (; (*c >= '0' && *c <= '9') || (*c == '.' && !has_point); c++) {
        scale *= has_point ? 10 : 1;
        has_point = has_point || *c == '.';
        has_digit = has_digit || *c != '.';
        digits = *c == '.' ? digits : 10 * digits + (*c - '0');
    }
    const double value = (**at == '-' ? -digits : digits) / scale;
    *at = has_digit ? c : *at;
    return value;
}

static double plain_number(drafter *d) {
    const char *start = d->at;
    const double value = koshi_read_plain_number(&d->at);
    d->is_malformed = d->is_malformed || d->at == start;
    return value;
}

static double *variable(drafter *d) {
    d->at++;
    const double number = plain_number(d);
    d->is_malformed = d->is_malformed || !(number >= 1 && number <= MOST_VARIABLES);
    return &d->variables[d->is_malformed ? 0 : (int)number];
}

static double sum(drafter *d, int depth);

static double factor(drafter *d, int depth) {
    if ((d->is_malformed = d->is_malformed || depth > DEEPEST))
        return 0;
    if (*d->at == '-' || *d->at == '+') {
        const int sign = *d->at++ == '-' ? -1 : 1;
        return sign * factor(d, depth + 1);
    }
    if (*d->at != '(')
        return *d->at == '$' ? *variable(d) : plain_number(d);
    d->at++;
    const double value = sum(d, depth + 1);
    d->is_malformed = d->is_malformed || *d->at != ')';
    d->at += *d->at == ')';
    return value;
}

static double product(drafter *d, int depth) {
    double value = factor(d, depth);
    while (*d->at == 'x' || *d->at == 'X' || *d->at == '/') {
        const bool divides = *d->at++ == '/';
        const double next = factor(d, depth);
        value = divides ? value / next : value * next;
    }
    return value;
}

static double sum(drafter *d, int depth) {
    double value = product(d, depth);
    while ((*d->at == '+' || *d->at == '-') && !d->is_malformed)
        value += product(d, depth);
    return value;
}

/* What is left out counts as 0. */
static double value_of(const drafter *d, int index) {
    return index < d->values.count ? d->values.items[index] : 0;
}

static double length_of(const drafter *d, int index) {
    return value_of(d, index) * d->unit;
}

static koshi_xy pair_of(const drafter *d, int index) {
    return (koshi_xy){length_of(d, index), length_of(d, index + 1)};
}

static void trace_regular(drafter *d, koshi_xy centre, double diameter, double corners) {
    d->is_malformed = d->is_malformed || !(corners >= 3 && corners <= 360);
    for (int n = 0; !d->is_malformed && n < (int)corners; n++) {
        const double angle = 2 * KOSHI_PI * n / (int)corners;
        koshi_pen_to(d->pen, (koshi_xy){centre.x + diameter / 2 * cos(angle), centre.y + diameter / 2 * sin(angle)});
    }
}

static void draw_thermal(drafter *d) {
    const koshi_placement frame = koshi_frame_within(&KOSHI_IN_PLACE, (koshi_xy){0, 0}, value_of(d, 6));
    const double outer = length_of(d, 3) / 2, inner = length_of(d, 4) / 2, gap = length_of(d, 5) / 2;
    for (int quarter = 0; quarter < 4 && outer > gap * sqrt(2); quarter++) {
        d->pen->placement = koshi_frame_within(&frame, pair_of(d, 1), 90.0 * quarter);
        koshi_pen_to(d->pen, (koshi_xy){sqrt(outer * outer - gap * gap), gap});
        koshi_pen_arc(d->pen, (koshi_xy){0, 0}, KOSHI_PI / 2 - 2 * asin(gap / outer));
        koshi_pen_to(d->pen, (koshi_xy){gap, fmax(gap, sqrt(fmax(0, inner * inner - gap * gap)))});
        if (inner > gap * sqrt(2))
            koshi_pen_arc(d->pen, (koshi_xy){0, 0}, 2 * asin(gap / inner) - KOSHI_PI / 2);
        koshi_pen_mark(d->pen, true, 0);
    }
}

static void draw_moire(drafter *d) {
    const double width = length_of(d, 4), pitch = width + length_of(d, 5);
    d->pen->placement = koshi_frame_within(&KOSHI_IN_PLACE, (koshi_xy){0, 0}, value_of(d, 9));
    for (int ring = 0; ring < fmin(MOST_RINGS, value_of(d, 6)) && length_of(d, 3) > 2 * ring * pitch; ring++) {
        const double outer = length_of(d, 3) - 2 * ring * pitch;
        const bool is_disc = outer <= 2 * width;
        koshi_pen_circle(d->pen, pair_of(d, 1), is_disc ? outer : outer - width);
        koshi_pen_mark(d->pen, is_disc, is_disc ? 0 : width);
    }
    for (int bar = 0; bar < 2; bar++) {
        koshi_pen_rectangle(d->pen, pair_of(d, 1), (koshi_xy){length_of(d, 7 + bar), length_of(d, 8 - bar)}, 0);
        koshi_pen_mark(d->pen, true, 0);
    }
}

static void trace_line(drafter *d) {
    const koshi_xy ends[2] = {pair_of(d, 3), pair_of(d, 5)}, run = {ends[1].x - ends[0].x, ends[1].y - ends[0].y};
    const double length = hypot(run.x, run.y);
    for (int n = 0; n < 4 && length > 0; n++) {
        const double side = (n % 3 ? 0.5 : -0.5) * length_of(d, 2) / length;
        koshi_pen_to(d->pen, (koshi_xy){ends[n / 2].x - side * run.y, ends[n / 2].y + side * run.x});
    }
}

static void draw_primitive(drafter *d) {
    const int code = (int)fmax(-1, fmin(value_of(d, 0), 100));
    const koshi_xy size = pair_of(d, 2), place = pair_of(d, 4);
    int rotation = 6;
    d->pen->clears = code != MOIRE && code != THERMAL && value_of(d, 1) == 0;
    if (code == CIRCLE) {
        koshi_pen_circle(d->pen, pair_of(d, 3), length_of(d, 2));
        rotation = 5;
    } else if (code == LINE || code == OLD_LINE) {
        trace_line(d);
        rotation = 7;
    } else if (code == CENTRED || code == CORNERED) {
        const double shift = code == CORNERED ? 0.5 : 0;
        koshi_pen_rectangle(d->pen, (koshi_xy){place.x + shift * size.x, place.y + shift * size.y}, size, 0);
    } else if (code == OUTLINE && 3 + 2 * value_of(d, 2) <= d->values.count) {
        for (rotation = 3; rotation < 5 + 2 * value_of(d, 2) && rotation + 1 < d->values.count; rotation += 2)
            koshi_pen_to(d->pen, pair_of(d, rotation));
    } else if (code == POLYGON) {
        trace_regular(d, pair_of(d, 3), length_of(d, 5), value_of(d, 2));
    } else if (code == THERMAL || code == MOIRE) {
        (code == THERMAL ? draw_thermal : draw_moire)(d);
    } else {
        d->is_malformed = true;
    }
    d->pen->placement = koshi_frame_within(&KOSHI_IN_PLACE, (koshi_xy){0, 0}, value_of(d, rotation));
    koshi_pen_mark(d->pen, true, 0);
}

static koshi_status run_macro(drafter *d, const koshi_macro *macro) {
    for (int n = 0; n < koshi_min(d->values.count, MOST_VARIABLES); n++)
        d->variables[n + 1] = d->values.items[n];
    for (const char *statement = macro->body; *statement; statement = strchr(statement, '*') + 1) {
        if (*statement == '0' || *statement == '*')
            continue;
        d->at = statement;
        d->values.count = 0;
        double *target = *d->at == '$' ? variable(d) : NULL;
        d->at += target && *d->at == '=';
        do
            KOSHI_APPEND(d->pen->arena, d->values.items, d->values.count, sum(d, 0));
        while (*d->at == ',' && *++d->at != '*');
        if (target)
            *target = d->values.items[0];
        else if (!d->is_malformed)
            draw_primitive(d);
        if (d->is_malformed || *d->at != '*')
            return koshi_refuse(
                d->pen->arena->diag, d->pen->where,
                "the macro %.40s holds '%.*s', which is no primitive or equation; export the file again", macro->name,
                koshi_min(60, (int)strcspn(statement, "*")), statement);
    }
    return KOSHI_OK;
}

static void draw_standard(drafter *d, char kind, koshi_aperture *out) {
    const koshi_xy centre = {0, 0}, size = {length_of(d, 0), length_of(d, d->values.count > 1)};
    const int hole = kind == 'C' ? 1 : kind == 'P' ? 3 : 2;
    d->is_malformed = d->is_malformed || d->values.count == 0 || size.x < 0;
    if (kind == 'C') {
        koshi_pen_circle(d->pen, centre, out->diameter = size.x);
    } else if (kind == 'P') {
        trace_regular(d, centre, size.x, value_of(d, 1));
        d->pen->placement = koshi_frame_within(&KOSHI_IN_PLACE, centre, value_of(d, 2));
    } else {
        koshi_pen_rectangle(d->pen, centre, size, kind == 'O' ? INFINITY : 0);
    }
    koshi_pen_mark(d->pen, true, 0);
    d->pen->placement = KOSHI_IN_PLACE;
    d->pen->clears = true;
    if (value_of(d, hole + 1) > 0)
        koshi_pen_rectangle(d->pen, centre, pair_of(d, hole), 0);
    else if (value_of(d, hole) > 0)
        koshi_pen_circle(d->pen, centre, length_of(d, hole));
    koshi_pen_mark(d->pen, true, 0);
}

static koshi_status draft(drafter *d, const koshi_macros *macros, const char *definition, koshi_aperture *out) {
    const size_t length = strcspn(definition, ",");
    for (d->at = definition + length; *d->at && d->at[1] && !d->is_malformed;) {
        d->is_malformed = !strchr(",Xx", *d->at++);
        KOSHI_APPEND(d->pen->arena, d->values.items, d->values.count, plain_number(d));
    }
    for (int n = macros->count - 1; n >= 0 && !d->is_malformed; n--)
        if (strncmp(macros->items[n].name, definition, length) == 0 && !macros->items[n].name[length])
            return run_macro(d, &macros->items[n]);
    if (length == 1 && strchr("CROP", *definition))
        draw_standard(d, *definition, out);
    else if (!d->is_malformed)
        return koshi_refuse(d->pen->arena->diag, d->pen->where, "the macro %.*s is not defined; export the file again",
                            koshi_min(40, (int)length), definition);
    return d->is_malformed
               ? koshi_refuse(d->pen->arena->diag, d->pen->where,
                              "'%.60s' does not give an aperture's sizes; export the file again", definition)
               : KOSHI_OK;
}

koshi_status koshi_make_aperture(koshi_pen *pen, const koshi_macros *macros, const char *definition, double unit,
                                 koshi_aperture *out) {
    koshi_pen own = {pen->arena, KOSHI_IN_PLACE, &out->marks, .where = pen->where, .corners_drawn = pen->corners_drawn};
    drafter d = {&own, unit};
    *out = (koshi_aperture){.diameter = -1};
    KOSHI_TRY(draft(&d, macros, definition, out));
    KOSHI_TRY(own.status);
    pen->corners_drawn = own.corners_drawn;
    bool has_openings = false;
    for (int n = 0; n < out->marks.count; n++)
        has_openings = has_openings || out->marks.items[n].clears;
    if (!has_openings)
        return KOSHI_OK;
    /* What an aperture clears is see-through, and rubs nothing out. */
    koshi_polygons region;
    KOSHI_TRY(koshi_flatten_drawing(pen->arena, pen->where, &out->marks, &region));
    out->marks.count = 0;
    for (int n = 0; n < region.count; n++)
        KOSHI_APPEND(pen->arena, out->marks.items, out->marks.count, (koshi_imprint){region.items[n]});
    return KOSHI_OK;
}
