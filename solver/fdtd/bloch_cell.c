#include "solver/fdtd/bloch_cell.h"

#include "common/numbers.h"
#include "kernels/fdtd/host_fields.h"
#include "kernels/fdtd/sample.h"

#include <math.h>
#include <string.h>

static koshi_status gather_ids(koshi_arena *arena, koshi_window *window) {
    const koshi_plan *whole = window->whole;
    const koshi_grid *grid = &window->plan.grid;
    void *ids = koshi_allocate(arena, 6 * (size_t)grid->volume, koshi_id_bytes(grid));
    KOSHI_NEED(window->plan.ids = ids);
    KOSHI_FOR_BOX (at, ((int[]){0, 0, 0}), grid->size) {
        int home[3];
        for (int axis = 0; axis < 3; axis++)
            home[axis] = koshi_home_slot(&whole->grid, axis, koshi_min(at[axis], window->place.extent.high[axis] - 1));
        for (int component = 0; component < 6; component++)
            koshi_set_id(grid, ids, component, koshi_slot(grid, at),
                         koshi_id(whole, component, koshi_slot(&whole->grid, home)));
    }
    return KOSHI_OK;
}

/* A seam takes whole planes, halos and all, so the second axis fills the corners. */
static koshi_status list_seams(koshi_arena *arena, koshi_bloch_cell *cell) {
    const koshi_block_place *place = &cell->window.place;
    for (int axis = 0; axis < 3; axis++)
        for (int side = 0; place->period[axis] && side < 2; side++) {
            const int slot = side * (place->period[axis] + 1);
            const int home = koshi_home_slot(&cell->window.whole->grid, axis, slot);
            koshi_seam seam = {{KOSHI_PART_FIELDS, 0, 6, 1, place->extent},
                               .axis = axis,
                               .periods = (slot - home) / place->period[axis]};
            seam.home = seam.halo;
            seam.halo.box.high[axis] = 1 + (seam.halo.box.low[axis] = slot);
            seam.home.box.high[axis] = 1 + (seam.home.box.low[axis] = home);
            KOSHI_APPEND(arena, cell->seams.items, cell->seams.count, seam);
        }
    return KOSHI_OK;
}

/* A periodic axis has one slot below its first node, so slots keep their numbers in the window. */
koshi_status koshi_make_bloch_cell(koshi_arena *arena, const koshi_plan *whole, koshi_bloch_cell *out) {
    const koshi_grid *grid = &whole->grid;
    koshi_block_place place = koshi_place_block(grid, &(koshi_division){{1, 1, 1}}, 0);
    for (int axis = 0; axis < 3; axis++)
        if (grid->periodic[axis]) {
            place.period[axis] = grid->cells[axis];
            place.core.low[axis] = 1;
            place.core.high[axis] = 1 + grid->cells[axis];
            place.extent.high[axis] = place.core.high[axis] + 1;
        }
    *out = (koshi_bloch_cell){0};
    KOSHI_TRY(koshi_cut_window(arena, whole, &place, &out->window));
    out->window.plan.inner = (koshi_slots){0};
    KOSHI_TRY(gather_ids(arena, &out->window));
    return list_seams(arena, out);
}

/* A cell guides waves whose tails reach into the PML. One of complex thickness a - j b turns such a tail's echo, and
 * feeds the wave if that turn is over pi; the echo is then exp(-pi a / b) at most. A pole alpha in the stretch
 * 1 + sigma / (alpha + j omega) makes a / b = alpha / omega, and sigma is raised to keep b. Thin layers bear less. */
koshi_status koshi_tune_bloch_plan(koshi_arena *arena, const koshi_bloch_cell *cell, double turn, koshi_plan *out) {
    const koshi_grid *grid = &cell->window.plan.grid;
    const int stride = grid->line_stride;
    float *lines;
    *out = cell->window.plan;
    KOSHI_NEW(arena, lines, 3 * KOSHI_LINES * stride);
    out->tables.lines = memcpy(lines, out->tables.lines, 3 * KOSHI_LINES * (size_t)stride * sizeof *lines);
    for (int axis = 0; axis < 3; axis++) {
        const int layers =
            koshi_max(grid->layer_low[axis], koshi_all_slots(grid).high[axis] - 1 - grid->layer_high[axis]);
        const double ratio = fmin(2, layers / 12.0);
        float *loss = lines + (axis * KOSHI_LINES + KOSHI_LINE_LOSS) * stride,
              *shift = lines + (axis * KOSHI_LINES + KOSHI_LINE_SHIFT) * stride;
        for (int n = 0; n < 2 * stride; n++) {
            shift[n] = loss[n] > 0 ? (float)(ratio * turn) : shift[n];
            loss[n] *= (float)(1 + ratio * ratio);
        }
    }
    return KOSHI_OK;
}

static void turn_values(const float *real, const float *imaginary, koshi_index count, const float turn[2],
                        float *const out[2]) {
    float *to_real = out[0], *to_imaginary = out[1];
    const float c = turn[0], s = turn[1];
#pragma omp simd
    for (koshi_index n = 0; n < count; n++) {
        const float a = real[n], b = imaginary[n];
        to_real[n] = c * a - s * b;
        to_imaginary[n] = s * a + c * b;
    }
}

static void join_in_place(const koshi_seam *seam, koshi_stepper *const parts[2], const float turn[2]) {
    const koshi_grid *grid = &parts[0]->plan.grid;
    const koshi_slots *box = &seam->halo.box;
    const koshi_index shift = koshi_slot(grid, seam->home.box.low) - koshi_slot(grid, box->low);
    const int length = seam->axis == 2 ? 1 : grid->size[2];
    for (int component = 0; component < seam->halo.values; component++)
        KOSHI_FOR_BOX (at, box->low, ((int[]){box->high[0], box->high[1], box->low[2] + 1})) {
            float *rows[2];
            for (int part = 0; part < 2; part++)
                rows[part] = koshi_host_component((koshi_host_fields *)parts[part], component) + koshi_slot(grid, at);
            turn_values(rows[0] + shift, rows[1] + shift, length, turn, rows);
        }
}

/* No update needs h above the cell. Below it, h would drift from its home's by rounding. That difference is a steady
 * current in the seam, and the static field of its charge would double every ten thousand steps. So h too is carried
 * now and then. */
void koshi_join_seams(const koshi_bloch_cell *cell, koshi_stepper *const parts[2], const double turns[3], int step,
                      bool is_read) {
    enum { STEPS_PER_H = 8 };
    for (int n = 0; n < cell->seams.count; n++) {
        koshi_seam seam = cell->seams.items[n];
        seam.halo.values = seam.home.values = (seam.periods > 0 ? is_read : step % STEPS_PER_H == 0) ? 6 : 3;
        const double angle = -turns[seam.axis] * seam.periods;
        const float turn[2] = {(float)cos(angle), (float)sin(angle)};
        join_in_place(&seam, parts, turn);
    }
}
