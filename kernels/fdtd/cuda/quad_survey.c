#include "kernels/fdtd/cuda/quad_survey.h"

#include "common/catalogue.h"
#include "common/numbers.h"
#include "common/parallel.h"
#include "kernels/fdtd/sample.h"

#include <string.h>

/* What makes a pattern: each component's four ids as they lie in memory. */
typedef struct {
    uint64_t ids[3], field;
} quad_key;

/* Most quads repeat one that is near. Threads mark those, so that only the others are looked up. */
enum { AS_IN_ROW = 0, AS_IN_PLANE_BEFORE = KOSHI_QUAD_LAYER, UNLIKE = KOSHI_QUAD_LAYER << 1 };

typedef struct {
    const koshi_plan *plan;
    koshi_catalogue keys;
    koshi_quad_survey *survey;
    int plane_quads;
    uint32_t *flags[2][3]; /* [field][axis][slot, or along axis 2 quad]: see flags_at */
    uint32_t *unlike;      /* [field][plane]: how many are marked so */
} surveyor;

static inline quad_key key_at(const koshi_plan *plan, int field, koshi_index quad) {
    quad_key key = {.field = (uint64_t)field};
    for (int a = 0; a < 3; a++) {
        const koshi_index first = (3 * field + a) * plan->grid.volume + KOSHI_QUAD * quad;
        uint32_t narrow;
        if (koshi_has_wide_ids(&plan->grid)) {
            memcpy(&key.ids[a], (const uint16_t *)plan->ids + first, sizeof key.ids[a]);
        } else {
            memcpy(&narrow, (const uint8_t *)plan->ids + first, sizeof narrow);
            key.ids[a] = narrow;
        }
    }
    return key;
}

static inline bool are_alike(quad_key a, quad_key b) {
    return ((a.ids[0] ^ b.ids[0]) | (a.ids[1] ^ b.ids[1]) | (a.ids[2] ^ b.ids[2])) == 0;
}

/* Marks a pattern that differs from vacuum by more than its rate in a PML. OpenFDTD's rules give h in every dielectric
 * such a rate. */
enum { IS_MEDIUM = KOSHI_QUAD_WALL };

static bool is_medium(const koshi_plan *plan, int field, int id) {
    const koshi_medium *medium = &plan->tables.media[field * plan->grid.id_count + id];
    return medium->keep != 1 || medium->gain != 1 ||
           (field == KOSHI_E && (medium->wall_speed != 1 || koshi_is_dispersive(plan, id)));
}

/* Takes pole `number` of each sample. Returns whether any uses it. */
static bool gather_poles(const surveyor *s, koshi_index quad, int number, koshi_quad_poles *out) {
    bool used = false;
    for (int a = 0; a < 3; a++)
        for (int k = 0; k < KOSHI_QUAD; k++) {
            const koshi_pole *pole =
                &s->plan->tables.poles[koshi_id(s->plan, a, KOSHI_QUAD * quad + k) * s->plan->grid.pole_count + number];
            for (int n = 0; n < 2; n++) {
                out->of[a].change[n][0].at[k] = pole->change[n][0];
                out->of[a].change[n][1].at[k] = pole->change[n][1];
                out->of[a].drive[n].at[k] = pole->drive[n];
                out->of[a].out[n].at[k] = pole->out[n];
            }
            out->of[a].direct.at[k] = pole->direct;
            used = used || pole->used;
            s->survey->pole_order = pole->drive[1] != 0 || pole->change[1][0] != 0 ? 2 : s->survey->pole_order;
        }
    return used;
}

