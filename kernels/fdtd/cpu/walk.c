#include "kernels/fdtd/cpu/walk.h"

#include "common/numbers.h"
#include "common/parallel.h"
#include "common/switches.h"
#include "common/system.h"
#include "kernels/fdtd/sample.h"

enum { DEEPEST = 16 };

static const koshi_plan *plan_of(const koshi_walk *walk) {
    return &walk->tables->host->stepper.plan;
}

static int live_length(const koshi_walk *walk, int axis) {
    return walk->tables->live.high[axis] - walk->tables->live.low[axis];
}

/* How far along an axis a sweep of so many steps reaches, in skewed coordinates from the first live slot. */
static int skewed_length(const koshi_walk *walk, int axis, int steps) {
    return live_length(walk, axis) + (plan_of(walk)->grid.periodic[axis] ? 2 * steps - 1 : steps - 1);
}

/* Returns the mark's count. */
static int await_mark(koshi_walker *walker, const koshi_progress_mark *mark, int count) {
    const int found = atomic_load_explicit(&mark->count, memory_order_acquire);
    if (found >= count)
        return found;
    const double started = koshi_seconds();
    koshi_await(&mark->count, count);
    walker->waited += koshi_seconds() - started;
    return count;
}

static void set_mark(koshi_progress_mark *mark, int count) {
    atomic_store_explicit(&mark->count, count, memory_order_release);
}

void koshi_await_team(koshi_walker *walker) {
    if (walker->team == 1)
        return;
    const double started = koshi_seconds();
    koshi_barrier();
    walker->waited += koshi_seconds() - started;
}

/* Takes those of the rows whose turn it is: before the halo has come, or after. */
static void update_rows(const koshi_walk *walk, koshi_walker *walker, int step, unsigned wanted, int i, int first_j,
                        int end_j) {
    const koshi_plan *plan = plan_of(walk);
    /* Of a halo, only the rows whose values can still reach the core. Its first E needs the h before it. */
    const int reach = walk->last_needed_step - step, *size = plan->grid.size;
    const int(*halo)[2] = plan->halo;
    if (i < halo[0][0] - 1 - reach || i >= size[0] - halo[0][1] + reach)
        return;
    first_j = koshi_max(first_j, halo[1][0] - 1 - reach);
    end_j = koshi_max(first_j, koshi_min(end_j, size[1] - halo[1][1] + reach));
    walker->work.moment = walk->batch->timeline + step * koshi_timeline_width(&plan->grid);
    walker->work.is_first_step = step == 0;
    walker->work.record = walk->batch->records + 2 * (koshi_index)step * plan->grid.edge_count;
    if (step >= walk->early_steps) {
        walk->code->update(&walker->work, wanted, i, first_j, end_j);
        return;
    }
    const koshi_slots h = koshi_early_slots(plan, step, KOSHI_H), e = koshi_early_slots(plan, step, KOSHI_E);
    int cuts[] = {first_j, end_j, end_j, end_j, end_j};
    cuts[1] = i >= h.low[0] && i < h.high[0] ? koshi_clamp(h.low[1], first_j, end_j) : end_j;
    cuts[3] = koshi_clamp(h.high[1], cuts[1], end_j);
    cuts[2] = i >= e.low[0] ? koshi_clamp(e.low[1], cuts[1], cuts[3]) : cuts[3];
    const unsigned early[] = {0, KOSHI_UPDATE_H, KOSHI_UPDATE_BOTH, 0};
    for (int part = 0; part < 4; part++)
        walk->code->update(&walker->work, wanted & (walk->head_start ? early[part] : ~early[part]), i, cuts[part],
                           cuts[part + 1]);
}

/* The fields that step t of a sweep updates at place u of an axis, counted from the first live slot. */
static unsigned fields_at(const koshi_walk *walk, int axis, int t, int u) {
    const int length = live_length(walk, axis);
    if (!plan_of(walk)->grid.periodic[axis])
        return u >= 0 && u < length ? KOSHI_UPDATE_BOTH : 0;
    return (u >= t && u < t + length ? KOSHI_UPDATE_H : 0) | (u > t && u <= t + length ? KOSHI_UPDATE_E : 0);
}

