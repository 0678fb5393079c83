/* The least reflection of a port, anywhere between the first and the last of the listed frequencies. */
#ifndef KOSHI_POSTPROC_FDTD_BEST_MATCH_H
#define KOSHI_POSTPROC_FDTD_BEST_MATCH_H

#include "postproc/fdtd/answers.h"

typedef struct {
    double frequency, decibels;
    double complex impedance;
} koshi_match;

koshi_status koshi_find_best_match(const koshi_answers *answers, int port, koshi_match *out);

#endif
