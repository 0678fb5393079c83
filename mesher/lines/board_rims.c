#include "mesher/lines/board_rims.h"

#include "common/numbers.h"

enum { MOST_SAMPLES = 1000000, LEAST_ON_RING = 4 };

/* Two sides bound a strip or a gap if they face each other to within 25 degrees. */
static const double FACING = -0.9;

typedef struct {
    koshi_xy from, to;
    int layer;
    int first_sample, sample_count; /* of its ring */
    double start, end;              /* in samples, along that */
} side;

typedef struct {
    koshi_arena *arena;
    koshi_board_rims *rims;
    KOSHI_LIST(side) sides;
    koshi_box_tree tree;
} sampler;

static double ring_length(const koshi_area *area, int ring) {
    const int first = koshi_ring_start(area, ring), end = koshi_ring_start(area, ring + 1);
    double length = 0;
    for (int p = end - 1, q = first; q < end; p = q++)
        length += hypot(area->corners[q].x - area->corners[p].x, area->corners[q].y - area->corners[p].y);
    return length;
}

static koshi_xy outward_of(const side *s) {
    const double length = hypot(s->to.x - s->from.x, s->to.y - s->from.y);
    return (koshi_xy){(s->to.y - s->from.y) / length, (s->from.x - s->to.x) / length};
}

static koshi_status sample_ring(sampler *s, const koshi_area *area, int ring, int layer, int island) {
    koshi_board_rims *rims = s->rims;
    const int first = koshi_ring_start(area, ring), corners = koshi_ring_start(area, ring + 1) - first;
    const double length = ring_length(area, ring);
    const int count = (int)fmax(LEAST_ON_RING, ceil(length / rims->spacing)), base = rims->count;
    double start = 0;
    for (int c = 0; c < corners; c++) {
        side own = {area->corners[first + c], area->corners[first + (c + 1) % corners], layer, base, count, start};
        const koshi_xy run = {own.to.x - own.from.x, own.to.y - own.from.y};
        own.end = start += hypot(run.x, run.y) / length * count;
        if (own.end > own.start)
            KOSHI_APPEND(s->arena, s->sides.items, s->sides.count, own);
        for (int n = rims->count - base; n < count && n + 0.5 < own.end; n++) {
            const double share = (n + 0.5 - own.start) / (own.end - own.start);
            KOSHI_APPEND(s->arena, rims->samples, rims->count,
                         (koshi_rim_sample){{own.from.x + share * run.x, own.from.y + share * run.y},
                                            outward_of(&own),
                                            layer,
                                            island,
                                            {base + (n + count - 1) % count, base + (n + 1) % count},
                                            .hops = -1});
        }
    }
    return KOSHI_OK;
}

static koshi_bounds box_between(koshi_xy p, koshi_xy q, int layer) {
    return (koshi_bounds){{fmin(p.x, q.x), fmin(p.y, q.y), layer}, {fmax(p.x, q.x), fmax(p.y, q.y), layer}};
}

/* The first side that a ray crosses within `*distance`, which becomes its own; or NULL. */
static const side *first_crossed(const sampler *s, int layer, koshi_xy from, koshi_xy way, double *distance) {
    const koshi_bounds box =
        box_between(from, (koshi_xy){from.x + *distance * way.x, from.y + *distance * way.y}, layer);
    const side *found = NULL;
    KOSHI_FOR_NEAR (n, &s->tree, box) {
        const side *other = &s->sides.items[n];
        const double at = other->layer == layer ? koshi_ray_meets_side(from, way, other->from, other->to) : INFINITY;
        if (at > 1e-3 * KOSHI_CHORD_ERROR && at < *distance)
            *distance = at, found = other;
    }
    return found;
}