static koshi_status add_pattern(surveyor *s, int field, koshi_index quad) {
    const koshi_plan *plan = s->plan;
    koshi_quad_survey *survey = s->survey;
    koshi_quad_pattern pattern = {.first_pole = survey->pole_count};
    for (int a = 0; a < 3; a++)
        for (int k = 0; k < KOSHI_QUAD; k++) {
            const int id = koshi_id(plan, 3 * field + a, KOSHI_QUAD * quad + k);
            const koshi_medium *medium = &plan->tables.media[field * plan->grid.id_count + id];
            pattern.keep[a].at[k] = medium->keep;
            pattern.gain[a].at[k] = medium->gain;
            pattern.layer_rate[a].at[k] = medium->layer_rate;
            pattern.wall_speed[a].at[k] = medium->wall_speed;
            pattern.word |= (koshi_scatters(plan, field, id) ? KOSHI_QUAD_SCATTERS : 0) |
                            (is_medium(plan, field, id) ? IS_MEDIUM : 0) |
                            (is_medium(plan, field, id) || medium->layer_rate != 1
                                 ? (uint32_t)survey->pattern_count << KOSHI_QUAD_SHIFT
                                 : 0);
        }
    for (koshi_quad_poles poles; field == KOSHI_E && pattern.pole_count < plan->grid.pole_count &&
                                 gather_poles(s, quad, pattern.pole_count, &poles);
         pattern.pole_count++)
        KOSHI_APPEND(s->keys.arena, survey->poles, survey->pole_count, poles);
    pattern.word |= pattern.pole_count ? KOSHI_QUAD_POLES : 0;
    KOSHI_APPEND(s->keys.arena, survey->patterns, survey->pattern_count, pattern);
    return KOSHI_OK;
}

/* The flags that follow from a position along an axis. Among them, KOSHI_QUAD_POLES says that there is no state for
 * any. */
static uint32_t flags_at(const koshi_grid *grid, int field, int axis, int slot) {
    const bool on_wall = (grid->mur[axis][0] && slot == koshi_wall_node(grid, axis, 0)) ||
                         (grid->mur[axis][1] && slot == koshi_wall_node(grid, axis, 1));
    return (koshi_in_layer(grid, axis, slot) ? KOSHI_QUAD_LAYER << axis : 0) |
           ((field == KOSHI_E ? on_wall : koshi_is_mur_ghost(grid, axis, slot)) ? KOSHI_QUAD_WALL << axis : 0) |
           (koshi_in_pole_box(grid, axis, slot) ? 0 : KOSHI_QUAD_POLES);
}

/* The work is shared out in runs of planes, numbered through both fields. */
enum { RUN_PLANES = 8, SLOTS_WORTH_THREADS = 1000000 };

static int runs_in(const koshi_grid *grid) {
    return (int)koshi_divide_up(grid->size[0], RUN_PLANES);
}

static void mark_run(void *context, int64_t run, int thread) {
    (void)thread;
    const surveyor *s = context;
    const koshi_plan *plan = s->plan;
    const int planes = plan->grid.size[0], field = (int)run / runs_in(&plan->grid),
              first = (int)run % runs_in(&plan->grid) * RUN_PLANES;
    for (int plane = first; plane < koshi_min(first + RUN_PLANES, planes); plane++) {
        const koshi_index start = (koshi_index)plane * s->plane_quads;
        uint32_t *words = s->survey->words + (koshi_index)(field * planes + plane) * s->plane_quads, unlike = 0;
        quad_key last = {0};
        for (int n = 0; n < s->plane_quads; n++) {
            const quad_key key = key_at(plan, field, start + n);
            words[n] = n > 0 && are_alike(key, last) ? AS_IN_ROW
                       : plane > first && are_alike(key, key_at(plan, field, start + n - s->plane_quads))
                           ? AS_IN_PLANE_BEFORE
                           : UNLIKE;
            unlike += words[n] == UNLIKE;
            last = key;
        }
        s->unlike[field * planes + plane] = unlike;
    }
}

