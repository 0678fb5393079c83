#include "mesher/plan/media.h"

#include "common/numbers.h"
#include "kernels/fdtd/grid.h"
#include "mesher/cells/openfdtd.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Bits after the leading one. With 7 a number moves by 0.4 % at most, and a scale of 5 moves a surface by a 60th of a
 * cell. The last rows are for models that have no regular surface at all. */
static const struct {
    int blend_bits, scale_bits;
    uint32_t most;
} precisions[] = {{12, 12, KOSHI_IDS},    {7, 7, KOSHI_IDS},      {7, 5, KOSHI_IDS}, {7, 7, KOSHI_MOST_IDS},
                  {5, 5, KOSHI_MOST_IDS}, {3, 3, KOSHI_MOST_IDS}, {1, 1, UINT32_MAX}};

/* With under 5 bits, the stability limit has no room for rounding down. */
static float rounded(float value, int bits) {
    const uint32_t unit = UINT32_C(1) << (23 - bits);
    uint32_t word;
    memcpy(&word, &value, sizeof word);
    word = (word + (bits < 5 ? unit - 1 : unit / 2)) & -unit;
    memcpy(&value, &word, sizeof value);
    return value;
}

static koshi_medium_key at_precision(const koshi_model *model, koshi_medium_key key, int precision) {
    const int bits = precisions[precision].blend_bits;
    if (model->openfdtd)
        return key;
    for (int part = 0; part < KOSHI_BLEND_PARTS; part++)
        key.blend.weight[part] = rounded(key.blend.weight[part], bits);
    key.blend.relative = rounded(key.blend.relative, bits);
    key.blend.conductivity = rounded(key.blend.conductivity, bits);
    key.blend.slowness = rounded(key.blend.slowness, bits);
    key.scale = rounded(key.scale, precisions[precision].scale_bits);
    key.wall = rounded(key.wall, precisions[precision].scale_bits);
    return key;
}

koshi_medium_key koshi_medium_of(const koshi_scene *scene, int field, const koshi_sample *sample) {
    const koshi_model *model = scene->model;
    const koshi_blend *blend = &sample->blend;
    koshi_medium_key key = {*blend, sample->scale};
    if (sample->wall > 0) {
        key.wall = sample->wall;
        key.surface = (uint32_t)koshi_surface_of(scene, sample);
    }
    if (koshi_sole_material(blend) == KOSHI_CONDUCTOR)
        key.scale = 1;
    if (blend->weight[0] == 0 || koshi_sole_material(blend) >= 0)
        return at_precision(model, key, 0);
    key.blend = (koshi_blend){.relative = blend->relative, .conductivity = blend->conductivity, .slowness = 1};
    double total = 0;
    for (int part = 0; part < KOSHI_BLEND_PARTS && blend->weight[part] != 0; part++) {
        const koshi_material *material = &model->materials.items[blend->material[part]];
        const double weight = blend->weight[part];
        total += weight;
        if (field == KOSHI_E && koshi_material_is_dispersive(material)) {
            koshi_blend_in(&key.blend, blend->material[part], weight);
            continue;
        }
        key.blend.relative += (float)(weight * (field == KOSHI_E ? material->epsilon : material->permeability));
        key.blend.conductivity +=
            (float)(weight * (field == KOSHI_E ? material->conductivity : material->magnetic_conductivity));
    }
    if (field == KOSHI_E && koshi_has_wall(model, KOSHI_WALL_MUR)) {
        const koshi_blend parts = {{blend->weight[0], blend->weight[1], blend->weight[2], blend->weight[3]},
                                   {blend->material[0], blend->material[1], blend->material[2], blend->material[3]}};
        const double permeability = koshi_instant_response(model, KOSHI_H, &parts) / total;
        key.blend.slowness =
            permeability == 1 ? 0 : (float)sqrt(koshi_instant_response(model, KOSHI_E, blend) * permeability);
    }
    return at_precision(model, key, 0);
}

static koshi_status add_sample(const koshi_scene *scene, koshi_media *media, int field, koshi_sample sample) {
    return koshi_add_medium(media, field, koshi_medium_of(scene, field, &sample));
}

koshi_status koshi_start_media(koshi_arena *arena, const koshi_scene *scene, int precision, koshi_media *out) {
    const koshi_model *model = scene->model;
    *out = (koshi_media){model, precision, {{arena, sizeof(koshi_medium_key)}, {arena, sizeof(koshi_medium_key)}}};
    for (int field = 0; field < 2; field++) {
        for (int m = 0; m < model->materials.count; m++)
            KOSHI_TRY(add_sample(scene, out, field, koshi_plain_sample(m)));
        for (int n = 0; n < scene->fixtures.stamps.count && field == KOSHI_E && model->openfdtd; n++)
            KOSHI_TRY(add_sample(scene, out, field, scene->fixtures.stamps.items[n].sample));
        for (int m = KOSHI_CONDUCTOR + 1;
             m < model->materials.count && model->openfdtd && koshi_has_wall(model, KOSHI_WALL_PML); m++)
            KOSHI_TRY(add_sample(scene, out, field, koshi_openfdtd_layer(model, field, m)));
        out->fixed[field] = out->keys[field].count;
    }
    return KOSHI_OK;
}

bool koshi_media_fit(const koshi_media *media) {
    const uint32_t most = precisions[media->precision].most;
    return media->keys[KOSHI_E].count <= most && media->keys[KOSHI_H].count <= most;
}

koshi_status koshi_add_medium(koshi_media *media, int field, koshi_medium_key key) {
    key = at_precision(media->model, key, media->precision);
    return media->keys[field].count > precisions[media->precision].most
               ? KOSHI_OK
               : koshi_catalogue_add(&media->keys[field], &key, &(uint32_t){0});
}

static int compare_keys(const void *a, const void *b) {
    return memcmp(a, b, sizeof(koshi_medium_key));
}

koshi_status koshi_sort_media(koshi_media *media) {
    if (koshi_id_count(media) > KOSHI_MOST_IDS)
        return koshi_refuse(koshi_diagnostics_of(media->model), koshi_where(media->model->origin.node, "materials"),
                            "the materials, their mixtures and the loads make over %d different media; use fewer",
                            KOSHI_MOST_IDS);
    for (int field = 0; field < 2; field++) {
        const koshi_catalogue found = media->keys[field];
        qsort(found.keys + media->fixed[field] * found.key_size, found.count - media->fixed[field], found.key_size,
              compare_keys);
        media->keys[field] = (koshi_catalogue){found.arena, found.key_size};
        for (uint32_t id = 0; id < found.count; id++)
            KOSHI_TRY(koshi_catalogue_add(&media->keys[field], koshi_catalogue_key(&found, id), &(uint32_t){0}));
    }
    return KOSHI_OK;
}

int koshi_id_of(const koshi_media *media, int field, koshi_medium_key key) {
    uint32_t id = KOSHI_VACUUM;
    key = at_precision(media->model, key, media->precision);
    koshi_catalogue_find(&media->keys[field], &key, &id);
    return (int)id;
}

int koshi_id_count(const koshi_media *media) {
    return koshi_max(KOSHI_IDS, koshi_max((int)media->keys[KOSHI_E].count, (int)media->keys[KOSHI_H].count));
}
