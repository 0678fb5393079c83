#include "kernels/fdtd/cuda/resident_lists.h"

#include "common/numbers.h"
#include "common/parallel.h"
#include "kernels/fdtd/parts.h"
#include "kernels/fdtd/sample.h"

#include <string.h>

typedef struct {
    int tile, place;
} address;

/* The lists are walked twice: to count their entries, and then to fill them in. Each thread has a copy of this. */
typedef struct {
    const koshi_plan *plan;
    const koshi_grid *grid;
    const koshi_quad_survey *survey;
    const koshi_resident_tiling *tiling;
    koshi_resident_lists *lists;
    int *next[KOSHI_LISTS]; /* [tile]: the number of its next entry */
    bool *sends;            /* [field][from][to] */
    /* A sample that waits for another from the same tile, to share its message. */
    address waiting;
    int waiting_for; /* its place in the tile that wants it, or 0 if there is none */
} lister;

/* Returns the entry's number among those of all lists. */
static inline int add_entry(const lister *l, int tile, int list, koshi_entry entry) {
    const int number = l->next[list][tile]++;
    if (l->lists->entries)
        l->lists->entries[number] = entry;
    return number;
}

static inline koshi_entry entry_for(int first_place, int second_place, int number) {
    return (koshi_entry){{(unsigned short)first_place, (unsigned short)second_place}, {number}};
}

static inline address locate(const lister *l, int component, const int at[3]) {
    const koshi_seat seat = l->tiling->seats[(size_t)koshi_slot(l->grid, at) / KOSHI_QUAD];
    return (address){seat.tile,
                     l->tiling->fields_place + koshi_field_place(component, seat.number) + at[2] % KOSHI_QUAD};
}

static inline bool is_periodic_ghost(const koshi_grid *grid, int component, int axis, int slot) {
    return grid->periodic[axis] && component >= 3 && component % 3 != axis &&
           (slot == koshi_ghost_slot(grid, axis, 0) || slot == koshi_ghost_slot(grid, axis, 1));
}

/* The slot in which a sample's value is worked out. */
static inline void find_home(const koshi_grid *grid, int component, const int at[3], int home[3]) {
    for (int axis = 0; axis < 3; axis++)
        home[axis] =
            is_periodic_ghost(grid, component, axis, at[axis]) ? koshi_home_slot(grid, axis, at[axis]) : at[axis];
}

static koshi_slots slots_of(const koshi_tile *tile) {
    const int *low = tile->low, *size = tile->size;
    return (koshi_slots){{low[0], low[1], KOSHI_QUAD * low[2]},
                         {low[0] + size[0], low[1] + size[1], KOSHI_QUAD * (low[2] + size[2])}};
}

static koshi_slots plane_of(koshi_slots box, int axis, int slot) {
    box.low[axis] = slot;
    box.high[axis] = slot + 1;
    return box;
}

/* Messages. */

static bool *sends(const lister *l, int field, int from, int to) {
    return &l->sends[(field * l->tiling->tile_count + from) * l->tiling->tile_count + to];
}

/* Sends the sample that waits, together with another of its tile. */
static inline void add_message(lister *l, int field, int to, int second_from, int second_for) {
    const int mailbox = add_entry(l, to, KOSHI_LIST_RECEIPTS + field, entry_for(l->waiting_for, second_for, 0));
    add_entry(l, l->waiting.tile, KOSHI_LIST_POSTS + field, entry_for(l->waiting.place, second_from, mailbox));
    *sends(l, field, l->waiting.tile, to) = true;
    l->waiting_for = 0;
}

static void send_alone(lister *l, int field, int to) {
    if (l->waiting_for)
        add_message(l, field, to, l->waiting.place, l->waiting_for);
}

/* Has a sample sent to a place in tile `to`. */
static inline void fetch(lister *l, int component, const int at[3], int to, int place) {
    int home[3];
    find_home(l->grid, component, at, home);
    const address from = locate(l, component, home);
    if (l->waiting_for && l->waiting.tile == from.tile) {
        add_message(l, component / 3, to, from.place, place);
        return;
    }
    send_alone(l, component / 3, to);
    l->waiting = from;
    l->waiting_for = place;
}

