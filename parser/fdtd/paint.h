/* Gives every sample its id: the stages of koshi_complete_problem, in their order, and the chores that they set. Orders
 * and answers are put in `scratch`. */
#ifndef KOSHI_PARSER_FDTD_PAINT_H
#define KOSHI_PARSER_FDTD_PAINT_H

#include "parser/fdtd/canvas.h"

/* Paints the samples of the mesh itself, and warns of shapes that decide none. It leaves `kept_ids` unused. */
koshi_status koshi_paint_shapes(koshi_problem *problem, koshi_arena *scratch, int kept_ids);
koshi_chore koshi_sample_shapes;

/* Its second half, in mixture.c: the ids of the samples that lie in several materials. */
koshi_status koshi_paint_mixtures(koshi_problem *problem, koshi_arena *scratch, int kept_ids);
koshi_chore koshi_bin_mixes, koshi_tally_bins, koshi_fill_bins;

koshi_status koshi_paint_wires(koshi_problem *problem, koshi_arena *scratch); /* wires.c */
koshi_chore koshi_scale_round_wires;

koshi_status koshi_paint_metals(koshi_problem *problem, koshi_arena *scratch); /* metals.c */
koshi_chore koshi_find_metal_surfaces;

koshi_status koshi_paint_lines(koshi_problem *problem, koshi_arena *scratch); /* lines.c */
koshi_status koshi_paint_loads(koshi_problem *problem, koshi_arena *scratch); /* circuits.c */

/* The last three are in paint_edges.c. */

/* OpenFDTD's last pass: an edge beside a conducting or dispersive face takes that face's id. */
koshi_chore koshi_grow_conductors;

/* Gives the two ends of each periodic axis the same ids, unless the rules keep them apart. If they then differ, the
 * plan is not seamless. */
koshi_status koshi_join_seams(koshi_problem *problem, koshi_arena *scratch);
koshi_chore koshi_compare_ends;

/* Carries the outermost ids on through the PML and the padding. */
koshi_status koshi_paint_outside(koshi_problem *problem, koshi_arena *scratch);
koshi_chore koshi_extend_ids;

/* How the stages after the shapes change ids, in changes.c. */

/* In a chore: asks that a sample be given a blend. Its id stays as it is meanwhile, and a later wish wins. */
koshi_status koshi_wish_for(koshi_canvas *canvas, int component, const int at[3], const koshi_blend *blend,
                            koshi_turn turn);

/* Takes answers that end in their canvases' wishes, and gives those samples the ids that `choose` picks. */
koshi_status koshi_grant_wishes(koshi_problem *problem, koshi_replies replies,
                                int (*choose)(koshi_media *media, int field, const koshi_blend *blend));
koshi_chore koshi_make_changes;

/* A turn among the samples of the mesh, by x, then y, then z. */
static inline int64_t koshi_turn_at(const koshi_mesh *mesh, const int at[3]) {
    return ((int64_t)at[0] * (mesh->axes[1].cells + 1) + at[1]) * (mesh->axes[2].cells + 1) + at[2];
}

/* One id for a component, on the nodes from `low` up to but not including `high`. */
typedef struct {
    int component, id, low[3], high[3];
} koshi_stamp;

koshi_chore koshi_apply_stamps; /* the order is nothing but stamps */

#endif
