#include "parser/import/pen.h"

#include "common/numbers.h"

#include <math.h>
#include <string.h>

koshi_xy koshi_place_point(const koshi_placement *placement, koshi_xy point) {
    return (koshi_xy){placement->origin.x + point.x * placement->x.x + point.y * placement->y.x,
                      placement->origin.y + point.x * placement->x.y + point.y * placement->y.y};
}

koshi_placement koshi_frame_within(const koshi_placement *outer, koshi_xy at, double degrees) {
    const koshi_placement turn = {outer->x, outer->y, {0, 0}};
    double c = cos(degrees * KOSHI_DEGREE), s = sin(degrees * KOSHI_DEGREE);
    if (fmod(degrees, 90) == 0)
        c = round(c), s = round(s);
    return (koshi_placement){koshi_place_point(&turn, (koshi_xy){c, s}), koshi_place_point(&turn, (koshi_xy){-s, c}),
                             koshi_place_point(outer, at)};
}

static koshi_status count_corners(koshi_pen *pen, int count) {
    if ((pen->corners_drawn += count) > KOSHI_MOST_DRAWN_CORNERS)
        return koshi_refuse(pen->arena->diag, pen->where, "the drawing has over %d corners; export a part of it",
                            KOSHI_MOST_DRAWN_CORNERS);
    return KOSHI_OK;
}

static koshi_status extend(koshi_pen *pen, koshi_xy point) {
    KOSHI_TRY(count_corners(pen, 1));
    KOSHI_APPEND(pen->arena, pen->path.items, pen->path.count, point);
    return KOSHI_OK;
}

void koshi_pen_to(koshi_pen *pen, koshi_xy point) {
    const koshi_xy *last = pen->path.count ? &pen->path.items[pen->path.count - 1] : NULL;
    if (pen->status == KOSHI_OK && !(last && last->x == point.x && last->y == point.y))
        pen->status = extend(pen, point);
}

void koshi_pen_arc(koshi_pen *pen, koshi_xy centre, double sweep) {
    if (pen->path.count == 0)
        return;
    const koshi_xy from = pen->path.items[pen->path.count - 1];
    const double radius = hypot(from.x - centre.x, from.y - centre.y);
    const double start = atan2(from.y - centre.y, from.x - centre.x);
    const double step = fmin(KOSHI_PI / 6, sqrt(8 * KOSHI_CHORD_ERROR / radius));
    const int count = (int)fmax(2, fmin(2000, ceil(fabs(sweep) / step)));
    /* Chords cut off a share angle^2 / 6 of the sector, which the corners between the ends make up. */
    const double swell = 1 + pow(sweep / count, 2) / 12 * count / (count - 1);
    for (int n = 1; n <= count; n++) {
        const double angle = start + sweep * n / count, r = radius * (n < count ? swell : 1);
        koshi_pen_to(pen, (koshi_xy){centre.x + r * cos(angle), centre.y + r * sin(angle)});
    }
}

void koshi_pen_arc_through(koshi_pen *pen, koshi_xy middle, koshi_xy end) {
    if (pen->path.count == 0)
        return;
    const koshi_xy from = pen->path.items[pen->path.count - 1];
    const koshi_xy m = {middle.x - from.x, middle.y - from.y}, e = {end.x - from.x, end.y - from.y};
    const double turn = m.x * e.y - m.y * e.x, mm = m.x * m.x + m.y * m.y, ee = e.x * e.x + e.y * e.y;
    if (ee == 0) {
        koshi_pen_arc(pen, (koshi_xy){from.x + m.x / 2, from.y + m.y / 2}, 2 * KOSHI_PI);
    } else if (fabs(turn) > 1e-2 * KOSHI_CHORD_ERROR * sqrt(ee)) {
        const koshi_xy c = {(e.y * mm - m.y * ee) / (2 * turn), (m.x * ee - e.x * mm) / (2 * turn)};
        const double sweep = remainder(atan2(e.y - c.y, e.x - c.x) - atan2(-c.y, -c.x), 2 * KOSHI_PI);
        koshi_pen_arc(pen, (koshi_xy){from.x + c.x, from.y + c.y},
                      sweep * turn > 0 ? sweep : sweep + copysign(2 * KOSHI_PI, turn));
        pen->path.count--;
    }
    koshi_pen_to(pen, end);
}

