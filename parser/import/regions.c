#include "parser/import/regions.h"

#include "common/numbers.h"

#include <math.h>
#include <stdio.h>

void koshi_bound_area(koshi_area *area) {
    area->low = (koshi_xy){INFINITY, INFINITY};
    area->high = (koshi_xy){-INFINITY, -INFINITY};
    for (int c = 0; c < area->corner_count; c++) {
        area->low = (koshi_xy){fmin(area->low.x, area->corners[c].x), fmin(area->low.y, area->corners[c].y)};
        area->high = (koshi_xy){fmax(area->high.x, area->corners[c].x), fmax(area->high.y, area->corners[c].y)};
    }
}

double koshi_size_of_area(const koshi_area *area) {
    const koshi_xy *c = area->corners;
    double twice = 0;
    FOR_SIDES (area, p, q) {
        twice += (c[p].x - c[q].x) * (c[p].y + c[q].y - 2 * c[0].y);
    }
    return twice / 2;
}

double koshi_ray_meets_side(koshi_xy from, koshi_xy direction, koshi_xy p, koshi_xy q) {
    const double left_of_p = direction.x * (p.y - from.y) - direction.y * (p.x - from.x);
    const double left_of_q = direction.x * (q.y - from.y) - direction.y * (q.x - from.x);
    if ((left_of_p > 0) == (left_of_q > 0))
        return INFINITY;
    const double share = left_of_p / (left_of_p - left_of_q);
    return direction.x * (p.x + share * (q.x - p.x) - from.x) + direction.y * (p.y + share * (q.y - p.y) - from.y);
}

bool koshi_area_holds(const koshi_area *area, koshi_xy point) {
    bool is_inside = false;
    if (point.x < area->low.x || point.x > area->high.x || point.y < area->low.y || point.y > area->high.y)
        return false;
    FOR_SIDES (area, p, q) {
        if ((area->corners[p].y > point.y) != (area->corners[q].y > point.y))
            is_inside ^= koshi_ray_meets_side(point, (koshi_xy){1, 0}, area->corners[p], area->corners[q]) < 0;
    }
    return is_inside;
}

/* With its area's number plus 1 as the weight of every side, a point's winding is that of the area round it. */
koshi_status koshi_index_region(koshi_arena *arena, koshi_polygons *region) {
    koshi_side *sides;
    koshi_side_grid *grid;
    int count = 0;
    for (int n = 0; n < region->count; n++)
        count += region->items[n].corner_count;
    KOSHI_NEW(arena, sides, count + 1);
    KOSHI_NEW(arena, grid, 1);
    for (int n = 0, used = 0; n < region->count; n++) {
        const koshi_xy *c = region->items[n].corners;
        FOR_SIDES (&region->items[n], p, q) {
            sides[used++] = (koshi_side){{c[p].x, c[p].y}, {c[q].x, c[q].y}, n + 1};
        }
    }
    KOSHI_TRY(koshi_make_side_grid(arena, sides, count, grid));
    region->grid = grid;
    return KOSHI_OK;
}

int koshi_area_at(const koshi_polygons *region, koshi_xy point) {
    if (region->grid) {
        const double at[2] = {point.x, point.y};
        const koshi_grid_square *square = koshi_grid_square_at(region->grid, at);
        const int number = square ? koshi_winding_at(region->grid, square, at).holes : 0;
        return number > 0 && number <= region->count ? number - 1 : -1; /* rounding may confuse areas that touch */
    }
    for (int n = 0; n < region->count; n++)
        if (koshi_area_holds(&region->items[n], point))
            return n;
    return -1;
}

double koshi_cast_ray(const koshi_area *area, koshi_xy from, koshi_xy direction, double after) {
    double nearest = INFINITY;
    FOR_SIDES (area, p, q) {
        const double distance = koshi_ray_meets_side(from, direction, area->corners[p], area->corners[q]);
        nearest = distance > after && distance < nearest ? distance : nearest;
    }
    return nearest;
}

typedef struct {
    enum { FLATTEN, COMBINE, OFFSET, HEAL } kind;
    const koshi_drawing *drawing;
    const koshi_polygons *first, *second;
    koshi_set_operation operation;
    double distance;
} request;

#ifdef KOSHI_WITH_GEOS
#define GEOS_USE_ONLY_R_API
#include <geos_c.h>

/* Each function below takes over the geometries that it is given, and passes a failure on as NULL. */
typedef struct {
    GEOSContextHandle_t geos;
    koshi_arena *arena;
    bool is_out_of_memory;
    char message[160];
} engine;

static void keep_message(const char *message, void *context) {
    engine *e = context;
    snprintf(e->message, sizeof e->message, "%s", message);
}

static GEOSGeometry *in_place_of(const engine *e, GEOSGeometry *old, GEOSGeometry *result) {
    if (old)
        GEOSGeom_destroy_r(e->geos, old);
    return result;
}

