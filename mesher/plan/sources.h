/* The pulse that drives a model, and its plane waves. */
#ifndef KOSHI_MESHER_PLAN_SOURCES_H
#define KOSHI_MESHER_PLAN_SOURCES_H

#include "mesher/layout/pulse.h"

typedef struct {
    koshi_pulse pulse;
    koshi_wave waves[KOSHI_MAX_WAVES]; /* the model's wave and, over a reflecting wall, its image */
    int wave_count;
} koshi_sources;

koshi_status koshi_make_sources(const koshi_model *model, const koshi_mesh *mesh, koshi_sources *out);

#endif
