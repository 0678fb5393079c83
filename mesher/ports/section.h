/* The cross-section of the mesh round a microstrip port's strip: its conductors, and its quasi-static fields. */
#ifndef KOSHI_MESHER_PORTS_SECTION_H
#define KOSHI_MESHER_PORTS_SECTION_H

#include "mesher/cells/reader.h"
#include "mesher/ports/branch.h"

enum { KOSHI_ALONG = 2, KOSHI_NO_METAL = -1 };

/* One node. Links 0 and 1 join it to the next node along the section's two axes. */
typedef struct {
    uint32_t e[3], h[2]; /* numbers of samples: E on each link and KOSHI_ALONG the line, and h through each link */
    int conductor;       /* named by one of its nodes */
} koshi_spot;

typedef struct {
    koshi_cell_reader *cells;
    const koshi_branch *branch;
    int axes[2]; /* across the strip, and along the port */
    int low[2], size[2], stride[2], count;
    int strip, ground, lid; /* nodes; the lid is a stripline's second ground, or else the ground again */
    double frequency;       /* to be set before it is solved */
    koshi_spot *spots;
    int *stack;
} koshi_section;

/* The potential of E, or that of h, with one conductor at 1 and the others at 0. */
typedef struct {
    double complex *potential, *flux; /* [node]; the flux that leaves a conductor is its charge, or its current */
    double complex total;             /* from that conductor: C / eps0, or j omega mu0 over the series impedance */
    bool converged;
} koshi_statics;

/* Reads what lies within `reach` of the strip and its ground, at a node of the line and in the cell ahead. */
koshi_status koshi_open_section(koshi_cell_reader *cells, const koshi_branch *branch, int node, double reach,
                                koshi_arena *arena, koshi_section *out);

/* Reads that part again at another node, and keeps the rest. */
void koshi_move_section(koshi_section *section, int node, double reach);

/* Whether the edge that has this number conducts. */
bool koshi_is_metal_in(const koshi_section *section, uint32_t number);

/* The permittivity or permeability of a sample at the section's frequency; 1 for a metal. */
double complex koshi_response_in(const koshi_section *section, int field, uint32_t number);

/* The node in line with one of the mesh's, or -1 if that is outside the section. */
int koshi_section_node(const koshi_section *section, const int at[3]);

/* A link's width over its length; 0 if it leaves the section. */
double koshi_link_shape(const koshi_section *section, int n, int link);

/* Of the metal edge along the line at a node, per metre and over omega mu0. */
double koshi_edge_resistance(const koshi_section *section, int n);

/* `out` is all zeros, or else an earlier solution to start from. */
koshi_status koshi_solve_section(const koshi_section *section, int field, int conductor, koshi_arena *arena,
                                 koshi_statics *out);

#endif