static void list_halo(lister *l, int number, int field, int axis) {
    const koshi_tile *tile = &l->tiling->tiles[number];
    const koshi_slots own = slots_of(tile);
    const int slot = field == KOSHI_E ? own.high[axis] : own.low[axis] - 1;
    if (slot < 0 || slot >= koshi_all_slots(l->grid).high[axis])
        return;
    const koshi_slots face = plane_of(own, axis, slot);
    int n = 0;
    KOSHI_FOR_BOX (at, face.low, face.high) {
        const int place = axis == 2 ? koshi_halo_place(tile, field, axis, n)
                                    : koshi_halo_place(tile, field, axis, n / KOSHI_QUAD) + n % KOSHI_QUAD;
        for (int a = 0; a < 3; a++)
            if (a != axis)
                fetch(l, 3 * field + a, at, number, place + KOSHI_QUAD * a);
        n++;
    }
}

/* Tangential h in a periodic axis's ghosts comes from its other end. Of two such axes, the first lists a sample. */
static void list_seam(lister *l, int number, int axis, int side) {
    const koshi_slots own = slots_of(&l->tiling->tiles[number]);
    const koshi_slots face = koshi_common_slots(own, plane_of(own, axis, koshi_ghost_slot(l->grid, axis, side)));
    KOSHI_FOR_BOX (at, face.low, face.high)
        for (int turn = 0; turn < 2; turn++) {
            const int component = 3 + (axis + 2 - turn) % 3, across = (axis + 1 + turn) % 3;
            if (across > axis || !is_periodic_ghost(l->grid, component, across, at[across]))
                fetch(l, component, at, number, locate(l, component, at).place);
        }
}

/* An empty message answers any that has no answer, so that no tile runs a whole step ahead of one that it writes to. */
static void list_answers(lister *l) {
    const int spare = (int)(offsetof(koshi_tile, spare) / sizeof(float));
    for (int field = 0; field < 2; field++)
        for (int from = 0; from < l->tiling->tile_count; from++)
            for (int to = 0; to < l->tiling->tile_count; to++)
                if (*sends(l, 1 - field, to, from) && !*sends(l, field, from, to) && from != to) {
                    l->waiting = (address){from, spare};
                    l->waiting_for = spare + 1;
                    send_alone(l, field, to);
                }
}

static void list_messages(lister *l, int field) {
    memset(sends(l, field, 0, 0), 0, (size_t)l->tiling->tile_count * (size_t)l->tiling->tile_count);
    for (int tile = 0; tile < l->tiling->tile_count; tile++) {
        for (int axis = 0; axis < 3; axis++)
            list_halo(l, tile, field, axis);
        for (int wall = 0; wall < 6 && field == KOSHI_H; wall++)
            if (l->grid->periodic[wall / 2])
                list_seam(l, tile, wall / 2, wall % 2);
        send_alone(l, field, tile);
    }
}

/* Mur's ghosts and the monitors. */

/* Adds the ghost of h's component `along` at a slot on a wall across `axis`. Where two walls meet, the ghost belongs to
 * neither: then this returns false. */
static bool add_ghost(const lister *l, int list, int along, int axis, const int at[3]) {
    const koshi_grid *grid = l->grid;
    const int across = 3 - axis - along, side = at[axis] != koshi_ghost_slot(grid, axis, 0);
    if (koshi_is_mur_ghost(grid, across, at[across]))
        return false;
    int node[3] = {at[0], at[1], at[2]}, inner[3] = {at[0], at[1], at[2]};
    node[axis] = koshi_wall_node(grid, axis, side);
    inner[axis] = koshi_inner_slot(grid, axis, side);
    const address ghost = locate(l, 3 + along, at);
    koshi_entry entry = entry_for(ghost.place, locate(l, 3 + along, inner).place, 0);
    entry.courant = l->plan->tables.media[koshi_id(l->plan, across, koshi_slot(grid, node))].wall_speed *
                    koshi_line(grid, &l->plan->tables, axis, KOSHI_LINE_METRIC + KOSHI_E)[node[axis]];
    add_entry(l, ghost.tile, list, entry);
    return true;
}

static void list_ghosts(const lister *l) {
    for (int wall = 0; wall < 6; wall++) {
        const int axis = wall / 2, side = wall % 2;
        const koshi_slots face = plane_of(koshi_all_slots(l->grid), axis, koshi_ghost_slot(l->grid, axis, side));
        for (int turn = 1; turn < 3 && l->grid->mur[axis][side]; turn++)
            KOSHI_FOR_BOX (at, face.low, face.high)
                add_ghost(l, KOSHI_LIST_GHOSTS, (axis + turn) % 3, axis, at);
    }
}

