/* Everything that a back end needs to step an FDTD model, as flat arrays. grid.h explains the layout. */
#ifndef KOSHI_KERNELS_FDTD_PLAN_H
#define KOSHI_KERNELS_FDTD_PLAN_H

#include "common/arena.h"
#include "kernels/fdtd/current.h"
#include "kernels/fdtd/grid.h"
#include "kernels/fdtd/readout.h"

/* The slots from `low` up to but not including `high`. */
typedef struct {
    int low[3], high[3];
} koshi_slots;

/* See current.h. Only a GPU adds them itself. */
typedef struct {
    const koshi_current *items;
    int count;
    const float *table;
    koshi_index table_floats, columns;
} koshi_currents;

typedef struct {
    koshi_grid grid;
    koshi_tables tables;
    const void *ids;               /* [component][slot]; see koshi_id */
    const koshi_pole *skin_poles;  /* [id_count][skin_pole_count]: of h's media, as tables.poles are of E's */
    const koshi_skin_sample *skin; /* by rising slot and axis; only in a back end's copy of the plan */
    koshi_readout readout;
    koshi_currents currents;
    const koshi_monitor *monitors;
    int monitor_count;
    int frequency_count;
    koshi_index spectra_size; /* complex numbers, of all monitors */
    bool seamless;            /* on each periodic axis, the first and last nodes behave as one */
    bool stays_whole;         /* it is not to be split, as its copies for Bloch walls are stepped in one process */
    int halo[3][2];           /* in a block of a split grid: the slots that it has beyond its core, at each side */
    koshi_slots inner;        /* and there, whole rows that are neither sent nor received */
} koshi_plan;

/* Visits the slots from `low` up to but not including `high`, declaring `at`. */
#define KOSHI_FOR_BOX(at, low, high)                                                                                   \
    /* NOLINTNEXTLINE(bugprone-macro-parentheses): a declaration */                                                    \
    for (int at[3] = {(low)[0], (low)[1], (low)[2]}; (at)[0] < (high)[0]; (at)[0]++)                                   \
        for ((at)[1] = (low)[1]; (at)[1] < (high)[1]; (at)[1]++)                                                       \
            for ((at)[2] = (low)[2]; (at)[2] < (high)[2]; (at)[2]++)

/* Gives the component and the slot of a place in the fields, counted from the grid's origin. */
static inline int koshi_locate_place(const koshi_grid *grid, koshi_index place, int at[3]) {
    koshi_index slot = place % grid->component_stride;
    for (int axis = 0; axis < 3; slot %= grid->stride[axis++])
        at[axis] = (int)(slot / grid->stride[axis]);
    return (int)(place / grid->component_stride);
}

static inline bool koshi_has_seam(const koshi_grid *grid) {
    return grid->periodic[0] || grid->periodic[1] || grid->periodic[2];
}

static inline bool koshi_has_wide_ids(const koshi_grid *grid) {
    return grid->id_count > KOSHI_IDS;
}

static inline size_t koshi_id_bytes(const koshi_grid *grid) {
    return koshi_has_wide_ids(grid) ? sizeof(uint16_t) : sizeof(uint8_t);
}

static inline int koshi_id(const koshi_plan *plan, int component, koshi_index slot) {
    const koshi_index n = component * plan->grid.volume + slot;
    return koshi_has_wide_ids(&plan->grid) ? ((const uint16_t *)plan->ids)[n] : ((const uint8_t *)plan->ids)[n];
}

/* `ids` has room for 6 * volume of koshi_id_bytes each. */
static inline void koshi_set_id(const koshi_grid *grid, void *ids, int component, koshi_index slot, int id) {
    if (koshi_has_wide_ids(grid))
        ((uint16_t *)ids)[component * grid->volume + slot] = (uint16_t)id;
    else
        ((uint8_t *)ids)[component * grid->volume + slot] = (uint8_t)id;
}

/* Sets the strides from `size`, leaving room for neighbours to be read past both ends of the fields. */
void koshi_lay_out_fields(koshi_grid *grid);
koshi_index koshi_field_floats(const koshi_grid *grid);

/* Places the state of PML, poles, edges and skin, after widening the ranges along axis 2 to multiples of
 * `alignment`. */
void koshi_lay_out_state(koshi_grid *grid, int alignment);

/* The order of a plan's edges, for qsort and bsearch. */
int koshi_compare_edges(const void *left, const void *right);

static inline int koshi_timeline_width(const koshi_grid *grid) {
    return KOSHI_TIMELINE_DRIVES + grid->drive_count;
}

static inline koshi_index koshi_monitor_slots(const koshi_monitor *monitor) {
    return (koshi_index)monitor->size[0] * monitor->size[1] * monitor->size[2];
}

static inline bool koshi_is_dispersive(const koshi_plan *plan, int id) {
    return plan->grid.pole_count > 0 && plan->tables.poles[id * plan->grid.pole_count].used;
}

/* Whether a plane wave has a source in this medium. */
static inline bool koshi_scatters(const koshi_plan *plan, int field, int id) {
    const koshi_medium *medium = &plan->tables.media[field * plan->grid.id_count + id];
    return plan->grid.wave_count > 0 && (medium->keep != 1 || medium->gain != 1);
}

/* Bytes for one copy of the fields and state, the ids and the monitors' sums. */
double koshi_plan_bytes(const koshi_plan *plan);

#endif
