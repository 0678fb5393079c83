/* A model as release 1 read it, in SI units and degrees: only what decided its mesh and its ports' feeds. */
#ifndef KOSHI_SOLVER_RELEASE1_MODEL_H
#define KOSHI_SOLVER_RELEASE1_MODEL_H

#include "kernels/fdtd/grid.h"
#include "parser/fdtd/model.h"

#include <math.h>

enum { R1_MAX_AXIS_CELLS = 60000 };

typedef struct {
    koshi_origin origin;
    koshi_values lines, cells; /* no lines: the axis is meshed automatically */
    double range[2];
} r1_mesh_axis;

typedef enum {
    R1_SHAPE_BOX,
    R1_SHAPE_WIRE,
    R1_SHAPE_SPHERE,
    R1_SHAPE_ELLIPSOID,
    R1_SHAPE_CYLINDER,
    R1_SHAPE_CONE,
    R1_SHAPE_PYRAMID,
    R1_SHAPE_PRISM,
    R1_SHAPE_STL,
    R1_SHAPE_VOXELS
} r1_shape_kind;

typedef struct {
    koshi_origin origin;
    int axis;
    double angle, center[3];
} r1_rotation;

typedef struct {
    koshi_origin origin;
    int count;
    double step[3];
    r1_rotation rotate;
} r1_repetition;

/* Applied in this order. */
typedef struct {
    KOSHI_LIST(r1_rotation) rotate;
    double translate[3];
    KOSHI_LIST(r1_repetition) repeat;
} r1_moves;

/* Takes a point p to turn p + shift. */
typedef struct {
    double turn[3][3], shift[3];
} r1_pose;

typedef struct r1_body r1_body; /* see body.h */

typedef struct {
    koshi_origin origin;
    r1_shape_kind shape;
    const char *material;
    double span[3][2], from[3], to[3], center[3], radii[3], radius[2], end_radius[2], size[2], end_size[2], along[2];
    int axis;
    const koshi_node *points, *materials;
    const char *file, *unit;
    r1_moves moves;
    /* Worked out when the model is read. */
    int material_number;
    double conductivity; /* of a real metal, whose material number is the conductor's; otherwise 0 */
    const r1_pose *pose; /* NULL unless a move is left that the fields above cannot express */
    const r1_body *body;
    bool cuts_metal; /* set by the automatic mesh */
    double (*corners)[2];
    int corner_count;
} r1_shape;

/* A port, load or probe: one edge near `at`, or the edges from `from` to `to`. */
typedef struct {
    koshi_origin origin;
    double at[3], from[3], to[3];
    int axis;
    double impedance, amplitude;
    int travel; /* 2 * axis + (1 if backwards) */
    koshi_port_type type;
    double deembed;
    r1_moves moves;
} r1_lumped;

typedef struct {
    koshi_origin origin;
    double theta, phi;
    int along_phi;
} r1_plane_wave;

typedef struct {
    koshi_origin origin;
    koshi_scope scope;
    double band[2], refinement;          /* as the recording gives them */
    const koshi_attachment *attachments; /* where the shapes' files are now */
    int attachment_count;
    int openfdtd, together;
    struct r1_mesh_axes {
        koshi_origin origin;
        r1_mesh_axis axes[3];
        double cells_per_wavelength, cells_across, largest, smallest, growth, margin, refinement;
    } mesh;
    const koshi_node *boundary;
    koshi_wall walls[3][2];
    struct r1_pml {
        koshi_origin origin;
        int layers;
    } pml;
    KOSHI_LIST(koshi_material) materials; /* once read, vacuum and the conductor stand first */
    KOSHI_LIST(r1_shape) geometry;
    KOSHI_LIST(r1_lumped) ports, loads, probes;
    r1_plane_wave plane_wave;
} r1_model;

/* The axis along which a direction lies, or -1. */
static inline int r1_axis_along(const double direction[3]) {
    for (int a = 0; a < 3; a++)
        if (fabs(direction[(a + 1) % 3]) + fabs(direction[(a + 2) % 3]) < 1e-9 * fabs(direction[a]))
            return a;
    return -1;
}

static inline bool r1_is_automatic(const r1_model *model, int axis) {
    return model->mesh.axes[axis].lines.count == 0;
}

static inline double r1_band_centre(const r1_model *model) {
    return (model->band[0] + model->band[1]) / 2;
}

#endif
