/* Fields on the nodes of lines, planes and volumes. */
#ifndef KOSHI_POSTPROC_FDTD_NEAR_FIELD_H
#define KOSHI_POSTPROC_FDTD_NEAR_FIELD_H

#include "postproc/fdtd/answers.h"

koshi_status koshi_make_field_map(const koshi_answers *answers, const koshi_output *output, int run,
                                  koshi_field_map *out);
double koshi_field_magnitude(const koshi_field_map *map, int frequency, size_t node); /* of the whole vector */

static inline float complex koshi_field_at(const koshi_field_map *map, int frequency, int component, size_t node) {
    return map->values[(3 * (size_t)frequency + (size_t)component) * map->count + node];
}

#endif
