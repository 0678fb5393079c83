/* What a recording keeps of the fields inside the model: losses, the power in tissue, and the currents in metal. Each
 * part has no frequencies unless it was asked for. */
#ifndef KOSHI_POSTPROC_FDTD_INTERIOR_H
#define KOSHI_POSTPROC_FDTD_INTERIOR_H

#include "mesher/layout/mesh.h"

/* The last is what the windows of mode ports take from fields other than their modes. */
typedef enum { KOSHI_SINK_MATERIAL, KOSHI_SINK_METAL, KOSHI_SINK_LOADS, KOSHI_SINK_PORTS } koshi_sink_kind;

/* Something that turns power into heat. */
typedef struct {
    const char *name;
    koshi_sink_kind kind;
} koshi_sink;

typedef struct {
    koshi_values frequencies;
    KOSHI_LIST(koshi_sink) sinks;
} koshi_recorded_losses;

/* The cells between two nodes, as [x][y][z]. Tissue is any material with a density. */
typedef struct {
    koshi_values frequencies;
    int low[3], high[3];
    float *masses; /* kg */
    float *fills;  /* the share of each cell that is tissue */
} koshi_tissue;

static inline size_t koshi_tissue_cells(const koshi_tissue *tissue) {
    size_t count = 1;
    for (int a = 0; a < 3; a++)
        count *= (size_t)(tissue->high[a] - tissue->low[a]);
    return count;
}

static inline size_t koshi_tissue_index(const koshi_tissue *tissue, const int at[3]) {
    size_t index = 0;
    for (int a = 0; a < 3; a++)
        index = index * (size_t)(tissue->high[a] - tissue->low[a]) + (size_t)(at[a] - tissue->low[a]);
    return index;
}

/* An edge on the surface of metal. */
typedef struct {
    int axis, at[3];
    float width; /* of the surface that it stands for; 0 for a wire */
} koshi_metal_edge;

typedef struct {
    int normal, at[3];
    int edges[2][2]; /* among those: two along the next axis, and two along the one after */
} koshi_metal_face;

typedef struct {
    koshi_values frequencies;
    KOSHI_LIST(koshi_metal_edge) edges;
    KOSHI_LIST(koshi_metal_face) faces;
} koshi_recorded_metal;

typedef struct {
    koshi_recorded_losses losses;
    koshi_tissue tissue;
    koshi_recorded_metal metal;
} koshi_interior;

#endif
