#include "parser/import/outlines.h"

#include "common/catalogue.h"
#include "common/numbers.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* The drawing is scaled to between 300 and 3000 across. Ends that are this near then meet. */
static const double MEETING = 0.01;

/* One way along a loose stroke. Ways 2 n and 2 n + 1 belong to the same one. */
typedef struct {
    const koshi_stroke *stroke;
    int node; /* that it leaves */
    double angle;
    int next, face; /* round the face on its left; faces count from 1 */
    bool is_dropped, is_doubled;
} way;

typedef struct {
    koshi_arena *arena;
    koshi_position file;
    double scale;
    KOSHI_LIST(way) ways;
    KOSHI_LIST(koshi_xy) nodes;
    koshi_catalogue cells, known; /* of nodes, and of strokes */
    koshi_strokes rings;
} filler;

static koshi_status find_node(filler *f, int group, koshi_xy p, int *node) {
    const int64_t x = (int64_t)floor(p.x / MEETING), y = (int64_t)floor(p.y / MEETING);
    uint32_t number;
    for (int n = 0; n < 9; n++) {
        static const int steps[3] = {0, -1, 1};
        if (koshi_catalogue_find(&f->cells, (int64_t[]){group, x + steps[n % 3], y + steps[n / 3]}, &number) &&
            (n == 0 || hypot(f->nodes.items[number].x - p.x, f->nodes.items[number].y - p.y) <= MEETING)) {
            *node = (int)number;
            return KOSHI_OK;
        }
    }
    KOSHI_TRY(koshi_catalogue_add(&f->cells, (int64_t[]){group, x, y}, &number));
    KOSHI_APPEND(f->arena, f->nodes.items, f->nodes.count, p);
    *node = (int)number;
    return KOSHI_OK;
}

/* Projections of solids draw each line twice. Equal strokes get one number. */
static koshi_status identify(filler *f, const koshi_stroke *stroke, const int nodes[2], uint32_t *number) {
    const koshi_area *area = &stroke->area;
    koshi_xy moment = {0, 0};
    double length = 0;
    for (int c = !stroke->is_closed; c < area->corner_count; c++) {
        const koshi_xy p = area->corners[c ? c - 1 : area->corner_count - 1], q = area->corners[c];
        const double side = hypot(q.x - p.x, q.y - p.y);
        moment = (koshi_xy){moment.x + side * (p.x + q.x) / 2, moment.y + side * (p.y + q.y) / 2};
        length += side;
    }
    const double figures[3] = {moment.x / fmax(length, 1e-9), moment.y / fmax(length, 1e-9), length};
    int64_t key[6] = {stroke->group, koshi_min(nodes[0], nodes[1]), koshi_max(nodes[0], nodes[1])};
    for (int n = 0; n < 3; n++) /* round figures must not fall on a boundary */
        key[3 + n] = (int64_t)floor(figures[n] / MEETING + 0.371);
    return koshi_catalogue_add(&f->known, key, number);
}

static koshi_xy corner_along(const koshi_stroke *stroke, bool backwards, int n) {
    return stroke->area.corners[backwards ? stroke->area.corner_count - 1 - n : n];
}

static koshi_status add_loose(filler *f, const koshi_stroke *stroke) {
    const koshi_area *area = &stroke->area;
    int nodes[2];
    uint32_t number;
    for (int end = 0; end < 2; end++)
        KOSHI_TRY(find_node(f, stroke->group, corner_along(stroke, end, 0), &nodes[end]));
    if (nodes[0] == nodes[1] && hypot(area->high.x - area->low.x, area->high.y - area->low.y) < 3 * MEETING)
        return KOSHI_OK;
    KOSHI_TRY(identify(f, stroke, nodes, &number));
    if (2 * (int)number < f->ways.count) {
        f->ways.items[2 * number].is_doubled = true;
        return KOSHI_OK;
    }
    for (int end = 0; end < 2; end++) {
        const koshi_xy p = corner_along(stroke, end, 0), q = corner_along(stroke, end, 1);
        KOSHI_APPEND(f->arena, f->ways.items, f->ways.count, (way){stroke, nodes[end], atan2(q.y - p.y, q.x - p.x)});
    }
    return KOSHI_OK;
}

