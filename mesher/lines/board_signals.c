#include "mesher/lines/board_signals.h"

#include "common/numbers.h"
#include "kernels/fdtd/grid.h"

enum { MOST_HOPS = 8 };

/* In wavelengths: the widest strip of a plane's own copper, and the length over which close copper takes a signal. */
static const double WIDEST_STRIP = 1.0 / 12, COUPLED_LENGTH = 1.0 / 40;

/* In wavelengths: how far a signal follows a pour from a part's pad, and the rim that coupling may add at one hop
 * without being taken for routing, which no resonator is as long as. */
static const double LEASH = 1.0 / 8, MOST_COUPLED = 4;

/* In wavelengths: a rim that stays this near vias to a plane, from one tie to the next, is ground and cannot resonate.
 */
static const double STITCHED = 1.0 / 12;

/* A part of more ohms than this passes no signal on. */
static const double BLOCKING = 500;

/* In millimetres: how far from a via or a pad its rims are sought. */
static const double NEAR = 1.5;

typedef struct {
    koshi_xy at;
    int layer, island; /* -1 if the point is on no copper */
} terminal;

typedef struct {
    koshi_arena *arena;
    const koshi_model *model;
    const koshi_artwork *artwork;
    koshi_board_rims *rims;
    double wavelength;
    int *queue, head, tail, hops;
    double leash;       /* of the samples that are being reached */
    double *leashes;    /* for each sample: how much farther its signal may go on a plane that lies over other copper */
    bool *is_tied;      /* for each sample: a via to a plane is close by */
    bool *is_passed;    /* for each via */
    bool *may_resonate; /* for each sample */
    double *coupling;   /* for each island: a length */
} follower;

static void reach_sample(follower *f, int n) {
    if (n >= 0 && f->rims->samples[n].hops < 0) {
        f->rims->samples[n].hops = f->hops;
        f->leashes[n] = f->leash;
        f->queue[f->tail++] = n;
    }
}

/* The rims that are about as near to a point as the nearest. */
static void reach_round(follower *f, terminal t, double reach) {
    const int nearest = t.layer < 0 ? -1 : koshi_nearest_rim(f->rims, t.at, t.layer, t.island, reach, false);
    if (nearest < 0)
        return;
    reach = 1.5 * koshi_distance_to_rim(&f->rims->samples[nearest], t.at) + f->rims->spacing;
    KOSHI_FOR_NEAR (n, &f->rims->tree, koshi_square_on_layer(t.at, t.layer, reach)) {
        const koshi_rim_sample *sample = &f->rims->samples[n];
        if (sample->layer == t.layer && (t.island < 0 || sample->island == t.island) &&
            koshi_distance_to_rim(sample, t.at) <= reach)
            reach_sample(f, n);
    }
}

/* An end of a port or load, which may lie on a rim, so it is looked for a little way on. */
static terminal terminal_of(const koshi_artwork *artwork, const koshi_lumped *item, int end) {
    const bool is_single = koshi_given(&item->origin, "at");
    const double *own = is_single ? item->at : end ? item->to : item->from, *other = end ? item->from : item->to;
    const double length = is_single ? 0 : hypot(own[0] - other[0], own[1] - other[1]);
    const double on = length > 0 ? 2 * KOSHI_CHORD_ERROR / length : 0;
    terminal t = {{1e3 * own[0] + on * (own[0] - other[0]), 1e3 * own[1] + on * (own[1] - other[1])}, -1, -1};
    for (int layer = 0; layer < artwork->layer_count; layer++)
        if (is_single ? fabs(1e3 * own[2] - artwork->layers[layer].level) < NEAR && t.island < 0
                      : 1e3 * own[2] > artwork->layers[layer].bottom - KOSHI_CHORD_ERROR &&
                            1e3 * own[2] < artwork->layers[layer].top + KOSHI_CHORD_ERROR)
            t.island = koshi_island_at(artwork, t.layer = layer, t.at);
    return t;
}

static bool is_plane(const follower *f, int island) {
    return island >= 0 && f->artwork->islands.items[island].is_plane;
}

static int conductor_of(const follower *f, terminal t) {
    return t.island < 0 ? -1 : f->artwork->islands.items[t.island].conductor;
}

static void tie_to_planes(const follower *f) {
    for (int v = 0; v < f->artwork->vias.count; v++) {
        const koshi_via *via = &f->artwork->vias.items[v];
        for (int layer = via->first; layer <= via->last && via->meets_plane; layer++) {
            const double reach = via->radius + (is_plane(f, via->islands[layer]) ? NEAR : NEAR / 3);
            KOSHI_FOR_NEAR (n, &f->rims->tree, koshi_square_on_layer(via->at, layer, reach))
                f->is_tied[n] |= f->rims->samples[n].island == via->islands[layer] &&
                                 koshi_distance_to_rim(&f->rims->samples[n], via->at) < reach;
        }
    }
}