/* Takes places `first` up to `end` along axis 1, in plane i, through a step that is number t of its sweep. */
static void update_places(const koshi_walk *walk, koshi_walker *walker, int step, int t, unsigned wanted, int i,
                          int first, int end) {
    const int low = walk->tables->live.low[1], length = live_length(walk, 1);
    if (!plan_of(walk)->grid.periodic[1]) {
        update_rows(walk, walker, step, wanted, i, low + koshi_clamp(first, 0, length),
                    low + koshi_clamp(end, 0, length));
        return;
    }
    end = koshi_min(end, t + length + 1);
    for (int v = koshi_max(first, t), until; v < end; v = until) {
        const int j = v % length;
        until = v == t || v == t + length ? v + 1 : koshi_min(koshi_min(end, t + length), v + length - j);
        update_rows(walk, walker, step, wanted & fields_at(walk, 1, t, v), i, low + j, low + j + until - v);
    }
}

/* The system may have given fewer threads than the slabs were cut for. */
static bool goes_in_slabs(const koshi_walk *walk, const koshi_walker *walker) {
    return walk->in_slabs && walker->team >= walk->slabs;
}

static void attend_to_halo(const koshi_walk *walk, const koshi_walker *walker) {
    if (walk->head_start && walker->number == 0)
        walk->head_start->attend(walk->head_start->context);
}

static void copy_mail(const koshi_walk *walk, koshi_slots rows, bool incoming) {
    const koshi_host_fields *host = walk->tables->host;
    koshi_copy_mail_in_rows(walk->mail, (float *[]){host->fields, host->state}, rows, incoming);
}

/* A strip's rows at one stop, moved on by `shift` along both axes. The rows that take no updates go with the nearest
 * that do, so the stops of all strips, from -1 on, cover each row once. */
static koshi_slots rows_at_stop(const koshi_walk *walk, int strip, int stop, int shift) {
    const int bounds[2][2] = {{stop + shift, stop + shift + 1},
                              {strip ? strip * walk->width + shift : 0, (strip + 1) * walk->width + shift}};
    koshi_slots rows = koshi_all_slots(&plan_of(walk)->grid);
    for (int axis = 0; axis < 2; axis++)
        for (int side = 0; side < 2; side++) {
            const int place = bounds[axis][side];
            (side ? rows.high : rows.low)[axis] = place <= 0 ? 0
                                                  : place < live_length(walk, axis)
                                                      ? walk->tables->live.low[axis] + place
                                                      : plan_of(walk)->grid.size[axis];
        }
    return rows;
}

/* Those that a batch's first step reads for the first time at that stop. */
static koshi_slots new_rows(const koshi_walk *walk, int strip, int stop) {
    const koshi_plan *plan = plan_of(walk);
    const int reach = walk->last_needed_step + 1;
    koshi_slots rows = rows_at_stop(walk, strip, stop, 1);
    for (int axis = 0; axis < 2; axis++) {
        rows.low[axis] = koshi_max(rows.low[axis], plan->halo[axis][0] - reach);
        rows.high[axis] = koshi_min(rows.high[axis], plan->grid.size[axis] - plan->halo[axis][1] + reach);
    }
    return rows;
}

/* A wavefront unpacks each row just before its first step reads it, and packs it just after its last, so the mail costs
 * no pass through memory of its own. Round a periodic axis the first rows are also the last. */
static bool carries_mail(const koshi_walk *walk, const koshi_walker *walker) {
    const koshi_grid *grid = &plan_of(walk)->grid;
    return walk->mail && !goes_in_slabs(walk, walker) && !grid->periodic[0] && !grid->periodic[1];
}