/* Splits a loose stroke at the point, if that lies on it and away from its ends. */
static koshi_status split_at(filler *f, koshi_strokes *strokes, int number, koshi_xy point) {
    koshi_stroke parts[2] = {strokes->items[number], strokes->items[number]};
    const koshi_area area = parts[0].area;
    for (int c = 0; c + 1 < area.corner_count; c++) {
        const koshi_xy p = area.corners[c], q = area.corners[c + 1], run = {q.x - p.x, q.y - p.y};
        const double share =
            fmax(0, fmin(1, ((point.x - p.x) * run.x + (point.y - p.y) * run.y) / (run.x * run.x + run.y * run.y)));
        if (hypot(p.x + share * run.x - point.x, p.y + share * run.y - point.y) > MEETING ||
            (c == 0 && hypot(p.x - point.x, p.y - point.y) <= MEETING) ||
            (c + 2 == area.corner_count && hypot(q.x - point.x, q.y - point.y) <= MEETING))
            continue;
        for (int part = 0; part < 2; part++) {
            koshi_area *own = &parts[part].area;
            *own = (koshi_area){0};
            for (int k = part ? c : 0; k <= (part ? area.corner_count - 1 : c + 1); k++) {
                const bool is_new = k == c + !part;
                if (is_new || k != c + part ||
                    hypot(area.corners[k].x - point.x, area.corners[k].y - point.y) > MEETING)
                    KOSHI_APPEND(f->arena, own->corners, own->corner_count, is_new ? point : area.corners[k]);
            }
            koshi_bound_area(own);
        }
        if (parts[0].area.corner_count < 2 || parts[1].area.corner_count < 2)
            return KOSHI_OK;
        strokes->items[number] = parts[0];
        KOSHI_APPEND(f->arena, strokes->items, strokes->count, parts[1]);
        break;
    }
    return KOSHI_OK;
}

/* An end that meets no other may lie in the middle of a stroke, as in a T. Where loose ends are so many that the search
 * is given up, the rest are reported as open. */
static koshi_status split_at_loose_ends(filler *f, koshi_strokes *strokes) {
    double work = 2e8;
    int *ends, *degrees;
    const int count = 2 * strokes->count;
    KOSHI_NEW(f->arena, ends, count);
    KOSHI_NEW(f->arena, degrees, count);
    for (int n = 0; n < count; n++) {
        const koshi_stroke *stroke = &strokes->items[n / 2];
        if (!stroke->is_closed) {
            KOSHI_TRY(find_node(f, stroke->group, corner_along(stroke, n % 2, 0), &ends[n]));
            degrees[ends[n]]++;
        }
    }
    for (int n = 0; n < count && work > 0; n++) {
        if (strokes->items[n / 2].is_closed || degrees[ends[n]] > 1)
            continue;
        const koshi_xy p = f->nodes.items[ends[n]];
        work -= strokes->count;
        for (int other = 0, known = strokes->count; other < known; other++) {
            const koshi_stroke *stroke = &strokes->items[other];
            const koshi_area *area = &stroke->area;
            if (stroke->is_closed || stroke->group != strokes->items[n / 2].group || p.x < area->low.x - MEETING ||
                p.x > area->high.x + MEETING || p.y < area->low.y - MEETING || p.y > area->high.y + MEETING)
                continue;
            work -= 10.0 * area->corner_count;
            KOSHI_TRY(split_at(f, strokes, other, p));
        }
    }
    return KOSHI_OK;
}

static int compare_ways(const void *a, const void *b) {
    const way *p = *(const way *const *)a, *q = *(const way *const *)b;
    return p->node != q->node     ? p->node - q->node
           : p->angle != q->angle ? (p->angle < q->angle ? -1 : 1)
                                  : (p > q) - (p < q);
}

/* The faces of the plane graph: a way that arrives at a node goes on by the next one clockwise from its own reverse. */
static koshi_status trace_faces(filler *f) {
    way *ways = f->ways.items, **order;
    int count = 0;
    KOSHI_NEED(order = koshi_allocate(f->arena, (size_t)f->ways.count, sizeof(way *)));
    for (int w = 0; w < f->ways.count; w++) {
        ways[w].face = 0;
        if (!ways[w].is_dropped)
            order[count++] = &ways[w];
    }
    qsort(order, (size_t)count, sizeof(way *), compare_ways);
    for (int first = 0, end = 0; first < count; first = end) {
        while (end < count && order[end]->node == order[first]->node)
            end++;
        for (int n = first; n < end; n++)
            ways[(order[n] - ways) ^ 1].next = (int)(order[n > first ? n - 1 : end - 1] - ways);
    }
    for (int first = 0; first < f->ways.count; first++)
        for (int w = first; !ways[w].is_dropped && !ways[w].face; w = ways[w].next)
            ways[w].face = first + 1;
    koshi_free(f->arena, order);
    return KOSHI_OK;
}

