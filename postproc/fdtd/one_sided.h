/* E at a point beside a curved dielectric surface. The normal field jumps there, by the ratio of the permittivities,
 * and the samples that the surface cuts hold neither side's. So a mean of the nearest samples may be many times too
 * large. This fits a plane, by moving least squares, to those nearby that lie in the point's own material. */
#ifndef KOSHI_POSTPROC_FDTD_ONE_SIDED_H
#define KOSHI_POSTPROC_FDTD_ONE_SIDED_H

#include "mesher/layout/patches.h"

enum { KOSHI_OF_NO_SIDE = -1, KOSHI_SHAPED_BY_METAL = -2 };

typedef struct {
    const koshi_mesh *mesh;
    const koshi_patch *patch;
    int16_t *materials; /* [slot]: that whose field the sample holds, or one of the two above */
} koshi_sides;

typedef struct {
    int at[3];       /* the node, or the cell that holds the point */
    int material;    /* there */
    double point[3]; /* m */
} koshi_sided_point;

/* The field is the sum of each weight times its sample. */
typedef struct {
    int count;
    struct koshi_sided_term {
        int at[3];
        koshi_index slot;
        double weight;
    } terms[6 * 6 * 6];
} koshi_sided_fit;

/* False if metal is near, or too few samples are of that material. */
bool koshi_fit_one_side(const koshi_sides *sides, const koshi_sided_point *point, koshi_sided_fit *out);

#endif