static void sweep_strip(const koshi_walk *walk, koshi_walker *walker, int sweep, bool follows, int strip,
                        int first_step, int steps) {
    const koshi_grid *grid = &plan_of(walk)->grid;
    koshi_progress_mark *own = &walk->marks[sweep * walk->strips + strip];
    /* The sweep before must be done with the rows that this strip reads first, which its skew put further on. Round a
     * periodic axis, those are its last. */
    const int rest = walk->strips - 1 - strip;
    const int reach = grid->periodic[1] ? rest : koshi_min(rest, (int)koshi_divide_up(walk->depth, walk->width));
    const int stops = skewed_length(walk, 0, steps), lead = grid->periodic[0] ? INT32_MAX / 2 : walk->depth + 1;
    const bool unpacks = carries_mail(walk, walker) && first_step == 0,
               packs = carries_mail(walk, walker) && first_step + steps == walk->batch->steps;
    if (unpacks)
        copy_mail(walk, new_rows(walk, strip, -1), true);
    for (int stop = 0, beside = strip ? 0 : INT32_MAX, before = follows ? 0 : INT32_MAX; stop < stops; stop++) {
        if (beside < stop + 1)
            beside = await_mark(walker, own - 1, stop + 1);
        if (before < stop + lead)
            before = await_mark(walker, own + reach - walk->strips, stop + lead);
        if (unpacks)
            copy_mail(walk, new_rows(walk, strip, stop), true);
        for (int t = 0; t < steps; t++) {
            const unsigned fields = fields_at(walk, 0, t, stop - t);
            if (fields)
                update_places(walk, walker, first_step + t, t, fields,
                              walk->tables->live.low[0] + (stop - t) % live_length(walk, 0), strip * walk->width - t,
                              (strip + 1) * walk->width - t);
        }
        if (packs)
            copy_mail(walk, rows_at_stop(walk, strip, stop, 1 - steps), false);
        set_mark(own, stop + 1 < stops ? stop + 1 : INT32_MAX);
        attend_to_halo(walk, walker);
    }
}

static void step_as_wavefront(const koshi_walk *walk, koshi_walker *walker, int first_step, int steps) {
    const int sweeps = (int)koshi_divide_up(steps, walk->depth);
    for (int task = walker->number; task < sweeps * walk->strips; task += walker->team) {
        const int sweep = task / walk->strips, from = steps * sweep / sweeps, to = steps * (sweep + 1) / sweeps;
        sweep_strip(walk, walker, walker->sweeps + sweep, sweep > 0, task % walk->strips, first_step + from, to - from);
    }
    walker->sweeps += sweeps;
}

static void update_plane(const koshi_walk *walk, koshi_walker *walker, int step, unsigned fields, int i) {
    update_places(walk, walker, step, 0, fields, i, 0, skewed_length(walk, 1, 1));
    attend_to_halo(walk, walker);
}

/* The neighbours need h in the last plane and E in the first. These go half a step apart, so each has that long to
 * arrive. */
static void step_slab(const koshi_walk *walk, koshi_walker *walker, int step) {
    const int slab = walker->number, slabs = walk->slabs, first = walk->slab_starts[slab],
              last = walk->slab_starts[slab + 1] - 1, done = walker->slab_steps++;
    const bool is_ring = plan_of(walk)->grid.periodic[0];
    const bool has_next = slab + 1 < slabs || is_ring;
    if (has_next) {
        await_mark(walker, &walk->marks[2 * ((slab + 1) % slabs) + KOSHI_E], done);
        update_plane(walk, walker, step, KOSHI_UPDATE_H, last);
        set_mark(&walk->marks[2 * slab + KOSHI_H], done + 1);
    }
    for (int i = first; i <= last; i++) {
        const unsigned fields = (i < last || !has_next ? KOSHI_UPDATE_H : 0) | (i > first ? KOSHI_UPDATE_E : 0);
        update_plane(walk, walker, step, fields, i);
        if (i != (first + last) / 2)
            continue;
        if (slab > 0 || is_ring)
            await_mark(walker, &walk->marks[2 * ((slab + slabs - 1) % slabs) + KOSHI_H], done + 1);
        update_plane(walk, walker, step, KOSHI_UPDATE_E, first);
        set_mark(&walk->marks[2 * slab + KOSHI_E], done + 1);
    }
}

