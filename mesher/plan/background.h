/* What lies beyond the absorbing walls: the plane layers that cover the rim of the mesh, and go on for ever. */
#ifndef KOSHI_MESHER_PLAN_BACKGROUND_H
#define KOSHI_MESHER_PLAN_BACKGROUND_H

#include "mesher/cells/scene.h"
#include "mesher/layout/strata.h"

typedef struct {
    int normal;                 /* the axis across the layers */
    koshi_sample (*samples)[6]; /* [slot along it][component]; NULL where no answer depends on a background */
    bool is_vacuum, is_uniform; /* throughout */
    /* No wall along the layers absorbs, as in a periodic cell. The model is then solved as it is drawn, and only the
     * media at the two ends are background. */
    bool is_cell;
} koshi_background;

/* `travel` is that of the model's plane wave or scanned beam, or zero. */
koshi_status koshi_find_background(const koshi_scene *scene, const double travel[3], koshi_background *out);

/* Whether a solid fills the mesh between two planes across an axis. */
bool koshi_is_layer(const koshi_mesh *mesh, const koshi_solid *solid, int normal);

/* The media of one slot, as the update has them at a frequency. */
koshi_stratum koshi_stratum_at(const koshi_scene *scene, const koshi_background *background, int slot,
                               double frequency);

/* Whether so many slots at one end are all of one medium. */
bool koshi_is_plain_end(const koshi_scene *scene, const koshi_background *background, int side, int slots);

#endif
