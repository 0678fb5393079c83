/* All that decides the physics of the samples. Any box of cells can be painted from it, on any rank, with the same
 * result. */
#ifndef KOSHI_MESHER_CELLS_SCENE_H
#define KOSHI_MESHER_CELLS_SCENE_H

#include "mesher/cells/sample.h"
#include "mesher/cells/stiffness.h"
#include "mesher/cells/surfaces.h"
#include "mesher/cells/wire_edges.h"

/* One sample for a component, on the nodes from `low` up to but not including `high`. */
typedef struct {
    int component, low[3], high[3];
    koshi_sample sample;
} koshi_stamp;

typedef KOSHI_LIST(koshi_stamp) koshi_stamps;

/* What ports and loads add to the shapes. */
typedef struct {
    KOSHI_LIST(koshi_edge_row) gaps;
    int joined_gaps; /* the first so many are ports and loads in turn; the ends of those with edges are joined to metal
                      */
    koshi_stamps stamps;
    koshi_stamps closures; /* which end a line, and go on once it has been made stable as an endless one */
} koshi_fixtures;

typedef struct {
    const koshi_model *model;
    const koshi_mesh *mesh;
    koshi_geometry geometry; /* fitted to the mesh */
    koshi_wires wires;
    koshi_metal_surfaces surfaces;
    koshi_material_responses responses[3];
    bool any_magnetic, any_anisotropic;
    bool is_uneven[3][2]; /* a pml wall with a solid at or near it that is no plane layer, nor a straight strip */
    koshi_stiffness stiffness;
    koshi_fixtures fixtures;
} koshi_scene;

/* Whether a body of it can guide backward waves, or trap a mode of high Q. */
bool koshi_is_dense(const koshi_material *material);

/* It has no fixtures yet. */
koshi_status koshi_make_scene(const koshi_model *model, const koshi_geometry *geometry, const koshi_mesh *mesh,
                              koshi_scene *out);

/* The number among the scene's surfaces of the wall of a sample that has one. */
static inline int koshi_surface_of(const koshi_scene *scene, const koshi_sample *face) {
    return scene->surfaces.of_solid[face->metal - 1][face->has_shunt];
}

/* The relative permittivity or permeability that a sample's update has, with its scale and its wall. */
double complex koshi_sample_response(const koshi_scene *scene, int field, const koshi_sample *sample, double frequency);

#endif
