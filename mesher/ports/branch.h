/* A branch is the row of mesh edges that a port, load or probe takes, as in a circuit. */
#ifndef KOSHI_MESHER_PORTS_BRANCH_H
#define KOSHI_MESHER_PORTS_BRANCH_H

#include "mesher/layout/mesh.h"

enum { KOSHI_STATIONS = 3 };

/* What the quasi-static fields of a microstrip's cross-section give at one frequency. */
typedef struct {
    double frequency;
    double impedance, permittivity; /* without the losses; the permittivity is the effective one */
    double series_loss, shunt_loss; /* R / (omega L) and G / (omega C) */
} koshi_strip_statics;

/* The line behind a microstrip or waveguide port. Its signals are the voltage and the current at each station; a
 * waveguide has only the voltage at its second, and the port's own at its first. */
typedef struct {
    int axis, direction; /* of travel */
    int first_signal;
    int stations[KOSHI_STATIONS]; /* nodes along the axis */
    int low[3], high[3];          /* the nodes that bound the strip, or the guide, across the axis */
    double cutoff;                /* of a guide's mode on this mesh, as a wavenumber */
    int filling;                  /* the material in the guide */
    bool is_lumped;               /* a microstrip port whose stations are of no use, so that its own signals stand */
    koshi_strip_statics *statics; /* at rising frequencies that span the band */
    int statics_count;
} koshi_feed;

/* An edge of a lumped element, which has `share` of its voltage and `portion` of its current. */
typedef struct {
    int axis, at[3];
    int sign; /* -1 if the positive end is the lower */
    double share, portion;
    int halvings;  /* the planes of symmetry that it lies in */
    bool is_image; /* it stands for an edge that is not solved, and is only read */
} koshi_branch_edge;

/* The edges of a port, load or probe: `count` of them along `axis`, from the one at `at`. */
typedef struct {
    int axis, at[3], count;
    int sign; /* -1 if the positive end is the lower */
    double length;
    KOSHI_LIST(koshi_branch_edge) edges; /* of a lumped element, of which that row may be only a part */
    bool is_spread;                      /* oblique or wide; see strands.h */
    bool is_folded;   /* the row is the image of where the element was drawn, or is cut by a plane of symmetry */
    bool is_image;    /* all its edges are */
    int loose_ends;   /* of a spread one */
    bool is_hard;     /* a port that sets its edge's field, whose voltage is recorded by formula */
    bool is_released; /* a hard port that lets go of its edge outside the pulse */
    koshi_feed feed;
} koshi_branch;

/* Signals are each port's voltage and current, then each probe's voltage, then those of two hidden probes one cell
 * ahead of and behind the first, if it has `travel`, then those of the ports' feeds. */
typedef struct {
    koshi_branch *ports, *loads, *probes;
    int probe_count, signal_count;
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

/* Copy `number` (of four) of an edge that lies on periodic seams; false if there is no such copy. */
bool koshi_seam_copy(const koshi_mesh *mesh, const koshi_site *s, int number, int at[3]);

/* `key` is the one that gives the point. */
koshi_status koshi_require_inside(const koshi_model *model, const koshi_mesh *mesh, const koshi_lumped *item,
                                  const char *label, const char *key, const double point[3]);

#endif
