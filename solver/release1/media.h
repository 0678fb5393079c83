/* What each id stands for. E and h have separate tables. */
#ifndef KOSHI_SOLVER_RELEASE1_MEDIA_H
#define KOSHI_SOLVER_RELEASE1_MEDIA_H

#include "solver/release1/model.h"

#include <complex.h>

enum { R1_BLEND_PARTS = 4, R1_IDS = 256 };

/* A weighted sum of materials, plus a plain part. Compared as bytes. */
typedef struct {
    float weight[R1_BLEND_PARTS]; /* unused parts come last, with weight 0 */
    uint8_t material[R1_BLEND_PARTS];
    float relative, conductivity; /* added to the permittivity or permeability, and to its loss */
} r1_blend;

typedef struct {
    double frequency;                   /* at which media are compared: the centre of the band */
    double complex response[2][R1_IDS]; /* each material's permittivity and permeability there */
    r1_blend blends[2][R1_IDS];         /* ids below the number of materials are those materials */
    int count[2];
    bool metal[R1_IDS]; /* by E id: the conductor, and the surfaces of real metals */
} r1_media;

void r1_list_media(const r1_model *model, r1_media *media);

/* An equal blend's id, or else a spare one, or else the nearest's. */
int r1_id_for(r1_media *media, int field, const r1_blend *blend);

/* Adds a share of one material. If there is no room, it goes to the first part. */
void r1_blend_in(r1_blend *blend, int material, double weight);

double complex r1_blend_response(const r1_media *media, int field, const r1_blend *blend);
bool r1_material_is_magnetic(const koshi_material *material);

#endif
