/* The modes of the line or guide at one plane, as the telegrapher's equations
 *
 *     dV/dz = -j k eta0 L I,    dI/dz = -j (k / eta0) C V,
 *
 * with one row for each port on that plane. L and C are over mu0 and eps0, and hold the losses and, in a hollow guide,
 * the cutoff. V . I is the power, exactly. */
#ifndef KOSHI_MESHER_LAYOUT_PORT_MODES_H
#define KOSHI_MESHER_LAYOUT_PORT_MODES_H

#include "common/small_matrix.h"
#include "mesher/layout/mesh.h"

enum { KOSHI_MOST_MODES = 16, KOSHI_MOST_FRINGES = 4, KOSHI_LEAST_MODE_ROWS = 5 };

typedef struct {
    int axis, direction, node; /* of travel, and of the plane along it */
    double depth;              /* m: the length of line that the plane's edges stand for; a little over half a cell */
    int graded_cells;          /* of uniform line ahead of the plane, up to the longest cell */
    int count, lines;          /* the first `lines` modes run on conductors, and the rest have a cutoff */
    int ports[KOSHI_MOST_MODES];
    int fringes; /* a guide's next few modes, which are cut off but may reach the plane */
    /* The plane's voltages and then its curls, each projected on a few fixed shapes that span the modes' own. */
    int first_signal, voltage_shapes, current_shapes;
    koshi_values frequencies; /* rising */
    double complex *table;    /* [frequency][koshi_mode_row] */
    int low[2], high[2];      /* the window's nodes along the other two axes */
    float *pictures;          /* [mode][cell][cell][2]: E at the band's centre; NaN where the port is not */
} koshi_port_modes;

/* Where things lie in a row of the table. `voltage`, `charge` and `current` are [mode][shape], with the fringes after
 * the modes: what gives V, the charge on a length of line, and the current that the curl stands for. `fringe` has each
 * one's L and C. */
typedef struct {
    int inductance, capacitance, voltage, charge, current, fringe, size;
} koshi_mode_row;

static inline koshi_mode_row koshi_row_of(const koshi_port_modes *modes) {
    const int n = modes->count + modes->fringes, square = modes->count * modes->count,
              voltages = n * modes->voltage_shapes, weights = 2 * square,
              fringe = weights + 2 * voltages + n * modes->current_shapes;
    return (koshi_mode_row){
        0, square, weights, weights + voltages, weights + 2 * voltages, fringe, fringe + 2 * modes->fringes};
}

static inline size_t koshi_picture_floats(const koshi_port_modes *modes) {
    return 2 * (size_t)(modes->high[0] - modes->low[0]) * (size_t)(modes->high[1] - modes->low[1]);
}

/* The table's L and C at any frequency above zero. */
void koshi_line_matrices(const koshi_port_modes *modes, double frequency, koshi_square *l, koshi_square *c);

void koshi_fringe_constants(const koshi_port_modes *modes, int fringe, double frequency, double complex *l,
                            double complex *c);

/* The sum of `count` entries of a row, from `first` on, each times its signal. */
double complex koshi_weigh_signals(const koshi_port_modes *modes, double frequency, int first, int count,
                                   const double complex *signals);

typedef struct {
    double complex impedance, gamma; /* waves go as exp(-gamma distance) */
} koshi_wave_constants;

/* From one entry of L and of C. The wave travels forwards or, below its cutoff, dies away. */
koshi_wave_constants koshi_wave_of(double complex l, double complex c, double frequency);

/* The row of the table that is nearest to a frequency. */
int koshi_nearest_row(const koshi_port_modes *modes, double frequency);

/* In Hz, of a mode that has one. */
double koshi_cutoff_of(const koshi_port_modes *modes, int mode);

#endif