void koshi_pen_circle(koshi_pen *pen, koshi_xy centre, double diameter) {
    const int count = 4 * (int)fmax(3, fmin(500, ceil(KOSHI_PI / 8 * sqrt(diameter / KOSHI_CHORD_ERROR))));
    const double step = 2 * KOSHI_PI / count, radius = diameter / 2 * sqrt(step / sin(step));
    pen->path.count = 0;
    for (int n = 0; n <= count; n++)
        koshi_pen_to(pen, (koshi_xy){centre.x + radius * cos(step * (n % count + 0.5)),
                                     centre.y + radius * sin(step * (n % count + 0.5))});
}

void koshi_pen_rectangle(koshi_pen *pen, koshi_xy centre, koshi_xy size, double corner_radius) {
    static const koshi_xy signs[] = {{1, 1}, {-1, 1}, {-1, -1}, {1, -1}};
    const koshi_xy half = {fabs(size.x) / 2, fabs(size.y) / 2};
    const double r = fmax(0, fmin(corner_radius, fmin(half.x, half.y)));
    pen->path.count = 0;
    for (int n = 0; n <= 4; n++) {
        const koshi_xy s = signs[n % 4], c = {centre.x + s.x * (half.x - r), centre.y + s.y * (half.y - r)};
        koshi_pen_to(pen, n % 2 ? (koshi_xy){c.x, c.y + s.y * r} : (koshi_xy){c.x + s.x * r, c.y});
        if (r > 0 && n < 4)
            koshi_pen_arc(pen, c, KOSHI_PI / 2);
    }
}

static koshi_status stamp(koshi_pen *pen, const koshi_imprint *mark) {
    koshi_imprint copy = {mark->area, mark->width * hypot(pen->placement.x.x, pen->placement.x.y),
                          mark->clears != pen->clears};
    koshi_area *area = &copy.area;
    KOSHI_TRY(count_corners(pen, area->corner_count + 8)); /* a mark takes the room of some corners itself */
    KOSHI_NEW(pen->arena, area->corners, area->corner_count);
    for (int c = 0; c < area->corner_count; c++) {
        const koshi_xy p = koshi_place_point(&pen->placement, mark->area.corners[c]);
        if (!(fabs(p.x) + fabs(p.y) + copy.width < KOSHI_FARTHEST_CORNER))
            return koshi_refuse(pen->arena->diag, pen->where,
                                "this reaches over %d m from the origin; check the file's units and number format",
                                KOSHI_FARTHEST_CORNER / 1000);
        area->corners[c] = (koshi_xy){round(p.x * 1e6) / 1e6, round(p.y * 1e6) / 1e6};
    }
    koshi_bound_area(area);
    KOSHI_APPEND(pen->arena, pen->drawing->items, pen->drawing->count, copy);
    return KOSHI_OK;
}

void koshi_pen_stamp(koshi_pen *pen, const koshi_imprint *mark) {
    if (pen->status == KOSHI_OK)
        pen->status = stamp(pen, mark);
}

void koshi_pen_mark(koshi_pen *pen, bool fills, double width) {
    if (fills && pen->path.count >= 3) {
        koshi_pen_stamp(pen, &(koshi_imprint){{pen->path.items, .corner_count = pen->path.count}});
        koshi_pen_to(pen, pen->path.items[0]);
    }
    if (width > 0 && pen->path.count)
        koshi_pen_stamp(pen, &(koshi_imprint){{pen->path.items, .corner_count = pen->path.count}, width});
    pen->path.count = 0;
}
