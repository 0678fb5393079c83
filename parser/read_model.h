/* The first stage of an FDTD job: from a document to a model. */
#ifndef KOSHI_PARSER_READ_MODEL_H
#define KOSHI_PARSER_READ_MODEL_H

#include "parser/fdtd/model.h"

/* Reads a model, and makes every check that needs no mesh. */
koshi_status koshi_read_varied_model(const koshi_scope *scope, const koshi_node *root, koshi_variation variation,
                                     koshi_model *out);

static inline koshi_status koshi_read_model(const koshi_scope *scope, const koshi_node *root, koshi_model *out) {
    return koshi_read_varied_model(scope, root, (koshi_variation){0}, out);
}

#endif