static koshi_status find_resonators(const follower *f) {
    const double reach = STITCHED * f->wavelength;
    bool *is_stitched;
    KOSHI_NEW(f->arena, is_stitched, f->rims->count + 1);
    for (int v = 0; v < f->artwork->vias.count; v++) {
        const koshi_via *via = &f->artwork->vias.items[v];
        for (int layer = via->first; layer <= via->last && via->meets_plane; layer++)
            if (via->islands[layer] >= 0 && !is_plane(f, via->islands[layer]))
                KOSHI_FOR_NEAR (n, &f->rims->tree, koshi_square_on_layer(via->at, layer, reach))
                    is_stitched[n] |= f->rims->samples[n].island == via->islands[layer] &&
                                      koshi_distance_to_rim(&f->rims->samples[n], via->at) < reach;
    }
    for (int n = 0; n < f->rims->count; n++) {
        if (is_stitched[n] || f->is_tied[n] || is_plane(f, f->rims->samples[n].island))
            continue;
        f->may_resonate[n] = true;
        for (int way = 0; way < 2; way++)
            for (int at = f->rims->samples[n].beside[way]; !f->is_tied[at] && !f->may_resonate[at];
                 at = f->rims->samples[at].beside[way])
                f->may_resonate[at] = true;
    }
    return KOSHI_OK;
}

static bool ends_signal(const follower *f, int n) {
    const koshi_rim_sample *sample = &f->rims->samples[n];
    if (f->is_tied[n] || !is_plane(f, sample->island))
        return f->is_tied[n];
    /* At a strip's bend or end, no side lies across it for a short way. */
    const double widest = WIDEST_STRIP * f->wavelength;
    for (int way = 0; way < 2; way++)
        for (int step = 0, at = n; step * f->rims->spacing < widest / 2; step++, at = f->rims->samples[at].beside[way])
            if (f->rims->samples[at].width < widest)
                return false;
    return true;
}

static void spread(follower *f) {
    for (; f->head < f->tail; f->head++) {
        const int n = f->queue[f->head];
        const koshi_rim_sample *sample = &f->rims->samples[n];
        f->leash = f->leashes[n] - (is_plane(f, sample->island) && isfinite(sample->height) ? f->rims->spacing : 0);
        if (f->leash < 0 || ends_signal(f, n))
            continue;
        reach_sample(f, sample->beside[0]);
        reach_sample(f, sample->beside[1]);
        if (!is_plane(f, sample->island) || sample->width < WIDEST_STRIP * f->wavelength)
            reach_sample(f, sample->across);
        if (sample->facing >= 0 && !f->is_tied[sample->facing]) {
            const double field = fmin(sample->height, 2 * sample->width); /* how far it reaches from the rim */
            f->coupling[f->rims->samples[sample->facing].island] +=
                f->rims->spacing * pow(fmin(1, field / sample->gap), 3);
        }
    }
}

static bool is_live(const follower *f, terminal t, double reach) {
    return t.island >= 0 && koshi_nearest_rim(f->rims, t.at, t.layer, t.island, reach, true) >= 0;
}

static void pass_vias(follower *f) {
    f->leash = INFINITY;
    for (int v = 0; v < f->artwork->vias.count; v++) {
        const koshi_via *via = &f->artwork->vias.items[v];
        bool is_reached = false;
        for (int layer = via->first; layer <= via->last && !via->meets_plane && !f->is_passed[v]; layer++)
            is_reached = is_reached || is_live(f, (terminal){via->at, layer, via->islands[layer]}, via->radius + NEAR);
        for (int layer = via->first; layer <= via->last && is_reached; layer++)
            reach_round(f, (terminal){via->at, layer, via->islands[layer]}, via->radius + NEAR);
        f->is_passed[v] |= is_reached;
    }
}

/* A part on a supply plane that a port drives is reached wherever it is. */
static bool is_on_driven_plane(const follower *f, const terminal *ports, terminal t) {
    for (const terminal *ends = ports; ends < ports + 2 * (size_t)f->model->ports.count; ends += 2)
        if (t.island >= 0 && f->artwork->islands.items[t.island].is_grounded &&
            conductor_of(f, ends[1]) == conductor_of(f, t) && conductor_of(f, ends[0]) != conductor_of(f, t))
            return true;
    return false;
}

static bool passes_signal(const follower *f, const koshi_lumped *part) {
    const double omega = 2 * KOSHI_PI * koshi_band_centre(f->model);
    const double ohms =
        part->resistance + omega * part->inductance + (part->capacitance > 0 ? 1 / (omega * part->capacitance) : 0);
    return !part->is_incidental || (f->hops == 0 && ohms < BLOCKING);
}

