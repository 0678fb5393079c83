/* Arithmetic as a graph in which equal subexpressions are one node. Operands always precede their users. */
#ifndef KOSHI_KERNELS_FIT_GRAPH_H
#define KOSHI_KERNELS_FIT_GRAPH_H

#include "common/catalogue.h"
#include "kernels/fit/program.h"

typedef struct {
    double value; /* of a constant; of a variable, its number */
    int operation;
    int operand[3]; /* negative where there is none */
} koshi_graph_node;

enum {
    KOSHI_NEEDS_UNKNOWN = 1,
    KOSHI_NEEDS_COLUMN = 2,
    KOSHI_MAY_BE_INFINITE = 4 /* where the unknowns and the data are of ordinary size */
};

typedef struct {
    koshi_catalogue nodes;
    unsigned char *traits;
    int unknowns;
    /* The formula has a jump or an edge that one rounding can cross, so each operation is rounded as it is written. */
    bool literal;
    bool has_jumps;
    koshi_status status; /* after a failure every new node is number 0 */
} koshi_graph;

static inline koshi_graph_node koshi_graph_at(const koshi_graph *graph, int node) {
    if (graph->status != KOSHI_OK)
        return (koshi_graph_node){1, KOSHI_OP_CONSTANT, {-1, -1, -1}};
    return *(const koshi_graph_node *)koshi_catalogue_key(&graph->nodes, (uint32_t)node);
}

/* Builds the graph and lists its outputs: with derivatives, one for each unknown; then the residual. */
koshi_status koshi_graph_build(koshi_arena *arena, const koshi_fit_residual *residual, bool with_derivatives,
                               koshi_graph *graph, int *outputs);

#endif
