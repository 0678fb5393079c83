/* Halves a box of nodes again and again, keeping only the solids that cut each part, so that the work follows the
 * surfaces and not the volume. A node meets the same solids whichever box it is reached from. */
#ifndef KOSHI_MESHER_CELLS_WALK_H
#define KOSHI_MESHER_CELLS_WALK_H

#include "mesher/cells/cells.h"

typedef struct koshi_brush koshi_brush;
struct koshi_brush {
    double margin;                             /* round a node, within which solids count */
    uint8_t plain[2][KOSHI_MAX_MATERIALS + 2]; /* by field: the material that stands for each where it fills a cell */
    /* Paints the samples of a node of the mesh that some surface comes near. They are held at `at`. */
    koshi_status (*paint_node)(const koshi_brush *brush, koshi_cells *cells, const koshi_stack *stack,
                               const int node[3], const int at[3]);
};

/* The space in which solids matter to some of the mesh's nodes: `below` cells before the first, and `above` past the
 * last. */
koshi_bounds koshi_space_round(const koshi_mesh *mesh, koshi_slots nodes, int below, int above, double margin);

/* The material that fills all the space round some nodes, or -1. */
int koshi_filling_material(const koshi_brush *brush, const koshi_cells *cells, koshi_slots nodes);

/* Paints some of the mesh's nodes with the cells' near solids. They are held `shift` nodes further on. */
koshi_status koshi_walk_nodes(const koshi_brush *brush, koshi_cells *cells, koshi_slots nodes, const int shift[3]);

#endif
