#include "kernels/fdtd/cuda/word_planes.h"

#include "common/parallel.h"
#include "kernels/fdtd/sample.h"

#include <string.h>

typedef struct {
    const koshi_plan *plan;
    koshi_plan surveyed; /* the same, with the margins */
    koshi_word_planes *out;
} packer;

static void widen_plane(void *context, int64_t number, int thread) {
    (void)thread;
    const packer *p = context;
    const koshi_grid *grid = &p->plan->grid, *wide = &p->surveyed.grid;
    const int component = (int)(number / grid->size[0]), plane = (int)(number % grid->size[0]);
    for (int k = 0; k < wide->size[2]; k++) {
        const int home = koshi_home_slot(grid, 2, k - KOSHI_QUAD);
        for (int j = 0; j < grid->size[1]; j++)
            koshi_set_id(wide, (void *)p->surveyed.ids, component, koshi_slot(wide, (int[]){plane, j, k}),
                         koshi_id(p->plan, component, koshi_slot(grid, (int[]){plane, j, home})));
    }
}

static koshi_status widen_rows(koshi_arena *arena, packer *p, int threads) {
    koshi_grid *grid = &p->surveyed.grid;
    grid->pole_low[2] = 0;
    grid->pole_size[2] = grid->layer_high[2] = grid->size[2] += 2 * KOSHI_QUAD;
    koshi_lay_out_fields(grid);
    KOSHI_NEED(p->surveyed.ids = koshi_allocate(arena, 6 * (size_t)grid->volume, koshi_id_bytes(grid)));
    koshi_parallel_for(threads, 6 * (int64_t)grid->size[0], widen_plane, p);
    return KOSHI_OK;
}

static const uint32_t *surveyed_words(const packer *p, int field, int64_t plane) {
    return p->out->survey.words + (field * p->plan->grid.size[0] + plane) * p->out->plane_quads;
}

/* Across axes 0 and 1 tiles read a sample's home, but along a periodic axis 2 each of its images has a word. */
static koshi_status flag_currents(koshi_arena *arena, const koshi_plan *plan, koshi_word_planes *out) {
    const koshi_grid *grid = &plan->grid;
    const int columns = KOSHI_QUAD * out->row_quads, period = out->margin ? grid->cells[2] : columns;
    for (int number = 0; number < plan->currents.count; number++) {
        int at[3];
        const int component = koshi_locate_place(grid, plan->currents.items[number].place, at);
        bool is_home = true;
        for (int axis = 0; axis < 3; axis++)
            is_home = is_home && koshi_home_slot(grid, axis, at[axis]) == at[axis];
        for (int k = (at[2] + KOSHI_QUAD * out->margin) % period; is_home && k < columns; k += period) {
            const koshi_word_current own = {number, at[0], at[1] * out->row_quads + k / KOSHI_QUAD,
                                            KOSHI_QUAD * component + k % KOSHI_QUAD};
            uint32_t *word = out->survey.words + (koshi_index)own.plane * out->plane_quads + own.quad;
            out->current_quads += !(*word & KOSHI_QUAD_CURRENTS);
            *word |= KOSHI_QUAD_CURRENTS;
            KOSHI_APPEND(arena, out->currents, out->current_count, own);
        }
    }
    return KOSHI_OK;
}

static void compare_plane(void *context, int64_t plane, int thread) {
    (void)thread;
    const packer *p = context;
    bool repeats = plane > 0;
    for (int field = 0; field < 2 && repeats; field++)
        repeats = memcmp(surveyed_words(p, field, plane), surveyed_words(p, field, plane - 1),
                         (size_t)p->out->plane_quads * sizeof(uint32_t)) == 0;
    p->out->first_quads[plane] = !repeats;
}

static void pack_plane(void *context, int64_t plane, int thread) {
    (void)thread;
    const packer *p = context;
    const int first = p->out->first_quads[plane];
    if (plane > 0 && first == p->out->first_quads[plane - 1])
        return;
    for (int field = 0; field < 2; field++) {
        const uint32_t *words = surveyed_words(p, field, plane);
        for (int n = 0; n < p->out->plane_quads; n++)
            p->out->words[first + n][field] = words[n];
    }
}

koshi_status koshi_make_word_planes(koshi_arena *arena, const koshi_plan *plan, int most_patterns, int threads,
                                    koshi_word_planes *out) {
    const int planes = plan->grid.size[0];
    packer p = {plan, *plan, out};
    *out = (koshi_word_planes){.margin = plan->grid.periodic[2] != 0};
    if (out->margin)
        KOSHI_TRY(widen_rows(arena, &p, threads));
    out->row_quads = p.surveyed.grid.size[2] / KOSHI_QUAD;
    out->plane_quads = plan->grid.size[1] * out->row_quads;
    KOSHI_TRY(koshi_survey_quads(arena, &p.surveyed, most_patterns, threads, &out->survey));
    if (!out->survey.words)
        return KOSHI_OK;
    KOSHI_TRY(flag_currents(arena, plan, out));
    KOSHI_NEW(arena, out->first_quads, planes);
    koshi_parallel_for(threads, planes, compare_plane, &p);
    for (int plane = 0; plane < planes; plane++) {
        out->quad_count += out->first_quads[plane] * out->plane_quads;
        out->first_quads[plane] = out->quad_count - out->plane_quads;
    }
    KOSHI_NEW(arena, out->words, out->quad_count);
    koshi_parallel_for(threads, planes, pack_plane, &p);
    koshi_free(arena, out->survey.words);
    out->survey.words = NULL;
    return KOSHI_OK;
}
