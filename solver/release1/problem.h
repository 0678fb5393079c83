/* A model on its mesh, with the places of its ports and the id of each sample. */
#ifndef KOSHI_SOLVER_RELEASE1_PROBLEM_H
#define KOSHI_SOLVER_RELEASE1_PROBLEM_H

#include "common/catalogue.h"
#include "postproc/fdtd/circuits.h"
#include "solver/release1/media.h"
#include "solver/release1/solid.h"

enum { R1_STATIONS = 3 };

/* The line behind a microstrip or waveguide port. */
typedef struct {
    int axis, direction;         /* of travel */
    int stations[R1_STATIONS];   /* nodes along the axis */
    int low[3], high[3];         /* the nodes that bound the strip, or the guide, across the axis */
    double cutoff;               /* of a guide's mode on this mesh, as a wavenumber */
    int filling;                 /* the material in the guide */
    bool is_lumped;              /* a microstrip port whose stations are of no use */
    koshi_quasi_static *statics; /* at rising frequencies that span the band */
    int statics_count;
} r1_feed_line;

/* The edges of a port, load or probe: `count` of them along `axis`, from the one at `at`. */
typedef struct {
    int axis, at[3], count;
    int sign; /* -1 if the positive end is the lower */
    double length;
    r1_feed_line line;
} r1_gap;

/* A sample that waits for an id. */
typedef struct {
    int64_t index;
    int field;
    r1_blend blend;
} r1_change;

typedef struct {
    r1_model model;
    r1_mesh mesh;
    r1_gap *ports, *loads, *probes;
    koshi_catalogue circuit_edges; /* those of ports and loads, by r1_id_index */
    /* The rest is needed only for ports with a feed. */
    r1_solid *solids;
    r1_media media;
    uint8_t *ids;
    KOSHI_LIST(r1_change) changes;
} r1_problem;

/* Ids have a margin of one node round the mesh. Component 6 gives their number. */
int64_t r1_id_index(const r1_mesh *mesh, int component, const int at[3]);

static inline int r1_id_at(const r1_problem *problem, int component, const int at[3]) {
    return problem->ids[r1_id_index(&problem->mesh, component, at)];
}

static inline bool r1_is_metal_at(const r1_problem *problem, int axis, const int at[3]) {
    return problem->media.metal[r1_id_at(problem, axis, at)];
}

/* Whether current can flow from `node` in direction `step` of `axis`: in metal or, if they count, ports and loads. */
bool r1_conducts(const r1_problem *problem, const int node[3], int axis, int step, bool circuits_count);

/* Whether all four edges of the face at `at` are metal. */
bool r1_face_is_metal(const r1_problem *problem, int normal, const int at[3]);

/* Asks that a sample be given a blend. Its id stays as it is meanwhile, and a later request wins. */
koshi_status r1_request_blend(r1_problem *problem, int component, const int at[3], const r1_blend *blend);

/* Gives those samples the ids that `choose` picks. */
void r1_make_changes(r1_problem *problem, int (*choose)(r1_media *media, int field, const r1_blend *blend));

#endif
