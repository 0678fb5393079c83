#include "parser/import/board/artwork.h"

#include "common/numbers.h"

#include <string.h>

/* An island is a plane if it has this share of the board, or this share of the largest island. */
static const double PLANE_OF_BOARD = 0.2, PLANE_OF_LARGEST = 0.5;

typedef struct {
    koshi_arena *arena, *scratch;
    const koshi_design *design;
    koshi_position where;
    koshi_artwork *out;
    koshi_polygons whole; /* the board before it is cropped */
    koshi_xy crop[2];
    koshi_plating *plating; /* of each hole, once it is known */
} etcher;

int koshi_island_at(const koshi_artwork *artwork, int layer, koshi_xy point) {
    const int area = koshi_area_at(&artwork->layers[layer].copper, point);
    return area < 0 ? -1 : artwork->layers[layer].first_island + area;
}

static bool is_in_crop(const etcher *e, koshi_xy low, koshi_xy high, double margin) {
    return high.x + margin >= e->crop[0].x && low.x - margin <= e->crop[1].x && high.y + margin >= e->crop[0].y &&
           low.y - margin <= e->crop[1].y;
}

static bool hole_is_in_crop(const etcher *e, const koshi_hole *hole) {
    return is_in_crop(e, hole->from, hole->from,
                      hole->diameter / 2 + hypot(hole->to.x - hole->from.x, hole->to.y - hole->from.y));
}

static koshi_status flatten_in_crop(const etcher *e, const koshi_drawing *drawing, koshi_polygons *out) {
    koshi_drawing near = {0};
    for (const koshi_imprint *mark = drawing->items; mark && mark < drawing->items + drawing->count; mark++)
        if (is_in_crop(e, mark->area.low, mark->area.high, mark->width))
            KOSHI_APPEND(e->scratch, near.items, near.count, *mark);
    return koshi_flatten_drawing(e->scratch, e->where, &near, out);
}

static koshi_status apply(const etcher *e, koshi_set_operation operation, const koshi_pen *pen,
                          koshi_polygons *region) {
    koshi_polygons drawn;
    KOSHI_TRY(pen->status);
    if (pen->drawing->count == 0)
        return KOSHI_OK;
    KOSHI_TRY(koshi_flatten_drawing(e->scratch, e->where, pen->drawing, &drawn));
    return koshi_combine_regions(e->scratch, e->where, operation, region, &drawn, region);
}

static koshi_pen pen_for(const etcher *e, koshi_drawing *drawing) {
    return (koshi_pen){e->scratch, KOSHI_IN_PLACE, drawing, .where = e->where};
}

static void draw_box(koshi_pen *pen, koshi_xy low, koshi_xy high) {
    koshi_pen_rectangle(pen, (koshi_xy){(low.x + high.x) / 2, (low.y + high.y) / 2},
                        (koshi_xy){high.x - low.x, high.y - low.y}, 0);
    koshi_pen_mark(pen, true, 0);
}

static void draw_hole(koshi_pen *pen, const koshi_hole *hole) {
    koshi_pen_to(pen, hole->from);
    koshi_pen_to(pen, hole->to);
    koshi_pen_mark(pen, false, hole->diameter);
}

static void widen(koshi_xy box[2], const koshi_area *area, double margin) {
    box[0] = (koshi_xy){fmin(box[0].x, area->low.x - margin), fmin(box[0].y, area->low.y - margin)};
    box[1] = (koshi_xy){fmax(box[1].x, area->high.x + margin), fmax(box[1].y, area->high.y + margin)};
}

