#include "solver/release1/media.h"

#include "common/numbers.h"
#include "parser/fdtd/materials.h"

#include <string.h>

bool r1_material_is_magnetic(const koshi_material *material) {
    return material->permeability != 1 || material->magnetic_conductivity != 0;
}

void r1_list_media(const r1_model *model, r1_media *media) {
    media->frequency = r1_band_centre(model);
    media->metal[KOSHI_CONDUCTOR] = true;
    for (int m = 0; m < model->materials.count; m++) {
        const koshi_material *material = &model->materials.items[m];
        media->response[KOSHI_E][m] = koshi_permittivity(material, media->frequency);
        media->response[KOSHI_H][m] = material->permeability + material->magnetic_conductivity /
                                                                   (I * 2 * KOSHI_PI * media->frequency * KOSHI_MU0);
        media->blends[KOSHI_E][m] = media->blends[KOSHI_H][m] = (r1_blend){{1}, {(uint8_t)m}};
    }
    media->count[KOSHI_E] = media->count[KOSHI_H] = model->materials.count;
}

void r1_blend_in(r1_blend *blend, int material, double weight) {
    int part = 0;
    while (part < R1_BLEND_PARTS && blend->weight[part] != 0 && blend->material[part] != material)
        part++;
    if (weight <= 0)
        return;
    if (part < R1_BLEND_PARTS)
        blend->material[part] = (uint8_t)material;
    blend->weight[part % R1_BLEND_PARTS] += (float)weight;
}

static double vacuum_constant(int field) {
    return field == KOSHI_E ? KOSHI_EPSILON0 : KOSHI_MU0;
}

double complex r1_blend_response(const r1_media *media, int field, const r1_blend *blend) {
    double complex sum =
        blend->relative + blend->conductivity / (I * 2 * KOSHI_PI * media->frequency * vacuum_constant(field));
    for (int part = 0; part < R1_BLEND_PARTS; part++)
        sum += blend->weight[part] * media->response[field][blend->material[part]];
    return sum;
}

int r1_id_for(r1_media *media, int field, const r1_blend *blend) {
    r1_blend *blends = media->blends[field];
    for (int id = 0; id < media->count[field]; id++)
        if (memcmp((const char *)&blends[id], (const char *)blend, sizeof *blend) == 0)
            return id;
    if (media->count[field] < R1_IDS) {
        blends[media->count[field]] = *blend;
        return media->count[field]++;
    }
    const double complex wanted = r1_blend_response(media, field, blend);
    int nearest = KOSHI_VACUUM;
    double least = INFINITY;
    for (int id = 0; id < R1_IDS; id++) {
        const double distance = cabs(r1_blend_response(media, field, &blends[id]) - wanted);
        if (id != KOSHI_CONDUCTOR && distance < least) {
            least = distance;
            nearest = id;
        }
    }
    return nearest;
}
