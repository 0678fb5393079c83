/* Reads an STL file that release 1 has accepted. */
#ifndef KOSHI_SOLVER_RELEASE1_STL_H
#define KOSHI_SOLVER_RELEASE1_STL_H

#include "solver/release1/body.h"

koshi_status r1_load_stl(const r1_model *model, r1_shape *shape);

#endif