/* A stroke with one face on both sides encloses nothing. The slit of a keyhole is such a one, drawn twice. */
static void drop_bridges(filler *f) {
    const koshi_stroke *first = NULL;
    int count = 0;
    for (way *w = f->ways.items; w && w < f->ways.items + f->ways.count; w += 2) {
        w[0].is_dropped = w[1].is_dropped = w[0].face == w[1].face;
        const bool ends_loose = w[0].next == (w - f->ways.items) + 1 || w[1].next == w - f->ways.items;
        if (w->is_dropped && (!w->is_doubled || ends_loose)) {
            first = first ? first : w->stroke;
            count++;
        }
    }
    if (first)
        koshi_warn(f->arena->diag, (koshi_position){f->file.file, first->line, 1},
                   "%d line%s left out, the first from (%.6g, %.6g), for closing no outline; close the gaps, or give "
                   "a trace its width",
                   count, count > 1 ? "s are" : " is", first->area.corners->x / f->scale,
                   first->area.corners->y / f->scale);
}

/* Each connected set of loose strokes has one face that runs clockwise: its outline. */
static koshi_status chain_loose(filler *f) {
    KOSHI_TRY(trace_faces(f));
    drop_bridges(f);
    KOSHI_TRY(trace_faces(f));
    for (int first = 0; first < f->ways.count; first++) {
        if (f->ways.items[first].face != first + 1)
            continue;
        const koshi_stroke *own = f->ways.items[first].stroke;
        koshi_stroke ring = {.is_closed = true, own->group, own->line};
        int w = first;
        do {
            const koshi_stroke *stroke = f->ways.items[w].stroke;
            for (int c = 0; c + 1 < stroke->area.corner_count; c++)
                KOSHI_APPEND(f->arena, ring.area.corners, ring.area.corner_count, corner_along(stroke, w % 2, c));
        } while ((w = f->ways.items[w].next) != first);
        koshi_bound_area(&ring.area);
        if (koshi_size_of_area(&ring.area) < 0)
            KOSHI_APPEND(f->arena, f->rings.items, f->rings.count, ring);
    }
    return KOSHI_OK;
}

/* A ring, and its place among those round it. */
typedef struct {
    const koshi_stroke *stroke;
    double size; /* negative if it runs clockwise */
    int mark;    /* that it is the outline of; -1 for a hole */
} nested;

static int compare_nested(const void *a, const void *b) {
    const nested *p = a, *q = b;
    const double keys[2][3] = {{p->stroke->group, p->stroke->area.low.x, -fabs(p->size)},
                               {q->stroke->group, q->stroke->area.low.x, -fabs(q->size)}};
    for (int k = 0; k < 3; k++)
        if (keys[0][k] != keys[1][k])
            return keys[0][k] < keys[1][k] ? -1 : 1;
    return (p->stroke > q->stroke) - (p->stroke < q->stroke);
}

/* By places just inside the ends of some of its sides, so that rings which only touch are apart. */
static bool lies_within(const nested *inner, const nested *outer) {
    enum { SAMPLES = 48 };
    const koshi_area *in = &inner->stroke->area, *out = &outer->stroke->area;
    if (in->low.y < out->low.y - MEETING || in->high.y > out->high.y + MEETING || in->high.x > out->high.x + MEETING ||
        fabs(inner->size) >= fabs(outer->size))
        return false;
    for (int c = 0; c < in->corner_count; c += 1 + in->corner_count / SAMPLES) {
        const koshi_xy p = in->corners[c], q = in->corners[(c + 1) % in->corner_count];
        const koshi_xy run = {q.x - p.x, q.y - p.y};
        const double inwards = copysign(fmin(1e-3, MEETING / hypot(run.x, run.y)), inner->size);
        if (!koshi_area_holds(out,
                              (koshi_xy){p.x + 0.02 * run.x - inwards * run.y, p.y + 0.02 * run.y + inwards * run.x}))
            return false;
    }
    return true;
}

static koshi_status add_ring(koshi_arena *arena, const koshi_area *ring, koshi_area *area) {
    if (area->corner_count)
        KOSHI_APPEND(arena, area->hole_starts, area->hole_count, area->corner_count);
    for (int c = 0; c < ring->corner_count; c++)
        KOSHI_APPEND(arena, area->corners, area->corner_count, ring->corners[c]);
    return KOSHI_OK;
}

