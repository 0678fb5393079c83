/* Planes of symmetry: those that a model claims, and those that it could. */
#ifndef KOSHI_MESHER_CHECKS_SYMMETRY_H
#define KOSHI_MESHER_CHECKS_SYMMETRY_H

#include "common/text.h"
#include "mesher/plan/problem.h"

/* Refuses a model that lacks a symmetry that it names. */
koshi_status koshi_require_symmetry(const koshi_model *model, const koshi_geometry *geometry);

/* Appends a line on the planes that are used, and one on those that are there and unused. */
koshi_status koshi_describe_symmetry(const koshi_problem *problem, koshi_text *out);

#endif