/* Pattern n + 1 belongs to key n. Its number joins the mark. */
static koshi_status look_up_plane(surveyor *s, int field, int plane) {
    const int planes = s->plan->grid.size[0];
    uint32_t *words = s->survey->words + (koshi_index)(field * planes + plane) * s->plane_quads;
    for (uint32_t n = 0, left = s->unlike[field * planes + plane], number; left > 0; n++) {
        if (words[n] != UNLIKE)
            continue;
        const koshi_index quad = (koshi_index)plane * s->plane_quads + n;
        const quad_key key = key_at(s->plan, field, quad);
        KOSHI_TRY(koshi_catalogue_add(&s->keys, &key, &number));
        if (++number == (uint32_t)s->survey->pattern_count)
            KOSHI_TRY(add_pattern(s, field, quad));
        words[n] |= s->survey->patterns[number].word;
        left--;
    }
    return KOSHI_OK;
}

static void finish_run(void *context, int64_t run, int thread) {
    (void)thread;
    const surveyor *s = context;
    const koshi_grid *grid = &s->plan->grid;
    const int field = (int)run / runs_in(grid), first = (int)run % runs_in(grid) * RUN_PLANES;
    const int end = koshi_min(first + RUN_PLANES, grid->size[0]), row_quads = grid->size[2] / KOSHI_QUAD;
    uint32_t *words = s->survey->words + (koshi_index)(field * grid->size[0] + first) * s->plane_quads, word = 0;
    for (koshi_index n = 0; n < (koshi_index)(end - first) * s->plane_quads; n++) {
        if (words[n] != AS_IN_ROW)
            word = words[n] == AS_IN_PLANE_BEFORE ? words[n - s->plane_quads] : words[n] & ~(uint32_t)UNLIKE;
        words[n] = word;
    }
    for (int plane = first; plane < end; plane++)
        for (int row = 0; row < grid->size[1]; row++, words += row_quads) {
            const uint32_t of_row = s->flags[field][0][plane] | s->flags[field][1][row], *in_row = s->flags[field][2];
#pragma omp simd
            for (int k = 0; k < row_quads; k++) {
                const uint32_t flags = of_row | in_row[k];
                const bool matters = ((words[k] & IS_MEDIUM) | (flags & 7 * KOSHI_QUAD_LAYER)) != 0;
                words[k] = ((matters ? words[k] & ~(uint32_t)IS_MEDIUM : 0) | flags) & ~(flags & KOSHI_QUAD_POLES);
            }
        }
}

koshi_status koshi_survey_quads(koshi_arena *arena, const koshi_plan *plan, int most_patterns, int threads,
                                koshi_quad_survey *out) {
    const koshi_grid *grid = &plan->grid;
    surveyor s = {plan, {arena, sizeof(quad_key)}, out, (int)(grid->stride[0] / KOSHI_QUAD)};
    threads = grid->volume < SLOTS_WORTH_THREADS ? 1 : threads;
    *out = (koshi_quad_survey){.pole_order = 1};
    koshi_quad_pattern vacuum = {0};
    for (int a = 0; a < 3; a++)
        vacuum.keep[a] = vacuum.gain[a] = vacuum.layer_rate[a] = vacuum.wall_speed[a] = (koshi_quad){{1, 1, 1, 1}};
    KOSHI_APPEND(arena, out->patterns, out->pattern_count, vacuum);
    KOSHI_NEW(arena, out->words, 2 * grid->volume / KOSHI_QUAD);
    KOSHI_NEW(arena, s.unlike, 2 * grid->size[0]);
    for (int line = 0; line < 6; line++) {
        const int field = line / 3, axis = line % 3;
        KOSHI_NEW(arena, s.flags[field][axis], grid->size[axis]);
        for (int slot = 0; slot < grid->size[axis]; slot++)
            s.flags[field][axis][axis == 2 ? slot / KOSHI_QUAD : slot] |= flags_at(grid, field, axis, slot);
    }
    koshi_parallel_for(threads, 2 * runs_in(grid), mark_run, &s);
    for (int plane = 0; plane < 2 * grid->size[0]; plane++) {
        KOSHI_TRY(look_up_plane(&s, plane / grid->size[0], plane % grid->size[0]));
        if (out->pattern_count > koshi_min(most_patterns, KOSHI_MOST_PATTERNS)) {
            out->words = NULL;
            return KOSHI_OK;
        }
    }
    koshi_parallel_for(threads, 2 * runs_in(grid), finish_run, &s);
    return KOSHI_OK;
}

