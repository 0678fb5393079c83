/* SAR averaged over cubes that hold a given mass, by the method of IEC/IEEE 62704-1.
 *
 * 1. A cube grows round the centre of each tissue cell until it has the mass. It is valid if every face touches tissue
 *    and under a tenth of it is not tissue, and its average is then that cell's.
 * 2. Another cell that lies within valid cubes takes the highest of their averages.
 * 3. Any other lies against the middle of one face of six cubes. Of those within 5 % of the least volume, the highest
 *    average is taken.
 *
 * Tissue goes on past an electric or magnetic wall as its mirror image, and round a periodic axis. */
#ifndef KOSHI_POSTPROC_FDTD_MASS_AVERAGE_H
#define KOSHI_POSTPROC_FDTD_MASS_AVERAGE_H

#include "postproc/fdtd/interior.h"

static inline bool koshi_is_tissue(const koshi_tissue *tissue, size_t cell) {
    return tissue->fills[cell] >= 0.5F;
}

typedef struct {
    const koshi_mesh *mesh;
    const koshi_tissue *tissue;
    const float *absorbed; /* [cell], in watts */
    double mass;
    int threads;
} koshi_sar_request;

/* Fills `averages`, [cell] in W/kg, with NaN outside tissue or if there is too little. `peak` is the cell whose own
 * cube has the highest average. `scratch` may be released afterwards. */
koshi_status koshi_average_sar(koshi_arena *scratch, const koshi_sar_request *request, float *averages, size_t *peak);

#endif