/* The pen's track has a hole wherever the outline closes. A loop within another is a cut-out. */
static koshi_status trace_outline(etcher *e) {
    const koshi_design *design = e->design;
    koshi_polygons tracks, loop;
    koshi_xy copper[2] = {{INFINITY, INFINITY}, {-INFINITY, -INFINITY}};
    KOSHI_TRY(koshi_flatten_drawing(e->scratch, e->where, &design->drawings[KOSHI_OUTLINE], &tracks));
    for (int n = 0; n < tracks.count; n++) {
        koshi_area filled = tracks.items[n];
        if (filled.hole_count == 0) {
            koshi_warn(
                e->arena->diag, e->where,
                "the outline's line that starts at (%.2f, %.2f) mm does not close, and is left out; join its ends",
                filled.corners[0].x, design->y_sign * filled.corners[0].y);
            continue;
        }
        filled.corner_count = filled.hole_starts[0];
        filled.hole_count = 0;
        KOSHI_TRY(
            koshi_offset_region(e->scratch, e->where, &(koshi_polygons){&filled, 1}, -KOSHI_OUTLINE_PEN / 2, &loop));
        KOSHI_TRY(koshi_combine_regions(e->scratch, e->where, KOSHI_EXCLUSIVE_OR, &e->whole, &loop, &e->whole));
    }
    if (e->whole.count)
        return KOSHI_OK;
    for (const koshi_drawing *d = design->drawings; d < design->drawings + design->copper_count; d++)
        for (int n = 0; n < d->count; n++)
            widen(copper, &d->items[n].area, d->items[n].width / 2);
    if (!(copper[0].x < copper[1].x))
        return koshi_refuse(e->arena->diag, e->where, "the board has neither an outline nor copper");
    koshi_warn(e->arena->diag, e->where, "the board has no closed outline, so it is taken to end with its copper");
    koshi_pen pen = pen_for(e, &(koshi_drawing){0});
    draw_box(&pen, copper[0], copper[1]);
    return apply(e, KOSHI_UNION, &pen, &e->whole);
}

static koshi_status cut_substrate(etcher *e) {
    koshi_artwork *out = e->out;
    koshi_pen pen = pen_for(e, &(koshi_drawing){0});
    koshi_xy box[2] = {{INFINITY, INFINITY}, {-INFINITY, -INFINITY}};
    for (int n = 0; n < e->whole.count; n++)
        widen(box, &e->whole.items[n], 0);
    out->low = (koshi_xy){fmax(box[0].x, e->crop[0].x), fmax(box[0].y, e->crop[0].y)};
    out->high = (koshi_xy){fmin(box[1].x, e->crop[1].x), fmin(box[1].y, e->crop[1].y)};
    if (out->low.x < out->high.x && out->low.y < out->high.y) {
        draw_box(&pen, out->low, out->high);
        out->substrate = e->whole;
        KOSHI_TRY(apply(e, KOSHI_INTERSECTION, &pen, &out->substrate));
    }
    const double y[2] = {0.0 + e->design->y_sign * box[0].y, 0.0 + e->design->y_sign * box[1].y};
    if (out->substrate.count == 0)
        return koshi_refuse(e->arena->diag, e->where,
                            "'crop' leaves nothing of the board, which has x from %.2f to %.2f mm and y from %.2f to "
                            "%.2f mm",
                            box[0].x, box[1].x, fmin(y[0], y[1]), fmax(y[0], y[1]));
    e->crop[0] = out->low;
    e->crop[1] = out->high;
    return KOSHI_OK;
}

static koshi_xy middle_of(const koshi_hole *hole) {
    return (koshi_xy){(hole->from.x + hole->to.x) / 2, (hole->from.y + hole->to.y) / 2};
}

static bool wall_meets(const koshi_polygons *copper, const koshi_hole *hole) {
    bool meets = false;
    const double reach = hole->diameter / 2 + KOSHI_CHORD_ERROR;
    for (int n = 0; n < 8 && !meets; n++) {
        const koshi_xy end = n % 2 ? hole->from : hole->to;
        meets = koshi_area_at(copper, (koshi_xy){end.x + reach * cos(n * KOSHI_PI / 4),
                                                 end.y + reach * sin(n * KOSHI_PI / 4)}) >= 0;
    }
    return meets;
}

static koshi_status etch_layer(const etcher *e, int layer) {
    const koshi_design *design = e->design;
    koshi_polygons *copper = &e->out->layers[layer].copper;
    koshi_pen pen = pen_for(e, &(koshi_drawing){0});
    KOSHI_TRY(flatten_in_crop(e, &design->drawings[layer], copper));
    if (design->is_negative[layer])
        KOSHI_TRY(koshi_combine_regions(e->scratch, e->where, KOSHI_DIFFERENCE, &e->out->substrate, copper, copper));
    KOSHI_TRY(koshi_index_region(e->scratch, copper));
    for (int n = 0; n < design->rings.count; n++) {
        const koshi_optional_ring *ring = &design->rings.items[n];
        if (ring->layer != layer)
            continue;
        /* A track may end anywhere on the pad. */
        koshi_pad pad = {0};
        koshi_fit_pad(&ring->marks, 0, &pad);
        const koshi_hole inside = {ring->at, ring->at, 0.7 * fmin(pad.size.x, pad.size.y)};
        const bool is_joined = koshi_area_at(copper, ring->at) >= 0 || wall_meets(copper, &inside);
        for (int m = 0; is_joined && m < ring->marks.count; m++)
            koshi_pen_stamp(&pen, &ring->marks.items[m]);
    }
    KOSHI_TRY(apply(e, KOSHI_UNION, &pen, copper));
    return copper->grid ? KOSHI_OK : koshi_index_region(e->scratch, copper);
}

