/* Names each fault of OpenFDTD's rules once, at the first shape that it touches. */
#ifndef KOSHI_MESHER_CHECKS_OPENFDTD_H
#define KOSHI_MESHER_CHECKS_OPENFDTD_H

#include "mesher/plan/problem.h"

void koshi_check_openfdtd_faults(const koshi_problem *problem);

#endif
