#include "mesher/cells/sample.h"

#include "common/numbers.h"

int koshi_sole_material(const koshi_blend *blend) {
    const bool is_sole = blend->weight[0] == 1 && blend->weight[1] == 0 && blend->relative == 0 &&
                         blend->conductivity == 0 && blend->slowness == 0;
    return is_sole ? blend->material[0] : -1;
}

void koshi_blend_in(koshi_blend *blend, int material, double weight) {
    int part = 0;
    while (part < KOSHI_BLEND_PARTS && blend->weight[part] != 0 && blend->material[part] != material)
        part++;
    if (weight <= 0)
        return;
    if (part < KOSHI_BLEND_PARTS)
        blend->material[part] = (uint8_t)material;
    blend->weight[part % KOSHI_BLEND_PARTS] += (float)weight;
}

double complex koshi_blend_response(const koshi_model *model, int field, const koshi_blend *blend, double frequency) {
    const double complex conduction =
        1 / (I * 2 * KOSHI_PI * frequency * (field == KOSHI_E ? KOSHI_EPSILON0 : KOSHI_MU0));
    double complex sum = blend->relative + blend->conductivity * conduction;
    for (int part = 0; part < KOSHI_BLEND_PARTS && blend->weight[part] != 0; part++) {
        const koshi_material *material = &model->materials.items[blend->material[part]];
        sum += blend->weight[part] * (field == KOSHI_E
                                          ? koshi_permittivity(material, frequency)
                                          : material->permeability + material->magnetic_conductivity * conduction);
    }
    return sum;
}

double koshi_instant_response(const koshi_model *model, int field, const koshi_blend *blend) {
    double sum = blend->relative;
    for (int part = 0; part < KOSHI_BLEND_PARTS && blend->weight[part] != 0; part++) {
        const koshi_material *material = &model->materials.items[blend->material[part]];
        sum += blend->weight[part] * (field == KOSHI_E ? material->epsilon : material->permeability);
    }
    return sum;
}

bool koshi_sample_conducts(const koshi_model *model, const koshi_sample *edge, bool gaps_count) {
    const double good_conductor = 1e3; /* conduction current over vacuum's displacement current */
    if (edge->is_gap || edge->is_metal)
        return edge->is_gap ? gaps_count : true;
    return koshi_sole_material(&edge->blend) != KOSHI_VACUUM &&
           -cimag(koshi_blend_response(model, KOSHI_E, &edge->blend, koshi_band_centre(model))) > good_conductor;
}

void koshi_list_responses(const koshi_model *model, int axis, koshi_material_responses *out) {
    out->model = model;
    out->axis = axis;
    for (int m = 0; m < model->materials.count; m++)
        for (int field = 0; field < 2; field++)
            out->response[field][m] = koshi_blend_response(
                model, field, &(koshi_blend){{1}, {(uint8_t)model->materials.items[m].along[axis]}},
                koshi_band_centre(model));
}

/* What a material's poles add to its permittivity. */
static double complex of_poles(const koshi_material_responses *media, int number) {
    const koshi_material *material = koshi_material_along(media, number);
    const double omega = 2 * KOSHI_PI * koshi_band_centre(media->model);
    return media->response[KOSHI_E][number] - material->epsilon - material->conductivity / (I * omega * KOSHI_EPSILON0);
}

/* The part whose poles have the nearest phase takes as much more weight as gives the same strength. The plain part
 * keeps the sum's instant permittivity and conductivity. */
static void add_to_nearest(const koshi_material_responses *media, int number, double weight, koshi_blend *blend) {
    const double complex wanted = of_poles(media, number);
    double least = INFINITY, added = 0;
    int nearest = 0;
    for (int part = 0; part < KOSHI_BLEND_PARTS; part++) {
        const double complex poles = of_poles(media, blend->material[part]);
        if (poles != 0 && fabs(carg(wanted / poles)) < least) {
            least = fabs(carg(wanted / poles));
            added = weight * cabs(wanted / poles);
            nearest = part;
        }
    }
    const koshi_material *own = koshi_material_along(media, number),
                         *other = koshi_material_along(media, blend->material[nearest]);
    blend->weight[nearest] += (float)added;
    blend->relative += (float)(weight * own->epsilon - added * other->epsilon);
    blend->conductivity += (float)(weight * own->conductivity - added * other->conductivity);
}

koshi_blend koshi_make_blend(const koshi_material_responses *media, int field, int count, const int *materials,
                             const double *weights) {
    koshi_blend blend = {0};
    int order[KOSHI_MAX_MATERIALS + 2], left = 0;
    double relative = 0, conductivity = 0;
    for (int m = 0; m < count; m++) {
        const koshi_material *material = koshi_material_along(media, materials[m]);
        if (!(weights[m] > 0))
            continue;
        if (count > KOSHI_BLEND_PARTS && (field == KOSHI_H || !koshi_material_is_dispersive(material))) {
            relative += weights[m] * (field == KOSHI_E ? material->epsilon : material->permeability);
            conductivity += weights[m] * (field == KOSHI_E ? material->conductivity : material->magnetic_conductivity);
            continue;
        }
        int place = left++; /* the heaviest first */
        for (; place > 0 && weights[order[place - 1]] < weights[m]; place--)
            order[place] = order[place - 1];
        order[place] = m;
    }
    const int parts = koshi_min(left, KOSHI_BLEND_PARTS);
    for (int n = 0; n < parts; n++) {
        int part = 0;
        for (int other = 0; other < parts; other++)
            part += materials[order[other]] < materials[order[n]];
        blend.material[part] = (uint8_t)materials[order[n]];
        blend.weight[part] = (float)weights[order[n]];
    }
    blend.relative = (float)relative;
    blend.conductivity = (float)conductivity;
    for (int n = parts; n < left; n++)
        add_to_nearest(media, materials[order[n]], weights[order[n]], &blend);
    return blend;
}