static void copy_share_of_mail(const koshi_walk *walk, const koshi_walker *walker, bool incoming) {
    const int *size = plan_of(walk)->grid.size, number = walker->number, team = walker->team;
    copy_mail(walk, (koshi_slots){{size[0] * number / team}, {size[0] * (number + 1) / team, size[1]}}, incoming);
}

void koshi_take_steps(const koshi_walk *walk, koshi_walker *walker, int step, int until) {
    const bool copies_mail = walk->mail && step < until && !carries_mail(walk, walker);
    walker->work.lit = walk->batch->lit;
    if (copies_mail && step == 0) {
        copy_share_of_mail(walk, walker, true);
        koshi_await_team(walker);
    }
    if (!goes_in_slabs(walk, walker))
        step_as_wavefront(walk, walker, step, until - step);
    else
        for (; step < until && walker->number < walk->slabs; step++)
            step_slab(walk, walker, step);
    koshi_await_team(walker);
    if (copies_mail && until == walk->batch->steps)
        copy_share_of_mail(walk, walker, false);
}

/* A monitor reads one slot past the core. */
void koshi_set_batch(koshi_walk *walk, const koshi_batch *batch) {
    const bool ends_in_sample = batch->samples && koshi_steps_before_sample(batch, batch->samples - 1) == batch->steps;
    walk->batch = batch;
    walk->last_needed_step = batch->steps - 1 + ends_in_sample;
}

/* A team takes a stop for each thread to get under way, and as many to end. */
int koshi_steps_worth_a_call(const koshi_walk *walk) {
    enum { FEWEST_SWEEPS = 2, MOST_SWEEPS = 12, STOPS_FOR_ONE_LOST = 100 };
    const int stops = skewed_length(walk, 0, walk->depth) * (int)koshi_divide_up(walk->strips, walk->team);
    const int sweeps = walk->in_slabs ? 0 : STOPS_FOR_ONE_LOST * (walk->team - 1) / stops;
    return walk->depth * koshi_clamp(sweeps, FEWEST_SWEEPS, MOST_SWEEPS);
}

/* A plane's work, in the time of a plain run. */
static double plane_cost(const koshi_walk *walk, int i) {
    static const double of_kind[KOSHI_RUN_KINDS] = {1, 0.1, 1.1, 1.3, 4, 10};
    const koshi_cpu_tables *tables = walk->tables;
    const koshi_grid *grid = &plan_of(walk)->grid;
    const int row = i * grid->size[1];
    double cost = 0;
    for (int field = 0; field < 2; field++) {
        const int *first = field == KOSHI_E ? tables->first_edge : tables->first_skin;
        cost += first ? first[row + grid->size[1]] - first[row] : 0;
        for (int j = tables->live.low[1]; j < tables->live.high[1]; j++) {
            const uint32_t *code = tables->patterns.codes + tables->patterns.row_codes[field][row + j];
            for (int k = 0; k < tables->live.high[2]; k += tables->patterns.lanes)
                cost += of_kind[*code++ % KOSHI_RUN_KINDS] +
                        0.35 * (koshi_in_layer(grid, 0, i) + koshi_in_layer(grid, 1, j) + koshi_in_layer(grid, 2, k));
        }
    }
    return cost;
}

