/* Warns of shapes that are faulty, were moved, or paint nothing. */
#ifndef KOSHI_MESHER_CHECKS_SHAPES_H
#define KOSHI_MESHER_CHECKS_SHAPES_H

#include "mesher/plan/problem.h"

void koshi_check_shapes(const koshi_problem *problem);

/* `seen` says of each solid whether it decides a sample. */
void koshi_check_unseen(const koshi_problem *problem, const uint8_t *seen);

#endif