/* A hole of unknown kind is plated if its wall meets the copper of two layers. A plated hole is taken to be solid, so
 * a ring round it is filled in. */
static koshi_status drill_holes(etcher *e) {
    const koshi_design *design = e->design;
    koshi_drawing fillings[KOSHI_MOST_COPPER] = {{0}};
    koshi_pen pen = pen_for(e, NULL), bare = pen_for(e, &(koshi_drawing){0});
    KOSHI_NEW(e->scratch, e->plating, design->holes.count + 1);
    for (int n = 0; n < design->holes.count; n++) {
        const koshi_hole *hole = &design->holes.items[n];
        int joined = 0;
        if (!hole_is_in_crop(e, hole))
            continue;
        for (int layer = hole->first; layer <= hole->last && hole->plating == KOSHI_PLATED_IN_COPPER; layer++)
            joined += wall_meets(&e->out->layers[layer].copper, hole);
        e->plating[n] = hole->plating == KOSHI_PLATED || joined > 1 ? KOSHI_PLATED : KOSHI_UNPLATED;
        if (e->plating[n] == KOSHI_UNPLATED)
            draw_hole(&bare, hole);
        for (int layer = hole->first; layer <= hole->last && e->plating[n] == KOSHI_PLATED; layer++) {
            const koshi_polygons *copper = &e->out->layers[layer].copper;
            pen.drawing = &fillings[layer];
            if (koshi_area_at(copper, middle_of(hole)) < 0 && wall_meets(copper, hole))
                draw_hole(&pen, &(koshi_hole){hole->from, hole->to, hole->diameter + 4 * KOSHI_CHORD_ERROR});
        }
    }
    for (int layer = 0; layer < design->copper_count; layer++) {
        pen.drawing = &fillings[layer];
        KOSHI_TRY(apply(e, KOSHI_UNION, &pen, &e->out->layers[layer].copper));
    }
    return apply(e, KOSHI_DIFFERENCE, &bare, &e->out->substrate);
}

static koshi_status finish_layers(const etcher *e) {
    koshi_artwork *out = e->out;
    for (koshi_copper_layer *layer = out->layers; layer < out->layers + out->layer_count; layer++) {
        KOSHI_TRY(koshi_combine_regions(e->scratch, e->where, KOSHI_INTERSECTION, &layer->copper, &out->substrate,
                                        &layer->copper));
        KOSHI_TRY(koshi_heal_region(e->arena, e->where, &layer->copper));
        KOSHI_TRY(koshi_index_region(e->arena, &layer->copper));
        layer->first_island = out->islands.count;
        for (int n = 0; n < layer->copper.count; n++)
            KOSHI_APPEND(e->arena, out->islands.items, out->islands.count, (koshi_island){out->islands.count});
    }
    for (int side = 0; side < 2; side++) {
        koshi_polygons openings;
        if (!e->design->has_mask[side])
            continue;
        KOSHI_TRY(flatten_in_crop(e, &e->design->drawings[KOSHI_TOP_MASK + side], &openings));
        KOSHI_TRY(
            koshi_combine_regions(e->arena, e->where, KOSHI_DIFFERENCE, &out->substrate, &openings, &out->masks[side]));
    }
    KOSHI_TRY(koshi_heal_region(e->arena, e->where, &out->substrate));
    return koshi_index_region(e->arena, &out->substrate);
}

static int conductor_of(koshi_island *islands, int n) {
    while (islands[n].conductor != n)
        n = islands[n].conductor = islands[islands[n].conductor].conductor;
    return n;
}