static GEOSGeometry **make_list(engine *e, int count) {
    GEOSGeometry **list = koshi_allocate(e->arena, (size_t)count + 1, sizeof(GEOSGeometry *));
    e->is_out_of_memory = e->is_out_of_memory || !list;
    return list;
}

/* If any is missing, destroys the rest. */
static bool is_whole(const engine *e, GEOSGeometry **list, int count) {
    bool whole = list != NULL;
    for (int n = 0; whole && n < count; n++)
        whole = list[n] != NULL;
    for (int n = 0; list && !whole && n < count; n++)
        in_place_of(e, list[n], NULL);
    return whole;
}

static GEOSGeometry *make_line(const engine *e, const koshi_xy *corners, int count, bool is_ring) {
    const int points = count + (is_ring || count == 1);
    GEOSCoordSequence *sequence = GEOSCoordSeq_create_r(e->geos, (unsigned)points, 2);
    if (!sequence)
        return NULL;
    for (int n = 0; n < points; n++)
        GEOSCoordSeq_setXY_r(e->geos, sequence, (unsigned)n, corners[n % count].x, corners[n % count].y);
    return (is_ring ? GEOSGeom_createLinearRing_r : GEOSGeom_createLineString_r)(e->geos, sequence);
}

static GEOSGeometry *make_polygon(engine *e, const koshi_area *area) {
    GEOSGeometry **rings = make_list(e, area->hole_count + 1), *polygon = NULL;
    for (int r = 0; rings && r <= area->hole_count; r++)
        rings[r] = make_line(e, area->corners + koshi_ring_start(area, r),
                             koshi_ring_start(area, r + 1) - koshi_ring_start(area, r), true);
    if (rings && is_whole(e, rings, area->hole_count + 1))
        polygon = GEOSGeom_createPolygon_r(e->geos, rings[0], rings + 1, (unsigned)area->hole_count);
    koshi_free(e->arena, rings);
    return polygon;
}

static GEOSGeometry *collect(const engine *e, int type, GEOSGeometry **list, int count) {
    GEOSGeometry *all = is_whole(e, list, count) ? GEOSGeom_createCollection_r(e->geos, type, list, count) : NULL;
    koshi_free(e->arena, list);
    return all;
}

static GEOSGeometry *make_region(engine *e, const koshi_polygons *region) {
    GEOSGeometry **areas = make_list(e, region->count);
    for (int n = 0; areas && n < region->count; n++)
        areas[n] = make_polygon(e, &region->items[n]);
    return collect(e, GEOS_MULTIPOLYGON, areas, region->count);
}

static GEOSGeometry *make_mark(engine *e, const koshi_imprint *mark) {
    if (mark->width > 0) {
        GEOSGeometry *path = make_line(e, mark->area.corners, mark->area.corner_count, false);
        const int in_quarter = (int)fmin(64, fmax(3, ceil(KOSHI_PI / 8 * sqrt(2 * mark->width / KOSHI_CHORD_ERROR))));
        return path ? in_place_of(e, path, GEOSBuffer_r(e->geos, path, mark->width / 2, in_quarter)) : NULL;
    }
    GEOSGeometry *polygon = make_polygon(e, &mark->area);
    if (!polygon || GEOSisValid_r(e->geos, polygon) == 1)
        return polygon;
    GEOSMakeValidParams *how = GEOSMakeValidParams_create_r(e->geos);
    if (!how)
        return in_place_of(e, polygon, NULL);
    GEOSMakeValidParams_setMethod_r(e->geos, how, GEOS_MAKE_VALID_STRUCTURE);
    GEOSMakeValidParams_setKeepCollapsed_r(e->geos, how, 0);
    polygon = in_place_of(e, polygon, GEOSMakeValidWithParams_r(e->geos, polygon, how));
    GEOSMakeValidParams_destroy_r(e->geos, how);
    return polygon;
}

static GEOSGeometry *combine(const engine *e, koshi_set_operation operation, GEOSGeometry *a, GEOSGeometry *b) {
    GEOSGeometry *(*const functions[])(GEOSContextHandle_t, const GEOSGeometry *, const GEOSGeometry *) = {
        GEOSUnion_r, GEOSIntersection_r, GEOSDifference_r, GEOSSymDifference_r};
    return in_place_of(e, a, in_place_of(e, b, a && b ? functions[operation](e->geos, a, b) : NULL));
}

static GEOSGeometry *merge(const engine *e, GEOSGeometry **list, int count) {
    GEOSGeometry *all = collect(e, count ? GEOS_GEOMETRYCOLLECTION : GEOS_MULTIPOLYGON, list, count);
    return all && count ? in_place_of(e, all, GEOSUnaryUnion_r(e->geos, all)) : all;
}