static inline void add_tap(const lister *l, int component, const int at[3], int number) {
    int home[3];
    find_home(l->grid, component, at, home);
    const address sample = locate(l, component, home);
    int list = KOSHI_LIST_TAPS;
    for (int axis = 0; axis < 3 && component >= 3; axis++)
        if (axis != component - 3 && koshi_is_mur_ghost(l->grid, axis, home[axis])) {
            if (!add_ghost(l, KOSHI_LIST_TAPPED_GHOSTS, component - 3, axis, home))
                return;
            list = KOSHI_LIST_GHOST_TAPS;
        }
    add_entry(l, sample.tile, list, entry_for(sample.place, 0, number));
}

static int taps_in_slot(const koshi_monitor *monitor) {
    return monitor->weight[1] != 0 ? 2 : 1;
}

static void list_taps(const lister *l) {
    const koshi_grid *grid = l->grid;
    int number = 0;
    for (int m = 0; m < l->plan->monitor_count; m++) {
        const koshi_monitor *monitor = &l->plan->monitors[m];
        l->lists->first_taps[m] = number;
        for (int partner = 0; partner < taps_in_slot(monitor); partner++) {
            const koshi_index first = koshi_slot(grid, monitor->low) + partner * monitor->pair;
            int low[3], high[3];
            for (int axis = 0; axis < 3; axis++) {
                low[axis] = (int)(first / grid->stride[axis] % grid->size[axis]);
                high[axis] = low[axis] + monitor->size[axis];
            }
            KOSHI_FOR_BOX (at, low, high)
                add_tap(l, monitor->component, at, number++);
        }
    }
    l->lists->tap_count = number;
}

bool koshi_can_list_taps(const koshi_plan *plan) {
    enum { MOST_TAPS = 1 << 24 };
    koshi_index taps = 0;
    for (int m = 0; m < plan->monitor_count; m++)
        taps += taps_in_slot(&plan->monitors[m]) * koshi_monitor_slots(&plan->monitors[m]);
    return taps <= MOST_TAPS;
}

static void list_edges_and_skin(const lister *l) {
    for (int n = 0; n < l->grid->edge_count; n++) {
        const koshi_edge *edge = &l->plan->tables.edges[n];
        const address sample = locate(l, edge->component, edge->at);
        const int quad = l->tiling->seats[koshi_slot(l->grid, edge->at) / KOSHI_QUAD].number;
        add_entry(l, sample.tile, KOSHI_LIST_EDGES, entry_for(sample.place, quad, n));
    }
    for (int n = 0; n < l->grid->skin_count; n++) {
        const koshi_skin_sample *own = &l->plan->skin[n];
        const address sample =
            locate(l, 3 + own->axis, (int[]){own->row / l->grid->size[1], own->row % l->grid->size[1], own->column});
        add_entry(l, sample.tile, KOSHI_LIST_SKIN, entry_for(sample.place, 0, n));
    }
}

static void list_currents(const lister *l) {
    for (int n = 0; n < l->plan->currents.count; n++) {
        int at[3];
        const int component = koshi_locate_place(l->grid, l->plan->currents.items[n].place, at);
        const address sample = locate(l, component, at);
        add_entry(l, sample.tile, KOSHI_LIST_CURRENTS, entry_for(sample.place, 0, n));
    }
}

/* Duties. */

static int place_beside(const lister *l, const koshi_tile *tile, int field, int axis, const int at[3], int n) {
    const int *size = tile->size, outer = axis == 0 ? 1 : 0, inner = axis == 2 ? 1 : 2;
    if (at[axis] == (field == KOSHI_H ? size[axis] - 1 : 0))
        return koshi_halo_place(tile, 1 - field, axis, at[outer] * size[inner] + at[inner]);
    const int stride = axis == 0 ? size[1] * size[2] : axis == 1 ? size[2] : 1;
    return l->tiling->fields_place + koshi_field_place(3 * (1 - field), field == KOSHI_H ? n + stride : n - stride) +
           (axis == 2 && field == KOSHI_E ? KOSHI_QUAD - 1 : 0);
}