/* Sweeps along x, so that each ring meets only those that span its left end. */
static koshi_status nest(filler *f, nested *rings, int count, koshi_drawing *out) {
    int *active, active_count = 0;
    KOSHI_NEW(f->arena, active, count);
    qsort(rings, (size_t)count, sizeof *rings, compare_nested);
    for (int n = 0; n < count; n++) {
        const koshi_stroke *stroke = rings[n].stroke;
        const nested *parent = NULL;
        int kept = 0;
        for (int k = 0; k < active_count; k++) {
            const nested *other = &rings[active[k]];
            if (other->stroke->group != stroke->group || other->stroke->area.high.x < stroke->area.low.x)
                continue;
            active[kept++] = active[k];
            if ((!parent || fabs(other->size) < fabs(parent->size)) && lies_within(&rings[n], other))
                parent = other;
        }
        active[kept] = n;
        active_count = kept + (stroke->group != KOSHI_SOLID_STROKE);
        rings[n].mark = parent && parent->mark >= 0 ? -1 : out->count;
        if (rings[n].mark >= 0)
            KOSHI_APPEND(f->arena, out->items, out->count, (koshi_imprint){0});
        KOSHI_TRY(
            add_ring(f->arena, &stroke->area, &out->items[rings[n].mark < 0 ? parent->mark : rings[n].mark].area));
    }
    return KOSHI_OK;
}

static koshi_status draw_rings(filler *f, koshi_drawing *out) {
    nested *rings;
    int count = 0;
    KOSHI_NEW(f->arena, rings, f->rings.count);
    f->known = (koshi_catalogue){f->arena, f->known.key_size};
    for (int n = 0; n < f->rings.count; n++) {
        const koshi_stroke *ring = &f->rings.items[n];
        const double size = koshi_size_of_area(&ring->area);
        uint32_t number;
        if (ring->area.corner_count < 3)
            continue;
        const int extent[2] = {(int)(fabs(size) + 0.371), 0};
        KOSHI_TRY(identify(f, ring, extent, &number));
        if ((int)number == count)
            rings[count++] = (nested){ring, size};
    }
    return nest(f, rings, count, out);
}

/* A power of ten, so that round dimensions stay round. */
static koshi_status scale_strokes(filler *f, koshi_strokes *strokes) {
    koshi_xy low = {INFINITY, INFINITY}, high = {-INFINITY, -INFINITY};
    for (int n = 0; n < strokes->count; n++) {
        koshi_area *area = &strokes->items[n].area;
        koshi_bound_area(area);
        low = (koshi_xy){fmin(low.x, area->low.x), fmin(low.y, area->low.y)};
        high = (koshi_xy){fmax(high.x, area->high.x), fmax(high.y, area->high.y)};
    }
    const double size = fmax(high.x - low.x, high.y - low.y), distance = hypot(low.x, low.y);
    if (!(size > 1e-15 && size > 1e-7 * distance))
        return koshi_refuse(f->arena->diag, f->file,
                            "the drawing is only %g across, at %g from its origin; move it there", size, distance);
    f->scale = pow(10, floor(log10(3000 / size)));
    for (int n = 0; n < strokes->count; n++) {
        koshi_area *area = &strokes->items[n].area;
        for (koshi_xy *p = area->corners; p < area->corners + area->corner_count; p++)
            *p = (koshi_xy){round(p->x * f->scale * 1e6) / 1e6, round(p->y * f->scale * 1e6) / 1e6};
        koshi_bound_area(area);
    }
    return KOSHI_OK;
}

koshi_status koshi_fill_outlines(koshi_arena *arena, koshi_position file, koshi_strokes *strokes, koshi_polygons *out) {
    filler f = {arena, file, .cells = {arena, 3 * sizeof(int64_t)}, .known = {arena, 6 * sizeof(int64_t)}};
    koshi_drawing drawing = {0};
    *out = (koshi_polygons){0};
    if (strokes->count == 0)
        return KOSHI_OK;
    KOSHI_TRY(scale_strokes(&f, strokes));
    KOSHI_TRY(split_at_loose_ends(&f, strokes));
    for (const koshi_stroke *stroke = strokes->items; stroke < strokes->items + strokes->count; stroke++) {
        if (stroke->is_closed)
            KOSHI_APPEND(arena, f.rings.items, f.rings.count, *stroke);
        else
            KOSHI_TRY(add_loose(&f, stroke));
    }
    KOSHI_TRY(chain_loose(&f));
    KOSHI_TRY(draw_rings(&f, &drawing));
    KOSHI_TRY(koshi_flatten_drawing(arena, file, &drawing, out));
    KOSHI_TRY(koshi_heal_region(arena, file, out));
    for (int n = 0; n < out->count; n++) {
        koshi_area *area = &out->items[n];
        for (koshi_xy *p = area->corners; p < area->corners + area->corner_count; p++)
            *p = (koshi_xy){round(p->x * 1e6) / 1e6 / f.scale, round(p->y * 1e6) / 1e6 / f.scale};
        koshi_bound_area(area);
    }
    return KOSHI_OK;
}
