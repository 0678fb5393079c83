/* From a document to a plan. Each stage takes the earlier ones as constants, and gives a value of its own:
 *
 *     model -> geometry -> mesh -> scene -> branches -> time step -> ports -> cells -> media -> plan */
#ifndef KOSHI_MESHER_STAGES_H
#define KOSHI_MESHER_STAGES_H

#include "mesher/plan/packing.h"
#include "mesher/plan/problem.h"

/* Everything that costs little memory and time, after which koshi_plan_bytes gives a first estimate. */
koshi_status koshi_outline_varied_problem(const koshi_scope *scope, const koshi_node *root, koshi_variation variation,
                                          koshi_problem *problem);

static inline koshi_status koshi_outline_problem(const koshi_scope *scope, const koshi_node *root,
                                                 koshi_problem *problem) {
    return koshi_outline_varied_problem(scope, root, (koshi_variation){.has_plain_sources = 1}, problem);
}

/* Reads the cells round the ports and loads, gives the plan their edges, and warns of what may mislead. */
koshi_status koshi_connect_problem(koshi_problem *problem, int threads);

/* Paints and packs the whole mesh in this process, and finishes the plan. `progress` may be NULL. */
koshi_status koshi_paint_problem(koshi_problem *problem, int threads, const koshi_progress *progress);

/* The end of that, for a caller that has had the blocks painted: `seen` is that of them all. */
koshi_status koshi_finish_plan(koshi_problem *problem, const koshi_media *media, const uint8_t *seen);

static inline koshi_status koshi_complete_problem(koshi_problem *problem, int threads) {
    KOSHI_TRY(koshi_connect_problem(problem, threads));
    return koshi_paint_problem(problem, threads, NULL);
}

#endif
