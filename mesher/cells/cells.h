/* The physics of every sample in a box of nodes: a base material, or a record of its own where a surface is near.
 * Nodes count on past the walls, and round a periodic axis. */
#ifndef KOSHI_MESHER_CELLS_CELLS_H
#define KOSHI_MESHER_CELLS_CELLS_H

#include "mesher/cells/scene.h"
#include "mesher/geometry/stack.h"

/* A node of the mesh that metal comes near, with the solids that do. */
typedef struct {
    int node[3], at[3]; /* in the mesh, and where it is held */
    int first, count;   /* in the pool */
} koshi_metal_node;

/* What one pass tells a later one of a sample. */
enum {
    KOSHI_OPEN_BELOW = 1, /* a cut edge whose lower end is outside the metal */
    KOSHI_OPEN_ABOVE = 2,
    KOSHI_STAIRCASE = 4,     /* a face that a thin wall parts, or one of its edges */
    KOSHI_JOINED = 8,        /* a cut edge that was made metal, to reach the end of a wire or a gap */
    KOSHI_BY_WIRE = 16,      /* scaled for a wire */
    KOSHI_LEAVES_METAL = 32, /* an edge on which metal meets open space */
    KOSHI_UNCLEAR = 64,      /* an edge that surfaces cross more than once, or at an end */
    KOSHI_BY_STAIRS = 128    /* an edge that ends on a staircase, or a face that one borders */
};

/* Start from {scene, arena}. One box is painted after another in the same memory. */
typedef struct {
    const koshi_scene *scene;
    koshi_arena *arena;
    uint8_t *seen; /* set for each solid that decides a sample; may be NULL */

    koshi_slots core;    /* the nodes that were asked for */
    koshi_slots held;    /* with a margin, in which samples lack what their neighbours would add */
    koshi_stack near;    /* the solids that may reach those */
    koshi_stack sighted; /* work space: those round one sample */
    int uniform[2];      /* by field: the material of every sample, which then are not held; or -1 */
    koshi_index stride[3], volume;
    uint32_t *numbers;     /* [component][node]: among the samples */
    koshi_sample *samples; /* the plain materials, and then those that belong to one place each */
    uint32_t plain_count, count;

    koshi_slots averaged; /* outside these nodes, only metal matters to the core */
    uint8_t *marks;       /* [component][node] */
    koshi_metal_node *metal_nodes;
    int *pool;
    int metal_node_count, pool_size;
    void *work; /* four bytes for each sample, for one pass at a time */
} koshi_cells;

/* Makes room for the held nodes, and fills them with vacuum. */
koshi_status koshi_clear_cells(koshi_cells *cells);

static inline koshi_index koshi_cell_index(const koshi_cells *cells, int component, const int at[3]) {
    const int *low = cells->held.low;
    return component * cells->volume + (at[0] - low[0]) * cells->stride[0] + (at[1] - low[1]) * cells->stride[1] +
           (at[2] - low[2]) * cells->stride[2];
}

/* Whether the nodes within `reach` of one are all held. */
static inline bool koshi_holds(const koshi_cells *cells, const int at[3], int reach) {
    const int *low = cells->held.low, *high = cells->held.high;
    return at[0] - reach >= low[0] && at[0] + reach < high[0] && at[1] - reach >= low[1] && at[1] + reach < high[1] &&
           at[2] - reach >= low[2] && at[2] + reach < high[2];
}

/* Not for uniform cells. The pointer lasts until a sample is edited. */
static inline const koshi_sample *koshi_sample_at(const koshi_cells *cells, int component, const int at[3]) {
    return &cells->samples[cells->numbers[koshi_cell_index(cells, component, at)]];
}

/* Gives the sample a record of its own, if it has none. NULL when memory runs out. */
koshi_sample *koshi_edit_sample(koshi_cells *cells, koshi_index index);

koshi_status koshi_set_sample(koshi_cells *cells, koshi_index index, koshi_sample sample);

/* Clears the work space, and gives it. NULL when memory runs out. */
void *koshi_fresh_work(koshi_cells *cells);

static inline koshi_stack koshi_stack_of(const koshi_cells *cells, const koshi_metal_node *node) {
    return (koshi_stack){cells->near.solids, cells->pool + node->first, node->count, cells->seen};
}

/* Whether all four edges of the face at `at` are metal. */
bool koshi_face_is_metal(const koshi_cells *cells, int normal, const int at[3]);

/* The images round periodic axes of a box of the mesh's nodes that meet the held ones, as whole periods on each axis.
 * Without such axes, there is only image 0, or none. */
koshi_slots koshi_images_held(const koshi_cells *cells, const int low[3], const int high[3]);

static inline void koshi_move_to_image(const koshi_cells *cells, const int image[3], const int node[3], int at[3]) {
    for (int a = 0; a < 3; a++)
        at[a] = node[a] + image[a] * cells->scene->mesh->axes[a].period;
}

/* Marks the scene's gaps, and puts its stamps on. */
koshi_status koshi_mark_gaps(koshi_cells *cells);
koshi_status koshi_apply_stamps(koshi_cells *cells, const koshi_stamps *stamps);

/* Carries the outermost samples along an axis on past one of its walls, or else mirrors the samples in it. */
koshi_status koshi_extend_past(koshi_cells *cells, int axis, int side, bool mirrored);

/* Frees what the cells hold. */
void koshi_free_cells(koshi_cells *cells);

#endif
