#include "kernels/fdtd/cpu/patterns.h"

#include "common/catalogue.h"
#include "kernels/fdtd/backend.h"

#include <string.h>

typedef struct {
    uint16_t id[3][KOSHI_RUN];
    uint16_t field;
} run_key;

static run_key key_of(const koshi_plan *plan, int field, koshi_index first) {
    run_key key = {.field = (uint16_t)field};
    for (int a = 0; a < 3; a++)
        for (int s = 0; s < KOSHI_RUN; s++)
            key.id[a][s] = (uint16_t)koshi_id(plan, 3 * field + a, first + s);
    return key;
}

static bool is_first_of_its_id(const uint16_t *ids, int sample) {
    int first = 0;
    while (ids[first] != ids[sample])
        first++;
    return first == sample;
}

static void expand(const koshi_plan *plan, const run_key *key, koshi_pattern *out) {
    const koshi_medium *media = plan->tables.media + key->field * plan->grid.id_count;
    memcpy(out->id, key->id, sizeof out->id);
    out->needs = 0;
    out->is_even = memcmp(key->id, (const uint16_t *)key->id + 1, sizeof key->id - sizeof(uint16_t)) == 0;
    for (int a = 0; a < 3; a++) {
        out->pole_leaders[a] = 0;
        for (int s = 0; s < KOSHI_RUN; s++) {
            const koshi_medium medium = media[key->id[a][s]];
            out->keep[a][s] = medium.keep;
            out->gain[a][s] = medium.gain;
            out->layer_rate[a][s] = medium.layer_rate;
        }
        for (int s = 0; (plan->grid.wave_count || plan->grid.pole_count) && s < KOSHI_RUN; s++) {
            const int id = key->id[a][s];
            if (koshi_scatters(plan, key->field, id))
                out->needs |= KOSHI_HAS_SCATTERER;
            if (key->field == KOSHI_E && koshi_is_dispersive(plan, id) && is_first_of_its_id(key->id[a], s)) {
                out->pole_leaders[a] |= 1U << s;
                out->needs |= KOSHI_HAS_POLES;
            }
        }
    }
}

void koshi_make_pattern(const koshi_plan *plan, int field, koshi_index first, koshi_pattern *out) {
    const run_key key = key_of(plan, field, first);
    expand(plan, &key, out);
}

static bool repeats_last_row(const koshi_plan *plan, int field, koshi_index row) {
    const koshi_index bytes = (koshi_index)koshi_id_bytes(&plan->grid), pitch = plan->grid.stride[1] * bytes;
    for (int a = 0; a < 3; a++) {
        const char *ids = (const char *)plan->ids + (3 * field + a) * plan->grid.volume * bytes + row * pitch;
        if (row == 0 || memcmp(ids, ids - pitch, (size_t)pitch) != 0)
            return false;
    }
    return true;
}

static koshi_status list_row(const koshi_plan *plan, int field, koshi_index row, uint32_t most, koshi_catalogue *keys,
                             koshi_patterns *out) {
    uint32_t *numbers = out->of_run + (2 * row + field) * out->runs;
    uint8_t *needs = &out->row_needs[2 * row + field];
    if (repeats_last_row(plan, field, row)) {
        memcpy(numbers, numbers - 2 * out->runs, (size_t)out->runs * sizeof *numbers);
        *needs = needs[-2];
        return KOSHI_OK;
    }
    for (int run = 0; run < out->runs; run++) {
        const run_key key = key_of(plan, field, row * plan->grid.stride[1] + run * KOSHI_RUN);
        if (!koshi_catalogue_find(keys, &key, &numbers[run])) {
            if (keys->count == most) {
                *needs = KOSHI_UNLISTED;
                return KOSHI_OK;
            }
            KOSHI_TRY(koshi_catalogue_add(keys, &key, &numbers[run]));
            expand(plan, &key, &out->table[numbers[run]]);
        }
        *needs |= out->table[numbers[run]].needs;
    }
    return KOSHI_OK;
}

koshi_status koshi_list_patterns(koshi_arena *arena, const koshi_plan *plan, koshi_patterns *out) {
    const koshi_grid *grid = &plan->grid;
    const koshi_index rows = (koshi_index)grid->size[0] * grid->size[1];
    /* Enough for every run that a surface cuts in a small model, and ten bytes a cell beyond that. Pages of the table
     * that stay unused cost nothing. */
    const uint32_t most = (uint32_t)koshi_tuning("KOSHI_CPU_PATTERNS", (int)(grid->volume / 64 + 65536));
    koshi_catalogue keys = {.arena = arena, .key_size = sizeof(run_key)};
    out->runs = grid->size[2] / KOSHI_RUN;
    KOSHI_NEW(arena, out->table, most + 2); /* two patterns fill a kilobyte, from which blocks are aligned */
    KOSHI_NEW(arena, out->of_run, 2 * rows * out->runs);
    KOSHI_NEW(arena, out->row_needs, 2 * rows);
    for (koshi_index row = 0; row < rows; row++)
        for (int field = 0; field < 2; field++)
            KOSHI_TRY(list_row(plan, field, row, most, &keys, out));
    for (const koshi_edge *edge = plan->tables.edges; edge < plan->tables.edges + grid->edge_count; edge++)
        out->row_needs[2 * ((koshi_index)edge->at[0] * grid->size[1] + edge->at[1]) + KOSHI_E] |= KOSHI_HAS_EDGES;
    out->bytes = (double)keys.count * sizeof(koshi_pattern) + 2 * (double)rows * (4 * out->runs + 1);
    koshi_free(arena, keys.keys);
    koshi_free(arena, keys.slots);
    return KOSHI_OK;
}
