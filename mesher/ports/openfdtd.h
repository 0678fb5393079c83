/* Ports and loads by OpenFDTD's rules: a port sets its edge's field, and a load replaces its cell. */
#ifndef KOSHI_MESHER_PORTS_OPENFDTD_H
#define KOSHI_MESHER_PORTS_OPENFDTD_H

#include "mesher/cells/reader.h"
#include "mesher/ports/branch.h"

/* Whether a load is a lone resistor or capacitor, and so a material of its own. */
bool koshi_is_painted_load(const koshi_lumped *load);

/* Adds the stamps of those loads. */
koshi_status koshi_stamp_loads(const koshi_scene *scene, const koshi_branches *branches, koshi_fixtures *fixtures);

/* A hard port's resistance acts on the old current, which is stable only while it is small against the cell. */
bool koshi_hard_port_is_stable(const koshi_mesh *mesh, const koshi_branch *branch, double resistance);

/* Whether the two ends of each periodic axis are painted alike, which these rules do not see to. */
bool koshi_ends_are_painted_alike(koshi_cell_reader *cells);

#endif
