/* Arithmetic as a graph in which equal subexpressions are one node. Operands always precede their users. */
#ifndef KOSHI_KERNELS_FIT_GRAPH_H
#define KOSHI_KERNELS_FIT_GRAPH_H

#include "common/catalogue.h"
#include "kernels/fit/step.h"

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

enum { NONE = -1, KOSHI_LARGEST_MULTIPLIED_POWER = 32 };

/* Each of these returns a node. */
int koshi_graph_constant(koshi_graph *graph, double value);
int koshi_graph_variable(koshi_graph *graph, int number);
int koshi_graph_apply(koshi_graph *graph, int operation, int a, int b); /* `b` is NONE for one operand */

/* The same value, but a variable in its own right: slopes can be taken with respect to it, and stop there. */
int koshi_graph_hold(koshi_graph *graph, int node);

/* NaN unless the node is a constant. */
double koshi_graph_known(const koshi_graph *graph, int node);

/* The derivatives of `result` with respect to `count` nodes, which are unknowns or held. */
void koshi_graph_differentiate(koshi_graph *graph, int result, const int *nodes, int count, int *derivatives);

/* Notation for the files that build graphs, where `g` is the graph. */
#define OF(operation, a) koshi_graph_apply(g, KOSHI_OP_##operation, a, NONE)
#define WITH(operation, a, b) koshi_graph_apply(g, KOSHI_OP_##operation, a, b)
#define PLUS(a, b) WITH(ADD, a, b)
#define MINUS(a, b) WITH(SUBTRACT, a, b)
#define TIMES(a, b) WITH(MULTIPLY, a, b)
#define OVER(a, b) WITH(DIVIDE, a, b)
#define IF(condition, a, b) PLUS(WITH(WHEN, condition, a), WITH(UNLESS, condition, b))
#define NUMBER(value) koshi_graph_constant(g, value)
#define ONE NUMBER(1)

#endif
