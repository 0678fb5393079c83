/* From a model and a likelihood to the graph of the residual and its derivatives. */
#ifndef KOSHI_KERNELS_FIT_RESIDUAL_H
#define KOSHI_KERNELS_FIT_RESIDUAL_H

#include "kernels/fit/graph.h"
#include "kernels/fit/objective.h"

/* Lists the graph's outputs: with derivatives, one for each unknown; then the residual; for counts, the deviance. */
koshi_status koshi_graph_of_residual(koshi_arena *arena, const koshi_fit_residual *residual, bool with_derivatives,
                                     koshi_graph *graph, int *outputs);

#endif
