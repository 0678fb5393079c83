#include "kernels/fdtd/host_fields.h"

#include "kernels/fdtd/sample.h"

#include <string.h>

koshi_status koshi_host_allocate(koshi_host_fields *host, int alignment) {
    koshi_plan *plan = &host->stepper.plan;
    koshi_lay_out_state(&plan->grid, alignment);
    KOSHI_NEW(&host->stepper.arena, host->fields, koshi_field_floats(&plan->grid));
    KOSHI_NEW(&host->stepper.arena, host->state, plan->grid.state_size);
    KOSHI_NEW(&host->stepper.arena, host->spectra, 2 * plan->spectra_size);
    host->stepper.bytes = koshi_plan_bytes(plan);
    return KOSHI_OK;
}

void koshi_host_wrap(koshi_host_fields *host, koshi_slots within) {
    const koshi_grid *grid = &host->stepper.plan.grid;
    for (int axis = 0; axis < 3; axis++)
        for (int turn = 1; grid->periodic[axis] && turn < 3; turn++) {
            float *h = koshi_host_component(host, 3 + (axis + turn) % 3);
            const koshi_index step = grid->stride[axis], period = grid->cells[axis] * step;
            koshi_slots ghosts = within;
            ghosts.low[axis] = koshi_ghost_slot(grid, axis, 0);
            ghosts.high[axis] = ghosts.low[axis] + 1;
            KOSHI_FOR_BOX (at, ghosts.low, ghosts.high) {
                const koshi_index ghost = koshi_slot(grid, at);
                h[ghost] = h[ghost + period];
                h[ghost + step + period] = h[ghost + step];
            }
        }
}

koshi_status koshi_host_move(koshi_stepper *stepper, const koshi_span *spans, int count, koshi_packed packed,
                             koshi_index floats, bool inward) {
    (void)floats;
    const koshi_host_fields *host = (koshi_host_fields *)stepper;
    float *const arrays[] = {host->fields, host->state, host->spectra};
    for (int s = 0; s < count; s++)
        koshi_copy_span(&spans[s], arrays[spans[s].array], packed.floats, inward);
    return KOSHI_OK;
}

koshi_status koshi_host_read_plane(koshi_stepper *stepper, int component, int plane, float *out) {
    const koshi_index slots = stepper->plan.grid.stride[0];
    memcpy(out, koshi_host_component((koshi_host_fields *)stepper, component) + plane * slots,
           (size_t)slots * sizeof *out);
    return KOSHI_OK;
}

koshi_status koshi_host_read_spectra(koshi_stepper *stepper, koshi_index first, koshi_index count, float *out) {
    memcpy(out, ((koshi_host_fields *)stepper)->spectra + 2 * first, 2 * (size_t)count * sizeof *out);
    return KOSHI_OK;
}

koshi_status koshi_host_reset(koshi_stepper *stepper) {
    koshi_host_fields *host = (koshi_host_fields *)stepper;
    memset(host->fields, 0, (size_t)koshi_field_floats(&stepper->plan.grid) * sizeof(float));
    memset(host->state, 0, (size_t)stepper->plan.grid.state_size * sizeof(float));
    memset(host->spectra, 0, 2 * (size_t)stepper->plan.spectra_size * sizeof(float));
    return KOSHI_OK;
}
