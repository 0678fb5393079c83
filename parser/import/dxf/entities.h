/* The strokes that each DXF entity draws, seen from above. */
#ifndef KOSHI_PARSER_IMPORT_DXF_ENTITIES_H
#define KOSHI_PARSER_IMPORT_DXF_ENTITIES_H

#include "parser/fdtd/model.h"
#include "parser/import/dxf/curves.h"
#include "parser/import/outlines.h"

typedef struct {
    koshi_dxf_path path;
    koshi_strokes strokes;
    koshi_pose block, pose; /* to the world: from the block in hand, and from the entity's own coordinates */
    int group;              /* of the entity's layer */
    int hatches;            /* so far; each is a group of its own, below zero */
    bool has_tilt;
} koshi_dxf_plotter;

/* `inner` and then `outer`. */
koshi_pose koshi_join_poses(const koshi_pose *outer, const koshi_pose *inner);

/* An entity's own axes, from its normal by DXF's arbitrary axis algorithm. */
koshi_pose koshi_dxf_axes(koshi_dxf_span entity);

/* `rest` is what follows the entity, from which a POLYLINE takes its vertices. False in `is_known`: it has no outline
 * that koshi reads. */
koshi_status koshi_plot_entity(koshi_dxf_plotter *plotter, koshi_dxf_span entity, koshi_dxf_span rest, bool *is_known);

#endif