/* Into equal work. A slab has at least two planes, so that a Mur wall's ghosts are in that of their neighbours. */
static void cut_slabs(koshi_walk *walk) {
    const int low = walk->tables->live.low[0], high = walk->tables->live.high[0];
    walk->slabs = koshi_clamp(walk->team, 1, koshi_max(1, (high - low) / 2));
    double total = 0, before = 0;
    for (int i = low; i < high && walk->slabs > 1; i++)
        total += plane_cost(walk, i);
    walk->slab_starts[0] = low;
    for (int slab = 1, i = low; slab < walk->slabs; walk->slab_starts[slab++] = i)
        for (; i < high - 2 * (walk->slabs - slab); i++) {
            const double cost = plane_cost(walk, i);
            if (i >= walk->slab_starts[slab - 1] + 2 && before + cost / 2 > total * slab / walk->slabs)
                break;
            before += cost;
        }
    walk->slab_starts[walk->slabs] = high;
}

static double bytes_of_row(const koshi_walk *walk) {
    const koshi_grid *grid = &plan_of(walk)->grid;
    return sizeof(float) * (6 * (double)grid->volume + (double)grid->state_size) / grid->size[0] / grid->size[1];
}

/* A strip keeps depth + 1 planes of width + depth rows in use, which should about fill a core's own cache. Where that
 * is small, a share of the last level serves better than narrow strips, whose short streams defeat the prefetcher. */
static void cut_strips(koshi_walk *walk) {
    enum { DEPTH = 6, NARROWEST = 4, LEAST_CACHE = 2 << 20 };
    walk->depth = koshi_clamp(koshi_switch_number(KOSHI_SWITCH_CPU_DEPTH, DEPTH), 1, DEEPEST);
    const int rows = skewed_length(walk, 1, walk->depth);
    const int fitting =
        (int)(koshi_max(LEAST_CACHE, (int)koshi_private_cache_size()) / (bytes_of_row(walk) * (walk->depth + 1)));
    const int wanted = koshi_max(2 * walk->depth, fitting - walk->depth);
    const int strips = (int)koshi_round_up(koshi_divide_up(rows, wanted), walk->team);
    walk->width = koshi_max(
        1, koshi_switch_number(KOSHI_SWITCH_CPU_WIDTH, koshi_max(NARROWEST, (int)koshi_divide_up(rows, strips))));
    walk->strips = (int)koshi_divide_up(rows, walk->width);
}

/* Slabs that stay in their cores' caches need no wavefront. And strips that are hardly wider than their skew pass most
 * rows from core to core, which is worse than reading them from the last level. */
static bool suits_slabs(const koshi_walk *walk) {
    const double last_level = 24e6; /* bytes that most processors hold */
    const double bytes = bytes_of_row(walk) * live_length(walk, 0) * live_length(walk, 1);
    const bool is_narrow = live_length(walk, 1) < 2 * walk->depth * walk->team && walk->team > 1;
    return 2 * walk->team <= live_length(walk, 0) &&
           (bytes / walk->team <= (double)koshi_private_cache_size() ||
            (is_narrow && (bytes <= last_level || walk->strips < walk->team)));
}

void koshi_prepare_walk(koshi_walk *walk, int team, int steps) {
    if (team != walk->team) {
        walk->team = team;
        cut_strips(walk);
        walk->in_slabs = koshi_switch_number(KOSHI_SWITCH_CPU_SLABS, suits_slabs(walk));
        if (walk->in_slabs)
            cut_slabs(walk);
    }
    for (int mark = 0; mark < koshi_max(2 * team, steps * walk->strips); mark++)
        atomic_store_explicit(&walk->marks[mark].count, 0, memory_order_relaxed);
}

koshi_status koshi_open_walk(koshi_walk *walk, koshi_arena *arena, int most_threads) {
    int strips = 0;
    for (walk->team = most_threads; walk->team > 0; walk->team--) {
        cut_strips(walk);
        strips = koshi_max(strips, walk->strips);
    }
    KOSHI_NEW(arena, walk->marks, koshi_max(2 * most_threads, KOSHI_MAX_BATCH * strips));
    KOSHI_NEW(arena, walk->slab_starts, most_threads + 1);
    return KOSHI_OK;
}
