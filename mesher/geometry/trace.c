#include "mesher/geometry/trace.h"

#include "mesher/geometry/crossings.h"

#include <math.h>

/* Copies of one crossing, as from shapes that abut, would only use up the room. */
static void note_crossing(void *context, double share, const double normal[3]) {
    koshi_trace *t = context;
    for (int n = 0; n < t->count && t->count >= KOSHI_MOST_CROSSINGS / 2; n++)
        if (fabs(t->at[n].share - share) < 1e-6)
            return;
    if (t->count == KOSHI_MOST_CROSSINGS)
        return;
    int place = t->count++;
    for (; place > 0 && t->at[place - 1].share > share; place--)
        t->at[place] = t->at[place - 1];
    t->at[place] = (koshi_crossing){share, {normal[0], normal[1], normal[2]}, t->level};
}

static bool misses_bounds(const koshi_solid *solid, const koshi_segment *line, double slack) {
    int apart = 0;
    for (int a = 0; a < 3; a++) {
        const double from = line->from[a], to = from + line->run[a];
        apart |= (koshi_larger(from, to) < solid->low[a] - slack) | (koshi_smaller(from, to) > solid->high[a] + slack);
        apart |= solid->low[a] == solid->high[a] && fabs(line->run[a]) > slack;
    }
    return apart;
}

/* Returns whether the line comes near any metal. */
static bool follow(const koshi_stack *stack, koshi_segment line, double slack, koshi_trace *t) {
    bool over_metal = false;
    t->stack = stack;
    t->slack = slack;
    t->line = line;
    t->count = 0;
    for (t->level = 0; t->level < stack->count; t->level++) {
        const koshi_solid *solid = koshi_stacked(stack, t->level);
        const bool is_metal = solid->material == KOSHI_CONDUCTOR;
        if (!(is_metal || (over_metal && solid->cuts_metal)) ||
            (solid->kind != KOSHI_SOLID_PATH && misses_bounds(solid, &line, 4 * slack)))
            continue;
        over_metal = true;
        koshi_cross_solid(solid, &line, slack, note_crossing, t);
    }
    return over_metal;
}

void koshi_follow_line(const koshi_stack *stack, koshi_segment line, double slack, koshi_trace *out) {
    follow(stack, line, slack, out);
}

void koshi_trace_metal(const koshi_stack *stack, koshi_segment line, int axis, double slack, koshi_trace *out) {
    out->metal[0] = NULL;
    if (!follow(stack, line, slack, out))
        return;
    /* A stretch too short to tell goes with the one before it. Of crossings that close, the most direct one counts. */
    const double shortest = 2.5 * slack / sqrt(koshi_dot(line.run, line.run));
    const int count = out->count;
    koshi_crossing pending = {0};
    double start = 0, directness = -1;
    bool has_begun = false;
    out->count = 0;
    for (int n = 0; n <= count; n++) {
        const koshi_crossing next = n < count ? out->at[n] : (koshi_crossing){1};
        if (next.share - start > shortest) {
            double point[3];
            koshi_point_on(&line, (start + next.share) / 2, point);
            const koshi_solid *metal =
                axis < 0 ? koshi_metal_at(stack, point, slack) : koshi_metal_on_line(stack, axis, point, slack);
            if (has_begun && !metal != !out->metal[out->count]) {
                const double sign = (koshi_dot(pending.normal, line.run) > 0) == !metal ? 1 : -1;
                for (int a = 0; a < 3; a++)
                    pending.normal[a] *= sign;
                out->at[out->count++] = pending;
            }
            out->metal[out->count] = metal;
            has_begun = true;
            directness = -1;
        }
        if (fabs(koshi_dot(next.normal, line.run)) > directness) {
            directness = fabs(koshi_dot(next.normal, line.run));
            pending = next;
        }
        start = next.share;
    }
}
