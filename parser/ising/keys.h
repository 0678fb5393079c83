/* The keys of `kind: ising`, and reading them. */
#ifndef KOSHI_PARSER_ISING_KEYS_H
#define KOSHI_PARSER_ISING_KEYS_H

#include "parser/ising/model.h"

extern const koshi_table koshi_ising_table;
extern const char *const koshi_ising_boundary_names[], *const koshi_ising_algorithm_names[];

koshi_status koshi_read_ising(const koshi_scope *scope, const koshi_node *root, koshi_ising_model *model);

#endif