static void list_duties(const lister *l, int number) {
    const koshi_tile *tile = &l->tiling->tiles[number];
    int state = tile->state;
    for (int field = 0; field < 2; field++) {
        koshi_duty *duties = l->lists->duties + (field * l->tiling->tile_count + number) * l->lists->duty_room;
        const uint32_t *words =
            l->survey->words + (field * l->grid->volume + koshi_slot(l->grid, slots_of(tile).low)) / KOSHI_QUAD;
        int n = 0;
        KOSHI_FOR_BOX (at, ((int[]){0, 0, 0}), tile->size) {
            koshi_duty *duty = &duties[n];
            duty->word = words[koshi_slot(l->grid, (int[]){at[0], at[1], 0}) / KOSHI_QUAD + at[2]];
            duty->state = (unsigned short)(state + n / 4 % 2 * KOSHI_QUAD);
            state += KOSHI_QUAD * koshi_state_quads(l->survey, duty->word);
            for (int axis = 0; axis < 3; axis++) {
                duty->beside[axis] = (unsigned short)place_beside(l, tile, field, axis, at, n);
                duty->rulers |= (unsigned)(tile->rulers[field][axis] / KOSHI_QUAD +
                                           at[axis] * (axis == 2 ? KOSHI_ROW_RULER_QUADS : 1))
                                << KOSHI_RULER_BITS * axis;
            }
            n++;
        }
    }
}

/* The tasks fill different lists. One for each tile's duties follows these. */
enum { TASK_MESSAGES, TASK_TAPS = 2, TASK_OTHERS, TASKS };

static void do_task(void *context, int64_t task, int thread) {
    (void)thread;
    lister l = *(const lister *)context;
    if (task < TASK_TAPS) {
        list_messages(&l, (int)task - TASK_MESSAGES);
    } else if (task == TASK_TAPS) {
        list_taps(&l);
    } else if (task == TASK_OTHERS) {
        list_ghosts(&l);
        list_edges_and_skin(&l);
        list_currents(&l);
    } else {
        list_duties(&l, (int)task - TASKS);
    }
}

/* Turns the counts into ranges. A block gets a warp for the short lists, if it has one to spare. */
static void make_room(const lister *l) {
    const koshi_resident_tiling *tiling = l->tiling;
    koshi_resident_lists *lists = l->lists;
    int messages = 0;
    for (int list = 0; list < KOSHI_LIST_GHOSTS; list++)
        for (int t = 0; t < tiling->tile_count; t++)
            messages = koshi_max(messages, l->next[list][t]);
    lists->threads =
        koshi_min((int)koshi_round_up(koshi_max(tiling->most_quads, messages), 32) + 32, KOSHI_RESIDENT_THREADS);
    lists->duty_room = (int)koshi_round_up(koshi_max(tiling->most_quads, lists->threads), 32);
    lists->message_room = (int)koshi_round_up(koshi_max(messages, lists->threads), 32);
    for (int list = 0; list < KOSHI_LISTS; list++)
        for (int t = 0; t < tiling->tile_count; t++) {
            koshi_tile *tile = &tiling->tiles[t];
            tile->count[list] = l->next[list][t];
            tile->first[list] = l->next[list][t] = lists->entry_count;
            lists->entry_count += list < KOSHI_LIST_GHOSTS ? lists->message_room : tile->count[list];
        }
}

koshi_status koshi_list_for_residence(koshi_arena *arena, const koshi_plan *plan, const koshi_quad_survey *survey,
                                      int threads, koshi_resident_tiling *tiling, koshi_resident_lists *out) {
    const int tiles = tiling->tile_count;
    lister l = {plan, &plan->grid, survey, tiling, out};
    *out = (koshi_resident_lists){0};
    for (int list = 0; list < KOSHI_LISTS; list++)
        KOSHI_NEW(arena, l.next[list], tiles);
    KOSHI_NEW(arena, l.sends, 2 * tiles * tiles);
    KOSHI_NEW(arena, out->first_taps, plan->monitor_count);
    koshi_parallel_for(threads, TASKS, do_task, &l);
    list_answers(&l);
    make_room(&l);
    KOSHI_NEW(arena, out->entries, out->entry_count);
    KOSHI_NEW(arena, out->duties, 2 * tiles * out->duty_room);
    koshi_parallel_for(threads, TASKS + tiles, do_task, &l);
    list_answers(&l);
    return KOSHI_OK;
}