static koshi_status plate_hole(const etcher *e, const koshi_hole *hole) {
    koshi_artwork *out = e->out;
    koshi_via via = {middle_of(hole), hole->diameter / 2, hole->first, hole->last};
    const bool is_on_board = koshi_area_at(&out->substrate, via.at) >= 0;
    if (!is_on_board || hole->from.x != hole->to.x || hole->from.y != hole->to.y) {
        koshi_barrel barrel = {out->substrate, hole->first, hole->last};
        koshi_pen pen = pen_for(e, &(koshi_drawing){0});
        draw_hole(&pen, hole);
        KOSHI_TRY(apply(e, KOSHI_INTERSECTION, &pen, &barrel.region));
        KOSHI_TRY(koshi_heal_region(e->arena, e->where, &barrel.region));
        KOSHI_APPEND(e->arena, out->barrels.items, out->barrels.count, barrel);
    }
    if (!is_on_board || via.first == via.last)
        return KOSHI_OK;
    for (int layer = via.first, joined = -1; layer <= via.last; layer++) {
        const int island = via.islands[layer] = koshi_island_at(out, layer, via.at);
        if (island >= 0 && joined >= 0)
            out->islands.items[conductor_of(out->islands.items, island)].conductor =
                conductor_of(out->islands.items, joined);
        joined = island >= 0 ? island : joined;
    }
    KOSHI_APPEND(e->arena, out->vias.items, out->vias.count, via);
    return KOSHI_OK;
}

static void find_planes(koshi_artwork *out) {
    koshi_island *islands = out->islands.items;
    double board = 0, largest = 0;
    for (int n = 0; n < out->substrate.count; n++)
        board += koshi_size_of_area(&out->substrate.items[n]);
    for (int pass = 0; pass < 2; pass++)
        for (const koshi_copper_layer *layer = out->layers; layer < out->layers + out->layer_count; layer++)
            for (int n = 0; n < layer->copper.count; n++) {
                const double size = koshi_size_of_area(&layer->copper.items[n]);
                largest = fmax(largest, size);
                islands[layer->first_island + n].is_plane =
                    size >= fmin(PLANE_OF_BOARD * board, PLANE_OF_LARGEST * largest);
            }
    for (int n = 0; n < out->islands.count; n++) {
        islands[n].conductor = conductor_of(islands, n);
        islands[islands[n].conductor].is_grounded |= islands[n].is_plane;
    }
    for (int n = 0; n < out->islands.count; n++)
        islands[n].is_grounded = islands[islands[n].conductor].is_grounded;
    for (koshi_via *via = out->vias.items; via && via < out->vias.items + out->vias.count; via++)
        for (int layer = via->first; layer <= via->last; layer++)
            via->meets_plane |= via->islands[layer] >= 0 && islands[via->islands[layer]].is_plane;
}

static koshi_status tell_omissions(const etcher *e) {
    const koshi_omission *all = e->design->omissions.items;
    const int count = e->design->omissions.count;
    const char *told = NULL;
    for (int n = 0; n < count; n++) {
        if (!is_in_crop(e, all[n].low, all[n].high, 0) || all[n].what == told)
            continue;
        if (all[n].is_fatal)
            return koshi_refuse(e->arena->diag, all[n].where, "%s; %s", all[n].what, all[n].remedy);
        int alike = 0;
        for (int m = n; m < count; m++)
            alike += all[m].what == all[n].what && is_in_crop(e, all[m].low, all[m].high, 0);
        koshi_warn(e->arena->diag, all[n].where, "%s (%d in all); %s", all[n].what, alike, all[n].remedy);
        told = all[n].what;
    }
    return KOSHI_OK;
}

koshi_status koshi_make_artwork(koshi_arena *arena, koshi_arena *scratch, const koshi_design *design,
                                const koshi_xy crop[2], koshi_artwork *out) {
    etcher e = {arena, scratch, design, design->where, out, .crop = {crop[0], crop[1]}};
    *out = (koshi_artwork){design->copper_count};
    KOSHI_TRY(trace_outline(&e));
    KOSHI_TRY(cut_substrate(&e));
    KOSHI_TRY(tell_omissions(&e));
    for (int layer = 0; layer < out->layer_count; layer++)
        KOSHI_TRY(etch_layer(&e, layer));
    KOSHI_TRY(drill_holes(&e));
    KOSHI_TRY(finish_layers(&e));
    for (int n = 0; n < design->holes.count; n++)
        if (e.plating[n] == KOSHI_PLATED)
            KOSHI_TRY(plate_hole(&e, &design->holes.items[n]));
    find_planes(out);
    return KOSHI_OK;
}
