/* Plane waves in plane layers, as the mesh carries them at one frequency.
 *
 * Along the normal of the layers, each polarisation is a transmission line: V' = -j z I and I' = -j y V, with V on the
 * nodes and I at the cell centres. Solving those differences exactly gives fields that the Yee update leaves as they
 * are, however the cells are graded. The time factor is exp(+j omega t), and h = eta0 H. */
#ifndef KOSHI_MESHER_LAYOUT_STRATA_H
#define KOSHI_MESHER_LAYOUT_STRATA_H

#include "mesher/layout/mesh.h"

#include <complex.h>

/* The relative permittivity and permeability that the samples of one slot see, by field. */
typedef struct {
    double complex tangential[2], normal[2];
} koshi_stratum;

/* The permittivity that stands for metal. */
#define KOSHI_METAL_RESPONSE (-1e20 * I)

/* The wavenumber of vacuum, as differences in time see it: (2 / c dt) sin(omega dt / 2). */
double koshi_mesh_wavenumber(const koshi_mesh *mesh, double frequency);

/* The root that decays, or else travels, forwards. */
double complex koshi_forward_root(double complex square);

static inline double complex koshi_stratum_index(const koshi_stratum *medium) {
    return koshi_forward_root(medium->tangential[KOSHI_E] * medium->tangential[KOSHI_H]);
}

/* z and y of a line, in 1/m. */
typedef struct {
    double complex series, shunt;
} koshi_line_constants;

/* `along` is the wavenumber along the layers. */
koshi_line_constants koshi_constants_of(const koshi_stratum *medium, double vacuum, double complex along, bool is_tm);

/* At a node, V of the wave that travels with the sign `way` in one medium. Its phase is zero at the origin, and its
 * size 1 in the smallest cell; in others it keeps its power. */
double complex koshi_free_wave(const koshi_axis *axis, double complex wavenumber, int way, int node);

/* Values along an axis. Both arrays start one before index 0, and run to `cells`. */
typedef struct {
    double complex *nodes, *centres;
} koshi_line_wave;

static inline size_t koshi_line_size(const koshi_axis *axis) {
    return (size_t)axis->cells + 2;
}

/* What a free wave becomes along an axis with one wavenumber, its reflection in the far wall included. Both values are
 * exp(-j k x) on a fine mesh. `room` has two of koshi_line_size. */
koshi_line_wave koshi_solve_lateral(const koshi_axis *axis, double complex wavenumber, double complex *room);

/* A wave that meets the layers. */
typedef struct {
    const koshi_mesh *mesh;
    int normal, way;             /* the axis, and the sign of its travel along that */
    const koshi_stratum *strata; /* [slot], from node 0 to the last */
    bool is_uniform;             /* the first of them stands for all */
    double vacuum;               /* from koshi_mesh_wavenumber */
    double complex along[3];     /* its wavenumbers along the other two axes */
    double complex field[3];     /* E as it arrives; only the tangential part is read */
} koshi_layered_wave;

enum { KOSHI_PROFILE_LINES = 10 };

/* Fills in how each component varies along the normal, from slot -1 on. They lie in `room`, which has
 * KOSHI_PROFILE_LINES of koshi_line_size. */
void koshi_solve_profiles(const koshi_layered_wave *wave, double complex *room, double complex *profiles[6]);

#endif
