/* Coefficients ready for vector loads. Looking each sample's id up would need slow gathers, but a model has few
 * distinct runs of sixteen ids, so each run points to a pattern that holds its coefficients side by side. */
#ifndef KOSHI_KERNELS_FDTD_CPU_PATTERNS_H
#define KOSHI_KERNELS_FDTD_CPU_PATTERNS_H

#include "kernels/fdtd/plan.h"

enum { KOSHI_RUN = KOSHI_ROW_ALIGNMENT };

/* What a pattern or a row needs beyond the plain update. */
enum {
    KOSHI_HAS_SCATTERER = 1,
    KOSHI_HAS_POLES = 2,
    KOSHI_HAS_EDGES = 4, /* rows only */
    KOSHI_UNLISTED = 8   /* rows only: the table was full, so the patterns are made each time they are needed */
};

typedef struct KOSHI_ALIGNED(64) {
    float keep[3][KOSHI_RUN], gain[3][KOSHI_RUN], layer_rate[3][KOSHI_RUN];
    uint16_t id[3][KOSHI_RUN];
    uint16_t pole_leaders[3]; /* a bit for the first sample of each dispersive id */
    uint8_t needs;
    bool is_even; /* all its samples have one id, so two numbers stand for its keep and gain */
} koshi_pattern;

typedef struct {
    koshi_pattern *table;
    uint32_t *of_run;   /* [row][field][run]: index into the table */
    uint8_t *row_needs; /* [row][field] */
    int runs;           /* in a row */
    double bytes;
} koshi_patterns;

koshi_status koshi_list_patterns(koshi_arena *arena, const koshi_plan *plan, koshi_patterns *out);

/* Makes the pattern of the run that starts at slot `first`. */
void koshi_make_pattern(const koshi_plan *plan, int field, koshi_index first, koshi_pattern *out);

#endif
