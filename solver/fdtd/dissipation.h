/* The power that each material, metal and load turns into heat, by the loss term of Poynting's theorem on the mesh: a
 * sample of relative permittivity or permeability x takes omega eps0 (-Im x) |E or h|^2 / 2 in each cubic metre. */
#ifndef KOSHI_SOLVER_FDTD_DISSIPATION_H
#define KOSHI_SOLVER_FDTD_DISSIPATION_H

#include "solver/fdtd/inner_fields.h"

/* Each material's -Im x for one field at one frequency. */
typedef struct {
    double of_material[KOSHI_MAX_MATERIALS + 2];
    double of_conductivity; /* for 1 S/m, or 1 ohm/m */
    double watts;           /* omega eps0 / 2 */
    int field;
} koshi_loss_table;

void koshi_list_losses(const koshi_model *model, int field, double frequency, koshi_loss_table *out);

/* The watts that a sample gives to each material of its blend, and then to metal. A port's or load's edge has none. */
typedef struct {
    koshi_sample sample;
    double watts[KOSHI_BLEND_PARTS + 1];
} koshi_sample_loss;

koshi_sample_loss koshi_loss_at(koshi_inner_fields *fields, const koshi_loss_table *table, int component,
                                const int at[3]);

/* Fills `losses`, unless an earlier run has, and the run's own. */
koshi_status koshi_measure_losses(koshi_inner_fields *fields, koshi_recorded_losses *losses, koshi_run_record *run);

#endif