static koshi_quad_view view_state(const koshi_grid *grid, int box) {
    const bool poles = box == KOSHI_POLE_BOX;
    koshi_quad_view view = {(int)((poles ? grid->pole_offset : grid->layer_offset[box]) / KOSHI_QUAD)};
    for (int axis = 2, stride = 1; axis >= 0; axis--) {
        const int unit = axis == 2 ? KOSHI_QUAD : 1,
                  cut = axis == box ? grid->layer_high[axis] - grid->layer_low[axis] : 0;
        view.origin -= poles ? grid->pole_low[axis] / unit * stride : 0;
        view.stride[axis] = stride *= (poles ? grid->pole_size[axis] : grid->size[axis] - cut) / unit;
    }
    return view;
}

static void fill_rulers(const koshi_plan *plan, int field, int axis, koshi_quad *rulers) {
    static const int lines[] = {KOSHI_LINE_METRIC, KOSHI_LINE_LOSS, KOSHI_LINE_SHIFT};
    for (int slot = 0; slot < plan->grid.size[axis]; slot++)
        for (int value = 0; value <= KOSHI_RULER_SLOT; value++)
            *(axis == 2 ? &rulers[slot / KOSHI_QUAD * KOSHI_ROW_RULER_QUADS + value].at[slot % KOSHI_QUAD]
                        : &rulers[slot].at[value]) =
                value == KOSHI_RULER_SLOT ? (float)slot
                                          : koshi_line(&plan->grid, &plan->tables, axis, lines[value] + field)[slot];
}

koshi_status koshi_store_quads(koshi_gpu_stepper *self, koshi_arena *scratch, const koshi_quad_survey *survey,
                               koshi_quad_model *out) {
    const koshi_plan *plan = &self->stepper.plan;
    const size_t each = (size_t)plan->grid.line_stride / KOSHI_QUAD * KOSHI_ROW_RULER_QUADS;
    koshi_quad *rulers;
    KOSHI_NEW(scratch, rulers, 6 * each);
    for (int line = 0; line < 6; line++)
        fill_rulers(plan, line / 3, line % 3, rulers + (size_t)line * each);
    *out = (koshi_quad_model){
        .grid = plan->grid,
        .patterns =
            koshi_stepper_buffer(self, survey->patterns, (size_t)survey->pattern_count * sizeof *survey->patterns),
        .poles = koshi_stepper_buffer(self, survey->poles, (size_t)survey->pole_count * sizeof *survey->poles),
        .rulers = {{koshi_stepper_buffer(self, rulers, 6 * each * sizeof *rulers)}},
        .media = self->media,
        .lines = self->lines,
        .skin_poles = self->skin_poles,
        .skin = self->skin,
        .edges = self->edges,
        .timeline = self->timeline,
        .records = self->records,
        .pole_order = survey->pole_order};
    for (int line = 1; line < 6; line++)
        out->rulers[line / 3][line % 3] = out->rulers[0][0] + (size_t)line * each * sizeof *rulers;
    for (int side = 0; side < 2; side++)
        out->end_ghosts[side] = plan->grid.mur[2][side] ? koshi_ghost_slot(&plan->grid, 2, side) : INT32_MIN / 2;
    for (int box = 0; box < KOSHI_STATE_BOXES; box++)
        out->views[box] = view_state(&plan->grid, box);
    return KOSHI_OK;
}

bool koshi_can_number_quads(const koshi_grid *grid) {
    return grid->volume + 2 * grid->stride[0] < INT32_MAX * (koshi_index)KOSHI_QUAD &&
           grid->state_size < INT32_MAX * (koshi_index)2;
}

int koshi_used_quads(const koshi_grid *grid) {
    return (int)koshi_divide_up(grid->used_columns, KOSHI_QUAD);
}
