/* The quasi-TEM modes of a section with two conductors or more, combined so that each terminal has one: with a volt on
 * it and none on the others, or an ampere. The voltage is the sum of E along a path from the ground, and the current
 * that of H round the conductor. Both are then scaled alike until their product is the power. */
#ifndef KOSHI_MESHER_PORTS_LINE_MODES_H
#define KOSHI_MESHER_PORTS_LINE_MODES_H

#include "mesher/layout/port_modes.h"
#include "mesher/ports/transverse.h"

/* Nodes of the mesh, one on each conductor. Conductors that are not named are held at the ground's potential. */
typedef struct {
    int count;
    int ground[3], terminals[KOSHI_MOST_MODES][3];
    const koshi_edge_row *paths; /* for each terminal, the edges that its voltage takes; NULL for the shortest way */
} koshi_terminals;

/* How many conductors the wave meets. The solver takes up to KOSHI_SMALL_ROWS besides the ground. */
int koshi_count_conductors(const koshi_section *section);

/* Gives a block for each frequency. `found` is false if the terminals are not conductors of their own in the section,
 * or there is no such wave. */
koshi_status koshi_solve_lines(koshi_transverse *t, const koshi_terminals *terminals, const koshi_values *frequencies,
                               koshi_mode_block *blocks, bool *found);

/* The terminal voltages of the modes, as columns, in falling order of beta. Those that share a beta are the ones whose
 * currents are orthogonal, as an even and an odd mode are, with the higher impedance first. */
koshi_status koshi_modal_voltages(koshi_arena *arena, const koshi_mode_block *block, koshi_square *out);

/* Takes a block of terminals to those modes, and keeps the first `count`. */
void koshi_turn_to_modes(const koshi_transverse *t, const koshi_square *voltages, int count, koshi_mode_block *block);

#endif
