/* What the two back ends that keep their fields in host memory have in common. */
#ifndef KOSHI_KERNELS_FDTD_HOST_FIELDS_H
#define KOSHI_KERNELS_FDTD_HOST_FIELDS_H

#include "kernels/fdtd/backend.h"

typedef struct {
    koshi_stepper stepper;
    float *fields, *state, *spectra;
} koshi_host_fields;

koshi_status koshi_host_allocate(koshi_host_fields *host, int alignment);

static inline float *koshi_host_component(const koshi_host_fields *host, int component) {
    const koshi_grid *grid = &host->stepper.plan.grid;
    return host->fields + grid->origin + component * grid->component_stride;
}

/* Gives the ghosts of each periodic axis the tangential h from its other end. `within` bounds the other axes. */
void koshi_host_wrap(koshi_host_fields *host, koshi_slots within);

koshi_status koshi_host_move(koshi_stepper *stepper, const koshi_span *spans, int count, koshi_packed packed,
                             koshi_index floats, bool inward);

koshi_status koshi_host_read_plane(koshi_stepper *stepper, int component, int plane, float *out);
koshi_status koshi_host_read_spectra(koshi_stepper *stepper, koshi_index first, koshi_index count, float *out);
koshi_status koshi_host_reset(koshi_stepper *stepper);

#endif
