/* How a staircase of metal edges in a Yee mesh differs from the straight wire that it stands for. */
#ifndef KOSHI_PARSER_FDTD_STAIRCASE_H
#define KOSHI_PARSER_FDTD_STAIRCASE_H

/* The first of each pair is for charge, and the second for current. */
typedef struct {
    double radius[2]; /* of the round wire with the same capacitance, or inductance, for its length */
    /* The capacitance over epsilon, or the inverse inductance times mu, of the samples next to the edges alone. */
    double shell[2];
} koshi_staircase;

/* For an endless wire along a unit vector, in cells of these sizes. */
koshi_staircase koshi_measure_staircase(const double direction[3], const double cell[3]);

#endif
