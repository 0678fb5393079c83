/* The keys of release 1 that decided a model's mesh and its ports' feeds, with its defaults. */
#ifndef KOSHI_SOLVER_RELEASE1_KEYS_H
#define KOSHI_SOLVER_RELEASE1_KEYS_H

#include "solver/release1/model.h"

extern const koshi_table r1_schema;

#endif
