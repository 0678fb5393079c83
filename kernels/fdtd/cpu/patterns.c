#include "kernels/fdtd/cpu/patterns.h"

#include "common/catalogue.h"
#include "common/numbers.h"
#include "common/switches.h"
#include "kernels/fdtd/backend.h"
#include "kernels/fdtd/sample.h"

#include <math.h>
#include <string.h>

typedef struct {
    uint8_t field;
    uint8_t frozen;      /* see koshi_frozen_components */
    uint8_t has_sources; /* something may put a field on a conductor */
    uint8_t unused;
} row_key;

typedef struct {
    uint16_t id[3][KOSHI_ROW_ALIGNMENT];
    row_key row;
} run_key;

static run_key key_of(const koshi_plan *plan, int lanes, row_key row, koshi_index first) {
    run_key key = {.row = row};
    for (int a = 0; a < 3; a++)
        for (int s = 0; s < lanes; s++)
            key.id[a][s] = (uint16_t)koshi_id(plan, 3 * row.field + a, first + s);
    return key;
}

static bool is_of_first_order(const koshi_pole *pole) {
    return pole->change[1][0] == 0 && pole->drive[1] == 0;
}

/* Returns the end of what it wrote. */
static float *expand_poles(const koshi_plan *plan, int lanes, const uint16_t *ids, float *out) {
    const int most = plan->grid.pole_count;
    koshi_run_poles head = {0, most};
    for (int s = 0; s < lanes; s++)
        for (int p = 0; p < most && plan->tables.poles[ids[s] * most + p].used; p++) {
            head.count = koshi_max(head.count, p + 1);
            if (!is_of_first_order(&plan->tables.poles[ids[s] * most + p]))
                head.first_order = koshi_min(head.first_order, p);
        }
    head.first_order = koshi_min(head.first_order, head.count);
    memcpy(out, &head, sizeof head);
    out += lanes;
    if (head.count == 0)
        return out;
    const int vectors = 1 + 8 * head.count - 5 * head.first_order;
    memset(out, 0, (size_t)vectors * (size_t)lanes * sizeof *out);
    for (int s = 0; s < lanes; s++) {
        const koshi_pole *pole = plan->tables.poles + ids[s] * most;
        for (int p = 0, next = 1; p < head.count && pole->used; p++, pole++) {
            const float values[] = {pole->change[0][0], pole->drive[0],     pole->out[0],   pole->change[0][1],
                                    pole->change[1][0], pole->change[1][1], pole->drive[1], pole->out[1]};
            out[s] += pole->direct;
            for (int v = 0; v < (p < head.first_order ? 3 : 8); v++)
                out[next++ * lanes + s] = values[v];
        }
    }
    return out + vectors * lanes;
}

/* Writes a lossy or a dispersive pattern, and returns its length in vectors. */
static int expand(const koshi_plan *plan, int lanes, const run_key *key, float *out) {
    const koshi_medium *media = plan->tables.media + key->row.field * plan->grid.id_count;
    bool is_dispersive = false;
    for (int a = 0; a < 3; a++)
        for (int s = 0; s < lanes; s++) {
            const koshi_medium medium = key->row.frozen >> a & 1 ? (koshi_medium){.keep = 1} : media[key->id[a][s]];
            out[a * lanes + s] = medium.gain;
            out[(3 + a) * lanes + s] = medium.keep;
            is_dispersive = is_dispersive || (key->row.field == KOSHI_E && koshi_is_dispersive(plan, key->id[a][s]));
        }
    float *end = out + 6 * lanes;
    for (int a = 0; a < 3 && is_dispersive; a++)
        end = expand_poles(plan, lanes, key->id[a], end);
    return (int)((end - out) / lanes);
}

int koshi_make_pattern(const koshi_plan *plan, int lanes, int field, const int at[3], float *out) {
    const row_key row = {(uint8_t)field, koshi_frozen_components(&plan->grid, field, at[0], at[1])};
    const run_key key = key_of(plan, lanes, row, koshi_slot(&plan->grid, at));
    return expand(plan, lanes, &key, out) > 6 ? KOSHI_RUN_DISPERSIVE : KOSHI_RUN_LOSSY;
}

