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

void koshi_list_responses(const koshi_model *model, koshi_material_responses *out) {
    out->model = model;
    for (int m = 0; m < model->materials.count; m++)
        for (int field = 0; field < 2; field++)
            out->response[field][m] =
                koshi_blend_response(model, field, &(koshi_blend){{1}, {(uint8_t)m}}, koshi_band_centre(model));
}