static GEOSGeometry *unite(engine *e, const koshi_imprint *marks, int count, bool clears) {
    GEOSGeometry **list = make_list(e, count);
    int chosen = 0;
    for (int n = 0; list && n < count; n++)
        if (marks[n].clears == clears)
            list[chosen++] = make_mark(e, &marks[n]);
    return merge(e, list, chosen);
}

/* By halves, so that marks which draw and clear by turns do not each meet the whole picture. */
static GEOSGeometry *flatten(engine *e, const koshi_imprint *marks, int count) {
    int split = 0;
    for (int n = 1; n < count; n++)
        if (marks[n].clears != marks[n - 1].clears && (split == 0 || n <= count / 2))
            split = n;
    if (split == 0)
        return unite(e, marks, count, false);
    GEOSGeometry *earlier = flatten(e, marks, split);
    earlier = combine(e, KOSHI_DIFFERENCE, earlier, unite(e, marks + split, count - split, true));
    return combine(e, KOSHI_UNION, earlier, flatten(e, marks + split, count - split));
}

/* Only reads `ring`. */
static GEOSGeometry *offset_ring(const engine *e, const GEOSGeometry *ring, double distance) {
    GEOSGeometry *copy = ring ? GEOSGeom_clone_r(e->geos, ring) : NULL;
    GEOSGeometry *g = copy ? GEOSGeom_createPolygon_r(e->geos, copy, NULL, 0) : NULL;
    return g ? in_place_of(e, g,
                           GEOSBufferWithStyle_r(e->geos, g, distance, 4, GEOSBUF_CAP_FLAT, GEOSBUF_JOIN_MITRE, 5))
             : NULL;
}

/* Ring by ring, since the time of GEOS's buffer grows as the square of the number of rings. Only reads `polygon`. */
static GEOSGeometry *offset_polygon(engine *e, const GEOSGeometry *polygon, double distance) {
    const int count = GEOSGetNumInteriorRings_r(e->geos, polygon);
    GEOSGeometry *outline = offset_ring(e, GEOSGetExteriorRing_r(e->geos, polygon), distance);
    if (count <= 0)
        return outline;
    GEOSGeometry **holes = make_list(e, count);
    for (int n = 0; holes && n < count; n++)
        holes[n] = offset_ring(e, GEOSGetInteriorRingN_r(e->geos, polygon, n), -distance);
    return combine(e, KOSHI_DIFFERENCE, outline, merge(e, holes, count));
}

/* Of a polygon or a list of them. What shrinks stays apart, and what grows may join. */
static GEOSGeometry *offset(engine *e, GEOSGeometry *g, double distance) {
    if (!g || GEOSisEmpty_r(e->geos, g))
        return g;
    const int count = GEOSGetNumGeometries_r(e->geos, g);
    GEOSGeometry **areas = make_list(e, count);
    for (int n = 0; areas && n < count; n++)
        areas[n] = offset_polygon(e, GEOSGetGeometryN_r(e->geos, g, n), distance);
    return in_place_of(e, g, distance > 0 ? merge(e, areas, count) : collect(e, GEOS_GEOMETRYCOLLECTION, areas, count));
}

/* Each member of a list by itself. */
static GEOSGeometry *simplify(engine *e, GEOSGeometry *g) {
    const int count = g ? GEOSGetNumGeometries_r(e->geos, g) : 0;
    GEOSGeometry **areas = g ? make_list(e, count) : NULL;
    for (int n = 0; areas && n < count; n++)
        areas[n] = GEOSTopologyPreserveSimplify_r(e->geos, GEOSGetGeometryN_r(e->geos, g, n), KOSHI_CHORD_ERROR / 4);
    return in_place_of(e, g, collect(e, GEOS_GEOMETRYCOLLECTION, areas, count));
}

static koshi_xy corner_of(const engine *e, const GEOSCoordSequence *sequence, unsigned index) {
    koshi_xy corner = {0};
    GEOSCoordSeq_getXY_r(e->geos, sequence, index, &corner.x, &corner.y);
    return corner;
}

