/* The cross-section of the mesh round a microstrip port's strip: its conductors, and its quasi-static fields. */
#ifndef KOSHI_PARSER_FDTD_SECTION_H
#define KOSHI_PARSER_FDTD_SECTION_H

#include "parser/fdtd/problem.h"

enum { KOSHI_ALONG = 2, KOSHI_NO_METAL = -1 };

/* One node. Links 0 and 1 join it to the next node along the section's two axes. */
typedef struct {
    uint8_t e[3], h[2]; /* ids: E on each link and KOSHI_ALONG the line, and h through each link */
    int conductor;      /* named by one of its nodes */
} koshi_spot;

typedef struct {
    const koshi_problem *problem;
    const koshi_gap *gap;
    int axes[2]; /* across the strip, and along the port */
    int low[2], size[2], stride[2], count;
    int strip, ground, lid; /* nodes; the lid is a stripline's second ground, or else the ground again */
    bool is_magnetic, is_metal[KOSHI_IDS];
    double frequency;
    double complex response[2][KOSHI_IDS]; /* by id, at that frequency; 1 for a metal */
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
koshi_status koshi_open_section(const koshi_problem *problem, const koshi_gap *gap, int node, double reach,
                                koshi_arena *arena, koshi_section *out);

/* Reads that part again at another node, and keeps the rest. */
void koshi_move_section(koshi_section *section, int node, double reach);

/* Sets the frequency, which a section needs before it is solved. */
void koshi_tune_section(koshi_section *section, double frequency);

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