static void pass_loads(follower *f, const terminal *ports, const terminal *loads, bool *live_loads) {
    for (int n = 0; n < f->model->loads.count; n++) {
        const terminal *ends = &loads[2 * (size_t)n];
        bool is_reached = !f->model->loads.items[n].is_incidental;
        for (int end = 0; end < 2 && !live_loads[n]; end++)
            is_reached =
                is_reached || is_on_driven_plane(f, ports, ends[end]) || is_live(f, ends[end], 1.5 * f->rims->spacing);
        f->leash = LEASH * f->wavelength;
        for (int end = 0; end < 2 && is_reached && !live_loads[n]; end++)
            if (ends[end].island >= 0 && passes_signal(f, &f->model->loads.items[n]))
                reach_round(f, ends[end], NEAR);
        live_loads[n] |= is_reached;
    }
}

static void cross_gaps(follower *f) {
    f->leash = INFINITY;
    for (int q = 0, end = f->tail; q < end; q++) {
        const koshi_rim_sample *sample = &f->rims->samples[f->queue[q]];
        const int island = sample->facing < 0 ? -1 : f->rims->samples[sample->facing].island;
        if (island >= 0 && f->may_resonate[sample->facing] && f->coupling[island] > COUPLED_LENGTH * f->wavelength)
            reach_sample(f, sample->facing);
    }
}

/* A connector or a pin brings a signal to the strips that it touches. */
static void reach_from_metal(follower *f, const koshi_solid *metal) {
    const double low[3] = {1e3 * metal->low[0] - NEAR / 3, 1e3 * metal->low[1] - NEAR / 3, 0};
    const double high[3] = {1e3 * metal->high[0] + NEAR / 3, 1e3 * metal->high[1] + NEAR / 3, KOSHI_MOST_COPPER};
    const koshi_bounds box = koshi_bounds_of(low, high, 0);
    KOSHI_FOR_NEAR (n, &f->rims->tree, box) {
        const koshi_rim_sample *sample = &f->rims->samples[n];
        const koshi_copper_layer *layer = &f->artwork->layers[sample->layer];
        const double at[3] = {sample->at.x, sample->at.y, 0};
        if (koshi_bounds_meet(&box, at, at) && 1e3 * metal->low[2] < layer->top + KOSHI_CHORD_ERROR &&
            1e3 * metal->high[2] > layer->bottom - KOSHI_CHORD_ERROR &&
            !f->artwork->islands.items[sample->island].is_grounded)
            reach_sample(f, n);
    }
}

static koshi_status find_terminals(const follower *f, const koshi_lumped *items, int count, terminal **out) {
    KOSHI_NEW(f->arena, *out, 2 * count + 1);
    for (int n = 0; n < 2 * count; n++)
        (*out)[n] = terminal_of(f->artwork, &items[n / 2], n % 2);
    return KOSHI_OK;
}

koshi_status koshi_follow_signals(koshi_arena *arena, const koshi_model *model, const koshi_geometry *geometry,
                                  double wavelength, koshi_board_rims *rims, bool *live_loads) {
    follower f = {arena, model, rims->artwork, rims, wavelength, .leash = INFINITY};
    terminal *ports, *loads;
    KOSHI_NEW(arena, f.queue, rims->count + 1);
    KOSHI_NEW(arena, f.leashes, rims->count + 1);
    KOSHI_NEW(arena, f.is_tied, rims->count + 1);
    KOSHI_NEW(arena, f.is_passed, f.artwork->vias.count + 1);
    KOSHI_NEW(arena, f.may_resonate, rims->count + 1);
    KOSHI_NEW(arena, f.coupling, f.artwork->islands.count + 1);
    KOSHI_TRY(find_terminals(&f, model->ports.items, model->ports.count, &ports));
    KOSHI_TRY(find_terminals(&f, model->loads.items, model->loads.count, &loads));
    tie_to_planes(&f);
    KOSHI_TRY(find_resonators(&f));
    for (int n = 0; n < 2 * model->ports.count; n++)
        if (n % 2 || !is_plane(&f, ports[n].island))
            reach_round(&f, ports[n], wavelength / 4);
    for (const koshi_solid *solid = geometry->solids; solid < geometry->solids + geometry->count; solid++)
        if (solid->material == KOSHI_CONDUCTOR && !solid->shape->is_of_board)
            reach_from_metal(&f, solid);
    for (int n = f.tail ? rims->count : 0; n < rims->count; n++) /* what lights the board is outside it */
        reach_sample(&f, n);
    for (; f.hops <= MOST_HOPS && f.head < f.tail; cross_gaps(&f)) {
        const int before = f.head;
        while (f.head < f.tail) {
            spread(&f);
            pass_vias(&f);
            pass_loads(&f, ports, loads, live_loads);
        }
        if (f.hops++ > 0 && f.tail - before > fmax(2.0 * before, MOST_COUPLED * wavelength / rims->spacing)) {
            while (f.tail > before)
                rims->samples[f.queue[--f.tail]].hops = -1;
            break;
        }
    }
    return KOSHI_OK;
}
