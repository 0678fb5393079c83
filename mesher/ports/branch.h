/* A branch is the row of mesh edges that a port, load or probe takes, as in a circuit. */
#ifndef KOSHI_MESHER_PORTS_BRANCH_H
#define KOSHI_MESHER_PORTS_BRANCH_H

#include "mesher/layout/port_modes.h"

/* The line or guide of a port that is not lumped. */
typedef struct {
    int axis, direction; /* of travel */
    int node;            /* of the port's plane */
    int low[3], high[3]; /* the nodes that bound the strip, or the window, across the axis */
} koshi_feed;

/* An edge of a lumped element, which has `share` of its voltage and `portion` of its current. */
typedef struct {
    int axis, at[3];
    int sign; /* -1 if the positive end is the lower */
    double share, portion;
    int halvings;  /* the planes of symmetry that it lies in */
    bool is_image; /* it stands for an edge that is not solved, and is only read */
} koshi_branch_edge;

/* An edge of a mode port's plane, with a source behind a resistance across it. */
typedef struct {
    int axis, at[3];
    int drive;
    bool is_taken;               /* by a load or a lumped port, so that only its voltage is read */
    double conductance, source;  /* S, and volts for a volt of the drive */
    double complex permittivity; /* of the line there, at the band's centre */
} koshi_sheet_edge;

/* See sheet.h. */
typedef struct {
    koshi_port_modes modes;
    koshi_sheet_edge *edges;
    int edge_count;
    /* [signal][edge], for E and for the curl: the ports' own voltages or currents, and then the modes' shapes. */
    float *weights[2];
    /* [edge][mode]. An edge has one drive, so under several modes each has its own, from `first_drive` on, which is the
     * sum of the ports' times these. Otherwise NULL. */
    float *mixes;
    int first_drive;
} koshi_sheet;

/* The edges of a port, load or probe: `count` of them along `axis`, from the one at `at`. */
typedef struct {
    int axis, at[3], count;
    int sign; /* -1 if the positive end is the lower */
    double length;
    KOSHI_LIST(koshi_branch_edge) edges; /* of a lumped element, of which that row may be only a part */
    bool is_spread;                      /* oblique or wide; see strands.h */
    bool is_folded;      /* the row is the image of where the element was drawn, or is cut by a plane of symmetry */
    bool is_image;       /* all its edges are */
    int loose_ends;      /* of a spread one */
    int terminals[2][3]; /* and the nodes at the ends of its middle strand, with signed indices */
    bool is_hard;        /* a port that sets its edge's field, whose voltage is recorded by formula */
    bool is_released;    /* a hard port that lets go of its edge outside the pulse */
    koshi_feed feed;
} koshi_branch;

/* Signals are each port's voltage and current, then each probe's voltage, then those of two hidden probes one cell
 * ahead of and behind the first, if it has `travel`, then those of the sheets. Drives are the ports', and
 * then the sheets'. */
typedef struct {
    koshi_branch *ports, *loads, *probes;
    KOSHI_LIST(koshi_sheet) sheets;
    int probe_count, signal_count, drive_count;
} koshi_branches;

/* One edge of a branch. */
typedef struct {
    int axis, at[3];
    double length, share; /* of the branch's */
    double charging;      /* dt / (eps0 area): a current times this is a curl */
    double portion;
    int sign;
} koshi_site;

/* Edge `n` of an element's list. Its `charging` is for the whole element's current. */
koshi_site koshi_element_site(const koshi_mesh *mesh, const koshi_branch *branch, int n);

koshi_site koshi_site_of(const koshi_mesh *mesh, const koshi_branch *branch, int n);

static inline koshi_site koshi_edge_site(const koshi_mesh *mesh, int axis, const int at[3]) {
    return koshi_site_of(
        mesh, &(koshi_branch){axis, {at[0], at[1], at[2]}, .length = koshi_cell_width(&mesh->axes[axis], at[axis])}, 0);
}

/* Copy `number` (of four) of an edge that lies on periodic seams; false if there is no such copy. */
bool koshi_seam_copy(const koshi_mesh *mesh, const koshi_site *s, int number, int at[3]);

/* `key` is the one that gives the point. */
koshi_status koshi_require_inside(const koshi_model *model, const koshi_mesh *mesh, const koshi_lumped *item,
                                  const char *label, const char *key, const double point[3]);

#endif