typedef struct {
    const koshi_plan *plan;
    koshi_patterns *out;
    koshi_catalogue keys;
    uint32_t *code_of_key;
    uint32_t vectors, most_vectors, code_count;
} lister;

/* The leanest kind that gives the same floats as a lossy pattern. A field that is zero needs no `keep`. */
static int leanest_kind(const lister *self, const run_key *key, const float *pattern) {
    const int lanes = self->out->lanes;
    const koshi_medium *media = self->plan->tables.media + key->row.field * self->plan->grid.id_count;
    bool is_vacuum = true, is_metal = !key->row.has_sources, is_lossless = true;
    for (int a = 0; a < 3; a++)
        for (int s = 0; s < lanes; s++) {
            const float gain = pattern[a * lanes + s], keep = pattern[(3 + a) * lanes + s];
            is_vacuum =
                is_vacuum && gain == 1 && keep == 1 && (!self->out->has_rates || media[key->id[a][s]].layer_rate == 1);
            is_metal = is_metal && gain == 0;
            is_lossless = is_lossless && (keep == 1 || (gain == 0 && !key->row.has_sources));
        }
    return is_vacuum     ? KOSHI_RUN_VACUUM
           : is_metal    ? KOSHI_RUN_METAL
           : is_lossless ? KOSHI_RUN_LOSSLESS
                         : KOSHI_RUN_LOSSY;
}

static koshi_status find_code(lister *self, const run_key *key, uint32_t *code) {
    uint32_t number;
    if (self->code_of_key && koshi_catalogue_find(&self->keys, key, &number)) {
        *code = self->code_of_key[number];
        return KOSHI_OK;
    }
    *code = KOSHI_RUN_UNLISTED;
    if (self->vectors >= self->most_vectors)
        return KOSHI_OK;
    float *pattern = self->out->vectors + (size_t)self->vectors * (size_t)self->out->lanes;
    const int length = expand(self->plan, self->out->lanes, key, pattern);
    *code = length > 6 ? KOSHI_RUN_DISPERSIVE : (uint32_t)leanest_kind(self, key, pattern);
    if (*code >= KOSHI_RUN_LOSSLESS) {
        const int kept = *code == KOSHI_RUN_LOSSLESS ? 3 : length;
        *code += self->vectors * KOSHI_RUN_KINDS;
        self->vectors += (uint32_t)kept;
    }
    KOSHI_TRY(koshi_catalogue_add(&self->keys, key, &number));
    KOSHI_APPEND(self->keys.arena, self->code_of_key, number, *code);
    return KOSHI_OK;
}

static bool have_same_ids(const koshi_plan *plan, int field, koshi_index first, koshi_index other, int count) {
    const koshi_index bytes = (koshi_index)koshi_id_bytes(&plan->grid);
    for (int a = 0; a < 3; a++) {
        const char *ids = (const char *)plan->ids + (3 * field + a) * plan->grid.volume * bytes;
        if (memcmp(ids + first * bytes, ids + other * bytes, (size_t)(count * bytes)) != 0)
            return false;
    }
    return true;
}

/* `keys` has that of each row of the field. */
static koshi_status list_row(lister *self, const row_key *keys, koshi_index row) {
    const koshi_grid *grid = &self->plan->grid;
    koshi_patterns *out = self->out;
    const int field = keys[row].field, lanes = out->lanes;
    const koshi_index first = row * grid->stride[1], earlier[] = {row - 1, row - grid->size[1]};
    for (int e = 0; e < 2; e++)
        if (earlier[e] >= 0 && memcmp(&keys[earlier[e]], &keys[row], sizeof *keys) == 0 &&
            have_same_ids(self->plan, field, first, earlier[e] * grid->stride[1], grid->size[2])) {
            out->row_codes[field][row] = out->row_codes[field][earlier[e]];
            out->row_has[field][row] = out->row_has[field][earlier[e]];
            return KOSHI_OK;
        }
    out->row_codes[field][row] = self->code_count;
    for (int k = 0; k < grid->size[2]; k += lanes) {
        uint32_t *code = &out->codes[self->code_count++];
        if (k > 0 && have_same_ids(self->plan, field, first + k, first + k - lanes, lanes)) {
            *code = code[-1];
        } else {
            const run_key key = key_of(self->plan, lanes, keys[row], first + k);
            KOSHI_TRY(find_code(self, &key, code));
        }
        if (*code > KOSHI_RUN_METAL)
            out->row_has[field][row] |= KOSHI_ROW_MATTER |
                                        (koshi_in_layer(grid, 2, k) ? KOSHI_ROW_MATTER_IN_LAYERS : 0) |
                                        (*code == KOSHI_RUN_UNLISTED ? KOSHI_ROW_UNLISTED : 0);
    }
    return KOSHI_OK;
}

