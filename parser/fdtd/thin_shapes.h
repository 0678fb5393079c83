/* Warns of tilted and curved shapes that are too thin for the cells round them. */
#ifndef KOSHI_PARSER_FDTD_THIN_SHAPES_H
#define KOSHI_PARSER_FDTD_THIN_SHAPES_H

#include "parser/fdtd/problem.h"

void koshi_check_thin_shapes(const koshi_problem *problem);

#endif
