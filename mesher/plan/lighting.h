/* Sources that are made from their spectra: an incident wave that the mesh carries exactly, and the drives of a cell
 * with Bloch walls.
 *
 * The arrays hold the total field inside a box, and the scattered field outside it. The currents that do this lie on E
 * samples of the box's faces; see incident.h.
 *
 * A Bloch wall has one wavenumber, whereas a fixed angle needs one that grows with the frequency. So the spectrum is
 * shared out among channels, each with its own wavenumber and its own copy of the fields. The shares are the weights of
 * an interpolation in the wavenumber, so the sum of the channels is the field at that angle, as one signal in time. */
#ifndef KOSHI_MESHER_PLAN_LIGHTING_H
#define KOSHI_MESHER_PLAN_LIGHTING_H

#include "mesher/plan/background.h"
#include "mesher/ports/branch.h"

typedef struct {
    double frequency; /* whose wavenumber it has; 0 for the only channel of a model without Bloch walls */
    double width;     /* Hz: its share is a Gaussian that misses all other listed frequencies; 0 if it interpolates */
    double start, duration; /* s: when its sources are on, from the middle of the pulse */
} koshi_channel;

typedef struct {
    const koshi_scene *scene;
    const koshi_branches *branches;
    koshi_background background;

    bool has_wave;           /* an incident wave of this kind, and so none in the plan */
    double travel[3];        /* of the wave, or of the beam that the ports are scanned to */
    double complex jones[2]; /* the wave's E along -theta and +phi */
    int low[3], high[3];     /* the nodes of the total field; far outside the mesh where the box has no face */
    double taper;            /* Hz: below this the spectrum is cut, to end the slow tail of a conductor; or 0 */

    bool is_bloch;
    double spacing;                     /* of the logarithms of the frequencies of channels that interpolate */
    KOSHI_LIST(koshi_channel) channels; /* none if the plan's own sources serve */
    double band[2];                     /* Hz: in which ports and probes are right; zeros for any */
} koshi_lighting;

enum { KOSHI_NO_FACE = 1 << 20 };

/* The side of the background's axis at which the wave enters, or the beam leaves. */
static inline int koshi_lit_side(const koshi_lighting *lighting) {
    return (lighting->travel[lighting->background.normal] < 0) == koshi_has_plane_wave(lighting->scene->model);
}

static inline bool koshi_has_face(const koshi_lighting *lighting, int axis, int side) {
    return side ? lighting->high[axis] < KOSHI_NO_FACE : lighting->low[axis] > -KOSHI_NO_FACE;
}

/* Copies of the fields. */
static inline int koshi_copy_count(const koshi_lighting *lighting) {
    return lighting->is_bloch ? 2 * lighting->channels.count : 1;
}

#endif
