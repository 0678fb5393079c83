/* A waveguide port: the rectangular guide that it feeds, and that guide's TE10 mode. */
#ifndef KOSHI_MESHER_PORTS_WAVEGUIDE_H
#define KOSHI_MESHER_PORTS_WAVEGUIDE_H

#include "mesher/cells/reader.h"
#include "mesher/ports/branch.h"

koshi_status koshi_place_guide(const koshi_model *model, const koshi_mesh *mesh, int port, koshi_branch *branch);

/* Finds the guide's filling and cutoff, and adds the stamps that close it behind the port. */
koshi_status koshi_inspect_guide(koshi_cell_reader *cells, int port, koshi_branch *branch, koshi_fixtures *fixtures);

/* The wave impedance of the mode on the mesh. */
double complex koshi_guide_impedance(const koshi_scene *scene, const koshi_feed *feed, double frequency);

/* The mode's field on an edge of the port's plane, in 1/m; its square sums to 1 over the plane. */
double koshi_guide_profile(const koshi_mesh *mesh, const koshi_branch *branch, const int at[3]);

#endif
