/* The loss in real metal, by Leontovich's condition. A wall's tangential E is its surface impedance Z times the
 * tangential H, so Faraday's law round a face that stands on it reads
 *
 *     mu A dH/dt = -(sum of l E over the open edges) - Z (length of wall in the face) H.
 *
 * The metal's edges thus stay perfect, and the h samples beside them carry Z as a permeability with Debye poles. Only a
 * film or a wire that the field fills also has a conductance on its edges, through which its sides meet. */
#ifndef KOSHI_MESHER_CELLS_METAL_LOSS_H
#define KOSHI_MESHER_CELLS_METAL_LOSS_H

#include "mesher/cells/cells.h"

/* Gives walls to the faces round the edges that lie in real metal, except to those that have one already from
 * cut_cells.h, thin_walls.h or rims.h. That leaves wires. Also gives films and wires their conductance. */
koshi_status koshi_paint_metal_loss(koshi_cells *cells);

#endif
