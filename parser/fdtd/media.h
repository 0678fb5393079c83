/* What each id stands for, and the update coefficients that follow. E and h have separate tables. */
#ifndef KOSHI_PARSER_FDTD_MEDIA_H
#define KOSHI_PARSER_FDTD_MEDIA_H

#include "kernels/fdtd/plan.h"
#include "parser/fdtd/model.h"

#include <complex.h>

enum { KOSHI_BLEND_PARTS = 4 };

/* A weighted sum of materials, plus a plain part. Compared as bytes. */
typedef struct {
    float weight[KOSHI_BLEND_PARTS]; /* unused parts come last, with weight 0 */
    uint8_t material[KOSHI_BLEND_PARTS];
    float relative, conductivity; /* added to the permittivity or permeability, and to its loss */
    float slowness;               /* if not zero, the refractive index that walls assume */
} koshi_blend;

typedef struct {
    const koshi_model *model;
    double frequency;                      /* at which media are compared: the centre of the band */
    double complex response[2][KOSHI_IDS]; /* each material's permittivity and permeability there */
    koshi_blend blends[2][KOSHI_IDS];      /* ids below the number of materials are those materials */
    int count[2];
    bool metal[KOSHI_IDS]; /* by E id: the conductor, and the surfaces of real metals */
    bool merged;           /* whether ids ran out, and some blend took the nearest */
} koshi_media;

void koshi_list_media(const koshi_model *model, koshi_media *media);

/* An equal blend's id, or else a spare one, or else the nearest's. */
int koshi_id_for(koshi_media *media, int field, const koshi_blend *blend);

/* Adds a share of one material. If there is no room, it goes to the first part. */
void koshi_blend_in(koshi_blend *blend, int material, double weight);

double complex koshi_blend_response(const koshi_media *media, int field, const koshi_blend *blend);
bool koshi_material_is_dispersive(const koshi_material *material);
bool koshi_material_amplifies(const koshi_material *material);
bool koshi_material_is_magnetic(const koshi_material *material);

/* Sets the plan's media and poles. */
koshi_status koshi_tabulate_media(const koshi_media *media, double dt, koshi_plan *plan);

#endif
