/* Warns of tilted and curved shapes that are too thin for the cells round them. */
#ifndef KOSHI_MESHER_CHECKS_THIN_SHAPES_H
#define KOSHI_MESHER_CHECKS_THIN_SHAPES_H

#include "mesher/plan/problem.h"

void koshi_check_thin_shapes(const koshi_problem *problem);

#endif
