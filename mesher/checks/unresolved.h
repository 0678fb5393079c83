/* Warns of sloping gaps and strips that the cells cannot hold, and of cut-outs that do not cut. */
#ifndef KOSHI_MESHER_CHECKS_UNRESOLVED_H
#define KOSHI_MESHER_CHECKS_UNRESOLVED_H

#include "mesher/plan/problem.h"

koshi_status koshi_check_unresolved(const koshi_problem *problem);

#endif
