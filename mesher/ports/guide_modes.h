/* The modes that have a cutoff: those of a hollow or dielectric guide, and the higher ones of a line. The square of E
 * sums to 1 over the section, so that V over I is the wave impedance. */
#ifndef KOSHI_MESHER_PORTS_GUIDE_MODES_H
#define KOSHI_MESHER_PORTS_GUIDE_MODES_H

#include "mesher/layout/port_modes.h"
#include "mesher/ports/transverse.h"

typedef struct {
    int lines, count; /* the quasi-TEM modes, which are passed over, and how many are wanted after them */
    double top;       /* Hz: where they are put in falling order of beta */
    /* Results. */
    bool found;
    int left_out;              /* further modes that travel at the top; it counts only a few */
    double next_cutoff;        /* Hz, of the first of those, exact only if the guide has one filling */
    koshi_mode_block *fringes; /* by frequency: the next few of a closed guide with one filling; or NULL */
} koshi_guide_search;

/* Gives a block for each frequency. Among modes that share a beta, TE comes before TM, and then E along the section's
 * second axis before E along its first. */
koshi_status koshi_solve_guide(koshi_transverse *t, koshi_guide_search *search, const koshi_values *frequencies,
                               koshi_mode_block *blocks);

#endif
