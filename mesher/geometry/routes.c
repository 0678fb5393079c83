#include "mesher/geometry/routes.h"

#include "common/numbers.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

double koshi_nearest_on_leg(const koshi_leg *leg, const double point[3], double nearest[3]) {
    double along = 0, square = 0;
    for (int a = 0; a < 3; a++) {
        along += (point[a] - leg->from[a]) * (leg->to[a] - leg->from[a]);
        square += (leg->to[a] - leg->from[a]) * (leg->to[a] - leg->from[a]);
    }
    const double share = along <= 0 ? 0 : along >= square ? 1 : along / square;
    for (int a = 0; a < 3; a++)
        nearest[a] = leg->from[a] + share * (leg->to[a] - leg->from[a]);
    return koshi_distance(point, nearest);
}

/* The least distance between two legs, and the place on the first where it is. */
static double closest_approach(const koshi_leg *p, const koshi_leg *q, double on_p[3]) {
    double uu = 0, uv = 0, vv = 0, uw = 0, vw = 0, on_q[3];
    for (int a = 0; a < 3; a++) {
        const double u = p->to[a] - p->from[a], v = q->to[a] - q->from[a], w = p->from[a] - q->from[a];
        uu += u * u, uv += u * v, vv += v * v, uw += u * w, vw += v * w;
    }
    const double skew = uu * vv - uv * uv;
    const double share = skew > 1e-12 * uu * vv ? fmax(0, fmin(1, (uv * vw - vv * uw) / skew)) : 0;
    for (int a = 0; a < 3; a++)
        on_p[a] = p->from[a] + share * (p->to[a] - p->from[a]);
    koshi_nearest_on_leg(q, on_p, on_q);
    return koshi_nearest_on_leg(p, on_q, on_p);
}

typedef struct {
    double start, low[3], high[3];
    int leg;
} bounds;

static int compare_starts(const void *a, const void *b) {
    const bounds *p = a, *q = b;
    return p->start != q->start ? (p->start < q->start ? -1 : 1) : p->leg - q->leg;
}

/* The axis along which the boxes overlap least. */
static int sparsest_axis(const bounds *boxes, int count) {
    double least = INFINITY;
    int best = 0;
    for (int a = 0; a < 3; a++) {
        double sum = 0, low = INFINITY, high = -INFINITY;
        for (const bounds *box = boxes; box < boxes + count; box++) {
            sum += box->high[a] - box->low[a];
            low = fmin(low, box->low[a]);
            high = fmax(high, box->high[a]);
        }
        if (high > low && sum / (high - low) < least)
            least = sum / (high - low), best = a;
    }
    return best;
}

static koshi_status link_if_touching(koshi_arena *arena, koshi_routes *routes, const bounds *p, const bounds *q) {
    for (int a = 0; a < 3; a++)
        if (p->low[a] > q->high[a] || q->low[a] > p->high[a])
            return KOSHI_OK;
    koshi_leg *const pair[2] = {&routes->legs[p->leg], &routes->legs[q->leg]};
    double at[3];
    const bool touch = closest_approach(pair[0], pair[1], at) <= pair[0]->reach + pair[1]->reach;
    for (int n = 0; n < 2 && touch; n++) {
        KOSHI_APPEND(arena, routes->links, routes->link_count,
                     (koshi_link){n ? p->leg : q->leg, pair[n]->first_link, {at[0], at[1], at[2]}});
        pair[n]->first_link = routes->link_count;
    }
    return KOSHI_OK;
}

koshi_status koshi_link_legs(koshi_arena *arena, koshi_routes *routes) {
    bounds *boxes;
    KOSHI_NEW(arena, boxes, routes->count + 1);
    KOSHI_NEW(arena, routes->queue, routes->count + 1);
    for (int n = 0; n < routes->count; n++) {
        const koshi_leg *leg = &routes->legs[n];
        boxes[n].leg = n;
        for (int a = 0; a < 3; a++) {
            boxes[n].low[a] = fmin(leg->from[a], leg->to[a]) - leg->reach;
            boxes[n].high[a] = fmax(leg->from[a], leg->to[a]) + leg->reach;
        }
    }
    const int axis = sparsest_axis(boxes, routes->count);
    for (int n = 0; n < routes->count; n++)
        boxes[n].start = boxes[n].low[axis];
    qsort(boxes, (size_t)routes->count, sizeof *boxes, compare_starts);
    for (const bounds *p = boxes, *end = boxes + routes->count; p < end; p++)
        for (const bounds *q = p + 1; q < end && q->start <= p->high[axis]; q++)
            KOSHI_TRY(link_if_touching(arena, routes, p, q));
    koshi_free(arena, boxes);
    return KOSHI_OK;
}

bool koshi_legs_touch(koshi_routes *routes, int first, int second) {
    if (routes->asked != first + 1) {
        routes->asked = first + 1;
        for (int n = routes->legs[first].first_link; n; n = routes->links[n - 1].next)
            routes->legs[routes->links[n - 1].leg].touches = routes->asked;
    }
    return first == second || routes->legs[second].touches == routes->asked;
}

/* Breadth first, so each leg is reached over the fewest joints, which on a chain is the only way. */
void koshi_follow_wires(koshi_routes *routes, int leg, const double point[3], double limit) {
    koshi_leg *start = &routes->legs[leg];
    koshi_nearest_on_leg(start, point, start->entry);
    start->travelled = 0;
    start->search = ++routes->search;
    routes->queue[0] = leg;
    for (int head = 0, tail = 1; head < tail; head++) {
        const koshi_leg *here = &routes->legs[routes->queue[head]];
        for (int n = here->first_link; n; n = routes->links[n - 1].next) {
            const koshi_link *link = &routes->links[n - 1];
            koshi_leg *next = &routes->legs[link->leg];
            if (next->search == routes->search)
                continue;
            next->travelled = here->travelled + koshi_distance(here->entry, link->at);
            if (next->travelled > limit)
                continue;
            memcpy(next->entry, link->at, sizeof next->entry);
            next->search = routes->search;
            routes->queue[tail++] = link->leg;
        }
    }
}

double koshi_route_length(const koshi_routes *routes, int leg, const double point[3]) {
    const koshi_leg *end = &routes->legs[leg];
    if (end->search != routes->search)
        return INFINITY;
    double nearest[3];
    koshi_nearest_on_leg(end, point, nearest);
    return end->travelled + koshi_distance(end->entry, nearest);
}
