/* The figures of antennas, networks and losses that an `optimize` expression can name, each one number of a solved
 * model. */
#ifndef KOSHI_POSTPROC_FDTD_FIGURES_H
#define KOSHI_POSTPROC_FDTD_FIGURES_H

#include "postproc/fdtd/answers.h"

typedef struct koshi_figure koshi_figure;

/* What a figure is asked of. Ports count from 0. */
typedef struct {
    int ports[4];
    double frequency;
    const double *angles; /* theta and phi; NULL for the peak */
} koshi_figure_arguments;

struct koshi_figure {
    const char *name, *usage;
    int ports;          /* that its arguments start with */
    bool has_frequency; /* which follows them */
    bool takes_angles;  /* which may follow that */
    bool needs_far_field, needs_each_run;
    int variant; /* tells figures apart that share a function */
    koshi_status (*measure)(const koshi_answers *answers, int variant, const koshi_figure_arguments *given,
                            double *value);
    koshi_output_type reads; /* KOSHI_LOSSES or KOSHI_SAR, if it needs such an output at its frequency */
};

enum { KOSHI_FIGURE_COUNT = 18 };
extern const koshi_figure koshi_figures[KOSHI_FIGURE_COUNT];

#endif