/* A ring starts at its lowest corner on the left, however it was drawn. GEOS never drops its own first corner. */
static koshi_status take_ring(const engine *e, const GEOSGeometry *ring, koshi_area *area) {
    const GEOSCoordSequence *sequence = GEOSGeom_getCoordSeq_r(e->geos, ring);
    unsigned points = 0, first = 0;
    char is_anticlockwise = 0;
    GEOSCoordSeq_getSize_r(e->geos, sequence, &points);
    GEOSCoordSeq_isCCW_r(e->geos, sequence, &is_anticlockwise);
    const unsigned count = points - 1, step = (is_anticlockwise != 0) == (area->corner_count == 0) ? 1 : count - 1;
    const koshi_xy p = corner_of(e, sequence, count - 1), q = corner_of(e, sequence, 0), r = corner_of(e, sequence, 1);
    const bool skips_first = count > 3 && fabs((q.x - p.x) * (r.y - p.y) - (q.y - p.y) * (r.x - p.x)) <
                                              KOSHI_CHORD_ERROR / 40 * hypot(r.x - p.x, r.y - p.y);
    double least = INFINITY;
    for (unsigned n = 0; n < count; n++) {
        const koshi_xy corner = corner_of(e, sequence, n);
        if (corner.x + 0.37 * corner.y < least)
            least = corner.x + 0.37 * corner.y, first = n;
    }
    for (unsigned n = 0, at = first; n < count; n++, at = (at + step) % count)
        if (at > 0 || !skips_first)
            KOSHI_APPEND(e->arena, area->corners, area->corner_count, corner_of(e, sequence, at));
    return KOSHI_OK;
}

/* Only reads `g`. Lines and points, which are left where areas merely touch, are dropped. */
static koshi_status take_areas(const engine *e, const GEOSGeometry *g, koshi_polygons *out) {
    const int type = GEOSGeomTypeId_r(e->geos, g);
    if (type == GEOS_MULTIPOLYGON || type == GEOS_GEOMETRYCOLLECTION)
        for (int n = 0, count = GEOSGetNumGeometries_r(e->geos, g); n < count; n++)
            KOSHI_TRY(take_areas(e, GEOSGetGeometryN_r(e->geos, g, n), out));
    if (type != GEOS_POLYGON || GEOSisEmpty_r(e->geos, g))
        return KOSHI_OK;
    koshi_area area = {0};
    KOSHI_TRY(take_ring(e, GEOSGetExteriorRing_r(e->geos, g), &area));
    for (int n = 0, count = GEOSGetNumInteriorRings_r(e->geos, g); n < count; n++) {
        KOSHI_APPEND(e->arena, area.hole_starts, area.hole_count, area.corner_count);
        KOSHI_TRY(take_ring(e, GEOSGetInteriorRingN_r(e->geos, g, n), &area));
    }
    koshi_bound_area(&area);
    KOSHI_APPEND(e->arena, out->items, out->count, area);
    return KOSHI_OK;
}

static GEOSGeometry *evaluate(engine *e, const request *r) {
    if (r->kind == FLATTEN)
        return flatten(e, r->drawing->items, r->drawing->count);
    GEOSGeometry *g = make_region(e, r->first);
    if (r->kind == COMBINE)
        return combine(e, r->operation, g, make_region(e, r->second));
    g = offset(e, g, r->distance);
    return simplify(e, r->kind == HEAL ? offset(e, g, -r->distance) : g);
}

static koshi_status carry_out(koshi_arena *arena, koshi_position where, const request *r, koshi_polygons *out) {
    engine e = {GEOS_init_r(), arena};
    if (!e.geos)
        return koshi_fail(arena->diag, KOSHI_ENOMEM, where, "out of memory");
    GEOSContext_setErrorMessageHandler_r(e.geos, keep_message, &e);
    GEOSGeometry *result = evaluate(&e, r);
    *out = (koshi_polygons){0};
    const koshi_status status = e.is_out_of_memory ? KOSHI_ENOMEM
                                : result
                                    ? take_areas(&e, result, out)
                                    : koshi_refuse(arena->diag, where, "its polygons cannot be merged: %s", e.message);
    in_place_of(&e, result, NULL);
    GEOS_finish_r(e.geos);
    return status;
}
#else
static koshi_status carry_out(koshi_arena *arena, koshi_position where, const request *r, koshi_polygons *out) {
    (void)r, (void)out;
    return koshi_refuse(arena->diag, where,
                        "this koshi was built without GEOS, which merges polygons; install it (on Debian: libgeos-dev) "
                        "and build again");
}
#endif

koshi_status koshi_flatten_drawing(koshi_arena *arena, koshi_position where, const koshi_drawing *drawing,
                                   koshi_polygons *out) {
    return carry_out(arena, where, &(request){FLATTEN, drawing}, out);
}

koshi_status koshi_combine_regions(koshi_arena *arena, koshi_position where, koshi_set_operation operation,
                                   const koshi_polygons *first, const koshi_polygons *second, koshi_polygons *out) {
    return carry_out(arena, where, &(request){COMBINE, NULL, first, second, operation}, out);
}

koshi_status koshi_offset_region(koshi_arena *arena, koshi_position where, const koshi_polygons *region,
                                 double distance, koshi_polygons *out) {
    return carry_out(arena, where, &(request){OFFSET, .first = region, .distance = distance}, out);
}

koshi_status koshi_heal_region(koshi_arena *arena, koshi_position where, koshi_polygons *region) {
    return carry_out(arena, where, &(request){HEAL, .first = region, .distance = KOSHI_CHORD_ERROR / 2}, region);
}
