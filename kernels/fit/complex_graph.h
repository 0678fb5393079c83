/* Complex arithmetic as real nodes, so that every back end runs it and differentiates it as it does any other. */
#ifndef KOSHI_KERNELS_FIT_COMPLEX_GRAPH_H
#define KOSHI_KERNELS_FIT_COMPLEX_GRAPH_H

#include "kernels/fit/graph.h"

typedef struct {
    int re, im; /* a real number has NONE for `im`, and an imaginary one may have it for `re` */
} koshi_complex_node;

#define KOSHI_REAL_NODE(node) ((koshi_complex_node){node, NONE})

/* Real operands give the real operation. Logarithms and powers take their principal values. Complex operands are for
 * arithmetic, roots, powers, abs, exponentials, logarithms, circular and hyperbolic functions, and the branches of
 * `if`. */
koshi_complex_node koshi_graph_apply_complex(koshi_graph *graph, koshi_operation operation, koshi_complex_node a,
                                             koshi_complex_node b);

#endif
