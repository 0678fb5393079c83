/* Which fields are transformed while the model runs: only those that an output needs. */
#ifndef KOSHI_MESHER_PLAN_MONITORS_H
#define KOSHI_MESHER_PLAN_MONITORS_H

#include "mesher/cells/scene.h"
#include "mesher/layout/patches.h"

typedef struct {
    koshi_monitor *items;
    int count;
    koshi_index spectra_size; /* complex numbers, of them all */
    koshi_values frequencies;
    koshi_region *regions; /* one for each near-field output, in order */
    int region_count;
    koshi_surface surface;
    koshi_region interiors[2]; /* by field: the samples between its nodes, for losses, SAR and currents */
} koshi_monitors;

/* The same samples in the model's axes. */
koshi_patch koshi_monitor_patch(const koshi_mesh *mesh, const koshi_monitor *monitor);

koshi_status koshi_place_monitors(const koshi_scene *scene, koshi_monitors *out);

#endif
