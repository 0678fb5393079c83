/* An input file of `kind: ising`, read and checked. */
#ifndef KOSHI_PARSER_ISING_MODEL_H
#define KOSHI_PARSER_ISING_MODEL_H

#include "kernels/ising/plan.h"
#include "parser/text/schema.h"

enum { KOSHI_ISING_PNG = 1, KOSHI_ISING_NPY = 2, KOSHI_ISING_TEXT = 4 };

typedef struct {
    koshi_ising_setting setting; /* but for `beta` and `replica` */
    koshi_values beta;           /* each gets `replicas` chains */
    double boltzmann;
    int replicas;
    unsigned snapshots; /* formats, as bits */
    int frames;         /* of the animation; 0 for none */
    koshi_position size_where, steps_where, warmup_where;
} koshi_ising_model;

extern const koshi_table koshi_ising_table;
extern const char *const koshi_ising_boundary_names[], *const koshi_ising_algorithm_names[];

koshi_status koshi_read_ising(const koshi_scope *scope, const koshi_node *root, koshi_ising_model *model);

#endif
