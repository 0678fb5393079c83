/* The physics of one field sample: the medium that it sees, and how the metal near it scales that. */
#ifndef KOSHI_MESHER_CELLS_SAMPLE_H
#define KOSHI_MESHER_CELLS_SAMPLE_H

#include "parser/fdtd/materials.h"

enum { KOSHI_BLEND_PARTS = 4 };

/* A weighted sum of materials, plus a plain part. Compared as bytes. */
typedef struct {
    float weight[KOSHI_BLEND_PARTS]; /* unused parts come last, with weight 0 */
    uint8_t material[KOSHI_BLEND_PARTS];
    float relative, conductivity; /* added to the permittivity or permeability, and to its loss */
    float slowness;               /* if not zero, the refractive index that walls assume */
} koshi_blend;

/* Compared as bytes. */
typedef struct {
    koshi_blend blend;
    float scale;       /* multiplies the whole blend, for the shape of the field beside metal */
    uint16_t is_metal; /* an edge in the conductor, or in real metal whose blend is then its conductance */
    uint16_t is_gap;   /* an edge that carries a port or a load */
    float least;       /* on such an edge: the least permittivity that is stable */
    float covered;     /* the share of an edge's length, or of a face's area, that lies in metal */
    /* For h beside real metal, whose surface impedance Zs adds wall Zs / (j omega mu0) to the permeability. By
     * Wheeler's rule of incremental inductance, `wall` is how fast the scale grows as the metal's surface recedes, in
     * 1/m. */
    float wall;
    uint32_t metal;     /* 1 + the number of that solid, or 0 */
    uint32_t has_shunt; /* whether part of Zs lies on the edge of a film or wire instead; see metal_loss.h */
} koshi_sample;

static inline koshi_sample koshi_plain_sample(int material) {
    return (koshi_sample){{{1}, {(uint8_t)material}}, 1, material == KOSHI_CONDUCTOR};
}

/* As pictures show an edge. */
static inline bool koshi_is_mostly_metal(const koshi_sample *edge) {
    return edge->is_metal || edge->covered > 0.5F;
}

/* The material that a blend is nothing but, or -1. */
int koshi_sole_material(const koshi_blend *blend);

/* Adds a share of one material. If there is no room, it goes to the first part. */
void koshi_blend_in(koshi_blend *blend, int material, double weight);

/* The relative permittivity or permeability at a frequency. */
double complex koshi_blend_response(const koshi_model *model, int field, const koshi_blend *blend, double frequency);

/* The same for the fastest waves, which no pole follows. */
double koshi_instant_response(const koshi_model *model, int field, const koshi_blend *blend);

/* Whether current can flow along an edge: in metal, in a good conductor or, if they count, in a port or load. */
bool koshi_sample_conducts(const koshi_model *model, const koshi_sample *edge, bool gaps_count);

/* Each material's permittivity and permeability along one axis, at the centre of the band, where media are compared. */
typedef struct {
    const koshi_model *model;
    int axis;
    double complex response[2][KOSHI_MAX_MATERIALS + 2];
} koshi_material_responses;

void koshi_list_responses(const koshi_model *model, int axis, koshi_material_responses *out);

static inline const koshi_material *koshi_material_along(const koshi_material_responses *media, int number) {
    const koshi_material *materials = media->model->materials.items;
    return &materials[materials[number].along[media->axis]];
}

/* The blend of any number of materials, with its parts in order, so that equal sums give equal bytes. If they are too
 * many, those without poles go into its plain part, and the lightest of the rest to the part that is most like them. */
koshi_blend koshi_make_blend(const koshi_material_responses *media, int field, int count, const int *materials,
                             const double *weights);

#endif