static koshi_status list_field(lister *self, int field, row_key *keys) {
    const koshi_plan *plan = self->plan;
    const koshi_grid *grid = &plan->grid;
    koshi_index rows = 0;
    for (int i = 0; i < grid->size[0]; i++)
        for (int j = 0; j < grid->size[1]; j++)
            keys[rows++] = (row_key){(uint8_t)field, koshi_frozen_components(grid, field, i, j), grid->wave_count > 0};
    for (int e = 0; field == KOSHI_E && e < grid->edge_count; e++) {
        const koshi_edge *edge = &plan->tables.edges[e];
        if (edge->overrides &&
            plan->tables.media[koshi_id(plan, edge->component, koshi_slot(grid, edge->at))].gain == 0)
            keys[(koshi_index)edge->at[0] * grid->size[1] + edge->at[1]].has_sources = true;
    }
    for (koshi_index row = 0; row < rows; row++)
        KOSHI_TRY(list_row(self, keys, row));
    return KOSHI_OK;
}

static bool has_rates(const koshi_plan *plan) {
    for (int m = 0; m < 2 * plan->grid.id_count && plan->grid.pole_offset > 0; m++)
        if (plan->tables.media[m].gain != 0 && plan->tables.media[m].layer_rate != 1)
            return true;
    return false;
}

koshi_status koshi_list_patterns(koshi_arena *arena, const koshi_plan *plan, int lanes, koshi_patterns *out) {
    const koshi_grid *grid = &plan->grid;
    const koshi_index rows = (koshi_index)grid->size[0] * grid->size[1], runs = 2 * grid->volume / lanes;
    if (runs > UINT32_MAX)
        return koshi_fail(arena->diag, KOSHI_EDEVICE, KOSHI_NOWHERE,
                          "the mesh has too many cells for one process; split it with koshi-mpi");
    /* Room for every run that surfaces cut in a small model, and ten bytes a cell beyond that. Pages that stay unused
     * cost nothing. */
    const double room =
        fmin((double)runs * koshi_pattern_vectors(grid), (10 * (double)grid->volume + 64e6) / (4 * lanes));
    koshi_arena scratch = {.diag = arena->diag};
    lister self = {plan,
                   out,
                   {.arena = &scratch, .key_size = sizeof(run_key)},
                   .most_vectors = (uint32_t)koshi_switch_number(KOSHI_SWITCH_CPU_PATTERNS, (int)fmin(room, 5e8))};
    *out = (koshi_patterns){lanes, has_rates(plan)};
    /* Blocks are aligned from a kilobyte on. */
    KOSHI_NEW(arena, out->vectors,
              ((size_t)self.most_vectors + (size_t)koshi_pattern_vectors(grid)) * (size_t)lanes + 256);
    KOSHI_NEW(arena, out->codes, runs);
    for (int field = 0; field < 2; field++) {
        KOSHI_NEW(arena, out->row_codes[field], rows);
        KOSHI_NEW(arena, out->row_has[field], rows);
    }
    row_key *keys = koshi_allocate(&scratch, (size_t)rows, sizeof *keys);
    koshi_status status = keys ? KOSHI_OK : KOSHI_ENOMEM;
    for (int field = 0; field < 2 && status == KOSHI_OK; field++)
        status = list_field(&self, field, keys);
    koshi_arena_release(&scratch);
    out->is_full = self.vectors >= self.most_vectors;
    out->bytes = 4 * ((double)self.vectors * lanes + self.code_count) + 10 * (double)rows;
    return status;
}
