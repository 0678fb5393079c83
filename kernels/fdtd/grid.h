/* The plain data of an FDTD plan, laid out alike on the host and on every GPU.
 *
 * A slot (i, j, k) holds one sample of each component: E_a at the cell centre along a and at the nodes along the other
 * two axes, and h_a the other way round. Half-integer positions belong to the slot of the node below them. h = eta0 H,
 * so both fields are in V/m. Axis 2 is contiguous in memory.
 *
 * Every slot gets the same update, with no range tests. Past the walls the metric is zero, which cuts those slots off
 * from the real ones; a zero metric on a wall's node makes it a conductor, and a doubled one a magnetic wall. */
#ifndef KOSHI_KERNELS_FDTD_GRID_H
#define KOSHI_KERNELS_FDTD_GRID_H

#include "kernels/device/dialect.h"

enum { KOSHI_E, KOSHI_H }; /* component c is axis c % 3 of field c / 3 */
enum { KOSHI_VACUUM, KOSHI_CONDUCTOR };
enum { KOSHI_IDS = 256, KOSHI_MOST_IDS = 65536 }; /* of each field: in one byte, and in two */
enum { KOSHI_MAX_WAVES = 2 };                     /* a plane wave and its image in a ground plane */
enum { KOSHI_ROW_ALIGNMENT = 16 };                /* slots; size[2] is a multiple */

/* Tables along each axis. Add the field, or for delays 2 * wave + (1 at cell centres). */
enum {
    KOSHI_LINE_METRIC = 0, /* c dt over the width across which that field's update takes differences */
    KOSHI_LINE_LOSS = 2,   /* of the PML: sigma dt / eps0 */
    KOSHI_LINE_SHIFT = 4,  /* of the PML: alpha dt / eps0 */
    KOSHI_LINE_DELAY = 6,  /* this axis's share of the plane wave's delay; huge outside the mesh */
    KOSHI_LINES = KOSHI_LINE_DELAY + 2 * KOSHI_MAX_WAVES
};

/* One row of values per time step. */
enum {
    KOSHI_TIMELINE_TIME = 0,    /* plus the field: its new time, as the plane wave's argument */
    KOSHI_TIMELINE_STARTED = 2, /* 0 in the first step, before which there was no field, and 1 afterwards */
    KOSHI_TIMELINE_DRIVES = 3   /* the sources' values follow */
};
#define KOSHI_RELEASED 1e30F /* a drive value that leaves the edge to its ordinary update */

/* What an id means for one field: new = keep * old + gain * curl. */
typedef struct KOSHI_ALIGNED(16) {
    float keep, gain;
    float wall_speed; /* over c, as a Mur wall assumes it */
    float layer_rate; /* scales the PML's loss */
} koshi_medium;

/* Two state values y of a dispersive medium. With E the old total field, out . y + direct * E joins the curl, and
 * then y += change y + drive * E. */
typedef struct KOSHI_ALIGNED(16) {
    float change[2][2], drive[2], out[2], direct;
    int used;
} koshi_pole;

/* A sample of h whose medium has poles; see skin.h. */
typedef struct {
    int row, column; /* i * size[1] + j, and k */
    unsigned short id, axis;
} koshi_skin_sample;

/* A port, load or probe on one E edge. With x = (old E, curl, state 0, state 1, drive), the first row of `update`
 * times x is the new E, and the other two are added to the states. Each step records the new E and the curl. */
typedef struct {
    int component, at[3];
    int drive;         /* index among the drives, or -1 */
    int overrides;     /* 0 for a probe */
    int sees_incident; /* whether the update acts on the total field, rather than the scattered one */
    float update[3][5];
} koshi_edge;

/* Sums weight[0] * field[n] + weight[1] * field[n + pair] over time, for the slots n of a box, against some of the
 * plan's frequencies. The sums are [frequency][slot of the box], from complex number `offset` on. */
typedef struct {
    koshi_index pair, offset;
    int component, low[3], size[3];
    int first_frequency, frequency_count;
    float weight[2];
} koshi_monitor;

typedef struct {
    koshi_index stride[3];
    koshi_index origin, component_stride; /* component c of slot n is fields[origin + c * component_stride + n] */
    koshi_index volume;                   /* its id is ids[c * volume + n] */
    /* Where things lie in the state array; set by koshi_lay_out_state. */
    koshi_index layer_offset[3], layer_volume[3], pole_offset, pole_volume, edge_offset, skin_offset, state_size;
    int size[3];            /* slots */
    int first[3], cells[3]; /* the slot of the mesh's first node, and its cells without PML */
    int mur[3][2], periodic[3];
    int used_columns; /* along axis 2; the rest is padding */
    int line_stride;
    int layer_low[3], layer_high[3]; /* slots below the first and from the second on have PML state */
    int pole_low[3], pole_size[3];   /* a box round all dispersive samples */
    int pole_count;                  /* per id of E */
    int skin_pole_count;             /* per id of h */
    int skin_count;                  /* samples that have those; a back end counts them for itself */
    int id_count;                    /* of each field: KOSHI_IDS with ids of one byte, or more with ids of two */
    int edge_count, drive_count;
    int wave_count;
    float wave[KOSHI_MAX_WAVES][6]; /* amplitude of each component */
    float wave_step;                /* how far the pulse's argument moves in one step */
    float wave_slope_share;         /* 1 takes the old incident field from the new one's slope, 0 from its own time */
} koshi_grid;

/* The tables that updates read. */
typedef struct {
    KOSHI_GLOBAL const koshi_medium *media; /* [field][id_count] */
    KOSHI_GLOBAL const float *lines;        /* [axis][KOSHI_LINES][line_stride] */
    KOSHI_GLOBAL const koshi_pole *poles;   /* [id_count][pole_count] */
    KOSHI_GLOBAL const koshi_edge *edges;   /* by rising slot; at most one on a sample */
} koshi_tables;

#endif