/* Gives the distance to the side that faces a sample across the copper (`sense` -1) or the gap (1), and its sample. */
static double look(const sampler *s, const koshi_rim_sample *sample, int sense, double reach, int *seen) {
    const koshi_xy way = {sense * sample->normal.x, sense * sample->normal.y};
    const side *other = first_crossed(s, sample->layer, sample->at, way, &reach);
    *seen = -1;
    if (!other || outward_of(other).x * sample->normal.x + outward_of(other).y * sample->normal.y > FACING)
        return INFINITY;
    const double share =
        hypot(sample->at.x + reach * way.x - other->from.x, sample->at.y + reach * way.y - other->from.y) /
        hypot(other->to.x - other->from.x, other->to.y - other->from.y);
    *seen = other->first_sample +
            koshi_min(other->sample_count - 1, (int)(other->start + share * (other->end - other->start)));
    return reach;
}

/* Copper that ends along with the rim, as stacked pads do, does not draw its field. */
static double height_at(const sampler *s, const koshi_rim_sample *sample, double reach) {
    const koshi_artwork *artwork = s->rims->artwork;
    double least = INFINITY;
    for (int layer = 0; layer < artwork->layer_count; layer++) {
        const double height = fabs(artwork->layers[layer].level - artwork->layers[sample->layer].level);
        const koshi_xy at = {sample->at.x + height / 4 * sample->normal.x,
                             sample->at.y + height / 4 * sample->normal.y};
        if (layer != sample->layer && height < fmin(reach, least) && koshi_island_at(artwork, layer, at) >= 0)
            least = height;
    }
    return least;
}

static koshi_status index_all(sampler *s) {
    koshi_board_rims *rims = s->rims;
    koshi_bounds *boxes;
    KOSHI_NEW(s->arena, boxes, koshi_max(s->sides.count, rims->count) + 1);
    for (int n = 0; n < s->sides.count; n++) {
        const side *own = &s->sides.items[n];
        boxes[n] = box_between(own->from, own->to, own->layer);
    }
    KOSHI_TRY(koshi_grow_tree(s->arena, boxes, s->sides.count, &s->tree));
    for (int n = 0; n < rims->count; n++)
        boxes[n] = koshi_square_on_layer(rims->samples[n].at, rims->samples[n].layer, 0);
    return koshi_grow_tree(s->arena, boxes, rims->count, &rims->tree);
}

koshi_status koshi_sample_rims(koshi_arena *arena, const koshi_artwork *artwork, double spacing, double reach,
                               koshi_board_rims *out) {
    sampler s = {arena, out};
    double length = 0;
    *out = (koshi_board_rims){artwork};
    for (int pass = 0; pass < 2; pass++) {
        out->spacing = fmax(spacing, length / MOST_SAMPLES);
        for (int layer = 0; layer < artwork->layer_count; layer++) {
            const koshi_polygons *copper = &artwork->layers[layer].copper;
            for (int n = 0; n < copper->count; n++)
                for (int ring = 0; ring <= copper->items[n].hole_count; ring++)
                    if (pass)
                        KOSHI_TRY(
                            sample_ring(&s, &copper->items[n], ring, layer, artwork->layers[layer].first_island + n));
                    else
                        length += ring_length(&copper->items[n], ring);
        }
    }
    KOSHI_TRY(index_all(&s));
    for (int n = 0; n < out->count; n++) {
        koshi_rim_sample *sample = &out->samples[n];
        sample->width = look(&s, sample, -1, reach, &sample->across);
        sample->gap = look(&s, sample, 1, reach, &sample->facing);
        sample->height = height_at(&s, sample, reach);
    }
    return KOSHI_OK;
}

int koshi_nearest_rim(const koshi_board_rims *rims, koshi_xy at, int layer, int island, double reach, bool is_live) {
    int nearest = -1;
    KOSHI_FOR_NEAR (n, &rims->tree, koshi_square_on_layer(at, layer, reach)) {
        const koshi_rim_sample *sample = &rims->samples[n];
        if (sample->layer == layer && (island < 0 || sample->island == island) && (!is_live || sample->hops >= 0) &&
            koshi_distance_to_rim(sample, at) < reach)
            reach = koshi_distance_to_rim(sample, at), nearest = n;
    }
    return nearest;
}
