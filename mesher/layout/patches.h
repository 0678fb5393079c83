/* Where the fields are transformed while a model runs. */
#ifndef KOSHI_MESHER_LAYOUT_PATCHES_H
#define KOSHI_MESHER_LAYOUT_PATCHES_H

#include "mesher/layout/mesh.h"

/* One monitor, in the model's axes. Its sums are [frequency][slot], from `offset` in the spectra. */
typedef struct {
    int component, low[3], size[3];
    koshi_index stride[3], offset;
} koshi_patch;

/* Of a sample; -1 if it lies outside. */
static inline koshi_index koshi_patch_slot(const koshi_patch *patch, const int at[3]) {
    koshi_index slot = 0;
    for (int a = 0; a < 3; a++) {
        if (at[a] < patch->low[a] || at[a] >= patch->low[a] + patch->size[a])
            return -1;
        slot += (at[a] - patch->low[a]) * patch->stride[a];
    }
    return slot;
}

/* One field over a box of nodes, both ends included. */
typedef struct {
    int field, low[3], high[3];
    koshi_values frequencies;
    koshi_patch patches[3];
} koshi_region;

/* The box of nodes on which the far field is taken. */
typedef struct {
    koshi_values frequencies; /* rising; none if no far field is needed */
    int low[3], high[3];
    bool has_face[3][2];
    koshi_patch patches[3][2][4]; /* [normal][side][E, then h, along the next axis and the one after] */
} koshi_surface;

/* Where a plane wave's cross sections are wanted. */
const koshi_values *koshi_cross_section_frequencies(const koshi_model *model);

/* Adds the frequencies of all outputs of one type to a list, which it leaves rising and without repeats. */
koshi_status koshi_add_output_frequencies(const koshi_model *model, koshi_output_type type, koshi_values *all);

/* The coordinate that an output's plane or line fixes along an axis, or NULL. */
const double *koshi_fixed_coordinate(const koshi_output *output, int axis);

/* The nodes that a near-field output covers; `zoomed` applies its x, y and z ranges. */
void koshi_output_nodes(const koshi_mesh *mesh, const koshi_output *output, bool zoomed, int low[3], int high[3]);

#endif
