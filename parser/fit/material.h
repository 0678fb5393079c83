/* A table of permittivity as a fit. Each row gives two points, its real part and its loss, and the model is a sum of
 * poles whose bounds keep it passive. Everything here is in SI units. */
#ifndef KOSHI_PARSER_FIT_MATERIAL_H
#define KOSHI_PARSER_FIT_MATERIAL_H

#include "parser/fit/problem.h"

/* The plan's columns. Points 2 r and 2 r + 1 belong to row r; `part` is 0 for the first and 1 for the second. */
enum {
    KOSHI_MATERIAL_FREQUENCY,
    KOSHI_MATERIAL_PART,
    KOSHI_MATERIAL_VALUE,
    KOSHI_MATERIAL_WEIGHT,
    KOSHI_MATERIAL_COLUMNS
};

/* The unknowns are epsilon, then any conductivity, then each pole's settings. */
typedef struct {
    bool conductive;
    int pole_count;
    koshi_fitted_pole_kind poles[KOSHI_MAX_FITTED_POLES];
    double values[2 + 3 * KOSHI_MAX_FITTED_POLES];
} koshi_pole_model;

typedef struct {
    const char *key, *unit; /* as under an FDTD material */
} koshi_pole_setting;

/* By kind of pole; each list ends at a NULL key. */
extern const koshi_pole_setting koshi_pole_settings[KOSHI_POLE_KINDS][4];

static inline int koshi_pole_size(koshi_fitted_pole_kind kind) {
    return kind == KOSHI_LORENTZ ? 3 : 2;
}

/* Where a pole's settings begin among the unknowns; for `pole_count`, how many unknowns there are. */
int koshi_pole_offset(const koshi_pole_model *model, int pole);

/* After koshi_read_fit_keys: gives the plan its columns. */
koshi_status koshi_read_permittivity(koshi_fit_problem *problem);

/* Then, as often as wanted: makes the problem that of these poles, starting from their values. */
koshi_status koshi_pose_pole_model(koshi_fit_problem *problem, const koshi_pole_model *model);

/* The lowest and the highest frequency. */
void koshi_permittivity_band(const koshi_fit_plan *plan, double band[2]);

#endif
