/* The cross-section of the mesh round a microstrip port's strip: its conductors, and its quasi-static fields. */
#ifndef KOSHI_SOLVER_RELEASE1_SECTION_H
#define KOSHI_SOLVER_RELEASE1_SECTION_H

#include "solver/release1/problem.h"

enum { R1_ALONG = 2, R1_NO_METAL = -1 };

/* One node. Links 0 and 1 join it to the next node along the section's two axes. */
typedef struct {
    uint8_t e[3], h[2]; /* ids: E on each link and R1_ALONG the line, and h through each link */
    int conductor;      /* named by one of its nodes */
} r1_spot;

typedef struct {
    const r1_problem *problem;
    const r1_gap *gap;
    int axes[2]; /* across the strip, and along the port */
    int low[2], size[2], stride[2], count;
    int strip, ground, lid; /* nodes; the lid is a stripline's second ground, or else the ground again */
    bool is_magnetic, is_metal[R1_IDS];
    double frequency;
    double complex response[2][R1_IDS]; /* by id, at that frequency; 1 for a metal */
    r1_spot *spots;
    int *stack;
} r1_section;

/* The potential of E, or that of h, with one conductor at 1 and the others at 0. */
typedef struct {
    double complex *potential, *flux; /* [node]; the flux that leaves a conductor is its charge, or its current */
    double complex total;             /* from that conductor: C / eps0, or j omega mu0 over the series impedance */
    bool converged;
} r1_statics;

/* Reads what lies within `reach` of the strip and its ground, at a node of the line and in the cell ahead. */
koshi_status r1_open_section(const r1_problem *problem, const r1_gap *gap, int node, double reach, koshi_arena *arena,
                             r1_section *out);

/* Reads that part again at another node, and keeps the rest. */
void r1_move_section(r1_section *section, int node, double reach);

/* Sets the frequency, which a section needs before it is solved. */
void r1_tune_section(r1_section *section, double frequency);

/* The node in line with one of the mesh's, or -1 if that is outside the section. */
int r1_section_node(const r1_section *section, const int at[3]);

/* A link's width over its length; 0 if it leaves the section. */
double r1_link_shape(const r1_section *section, int n, int link);

/* Of the metal edge along the line at a node, per metre and over omega mu0. */
double r1_edge_resistance(const r1_section *section, int n);

/* `out` is all zeros, or else an earlier solution to start from. */
koshi_status r1_solve_section(const r1_section *section, int field, int conductor, koshi_arena *arena, r1_statics *out);

#endif
