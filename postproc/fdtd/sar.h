/* The specific absorption rate in each cell of tissue, and its averages over masses. */
#ifndef KOSHI_POSTPROC_FDTD_SAR_H
#define KOSHI_POSTPROC_FDTD_SAR_H

#include "postproc/fdtd/answers.h"

/* Start from {output, number, run}. */
koshi_status koshi_fill_sar(const koshi_answers *answers, koshi_sar *sar);

/* Layer 0 has each cell's own SAR, and layer 1 + n its average over the output's mass n. */
static inline size_t koshi_sar_layer(const koshi_sar *sar, int frequency, int layer) {
    return (size_t)frequency * (size_t)(sar->output->masses.count + 1) + (size_t)layer;
}

#endif
