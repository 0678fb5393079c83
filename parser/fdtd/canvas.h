/* The ids of one block of the mesh, and how the process that reads a model has them painted.
 *
 * One process has one canvas, of every slot; a team has one on each rank. Whatever needs only the ids near a sample is
 * a chore, which all canvases do by themselves. Which id stands for which medium is decided between chores, in one
 * place and from answers that do not depend on how the mesh is cut. */
#ifndef KOSHI_PARSER_FDTD_CANVAS_H
#define KOSHI_PARSER_FDTD_CANVAS_H

#include "kernels/fdtd/division.h"
#include "parser/fdtd/problem.h"
#include "parser/fdtd/queue.h"

/* In nodes from the slots that are wanted. Conductors grow from faces one node off; the wires that scale those lie
 * within two, and look one further. */
enum { KOSHI_CHANGE_MARGIN = 1, KOSHI_WIRE_MARGIN = 2, KOSHI_CANVAS_MARGIN = 3 };

/* The slots that a canvas holds along one axis, named as the mesh names its nodes. Round a periodic axis they need not
 * be one run. */
typedef struct {
    int size;
    int *before;       /* [node]: how many of them lie below it, which is its own place if it is one */
    int *nodes;        /* [place], and then INT32_MAX */
    uint8_t *distance; /* [node]: to the nearest that is wanted */
    int low, high;     /* those that the canvas answers for */
    koshi_index stride;
} koshi_canvas_axis;

/* A sample that waits for an id. */
typedef struct {
    koshi_index index;
    uint32_t wish;
} koshi_change;

typedef struct koshi_canvas {
    const koshi_mesh *mesh;
    koshi_arena *arena;
    koshi_block_place place;
    koshi_canvas_axis axes[3];
    koshi_index volume;
    uint8_t *ids; /* laid out as a plan's; starts as vacuum */
    int threads;

    /* What one chore leaves for the next. */
    koshi_arena scratch, *thread_scratch;
    struct koshi_mixture *mixture;
    koshi_queue wishes;
    koshi_change *changes;
    size_t change_count;
} koshi_canvas;

/* Gives the problem a blank canvas for a block, its halo and a margin. */
koshi_status koshi_open_canvas(koshi_problem *problem, const koshi_block_place *place, int threads);

/* Frees what chores have left. Accepts NULL. */
void koshi_tidy_canvas(koshi_canvas *canvas);

/* Lays a painted canvas out as the ids of its block's window. */
koshi_status koshi_crop_canvas(koshi_canvas *canvas, const koshi_grid *whole);

static inline koshi_index koshi_canvas_index(const koshi_canvas *canvas, int component, const int at[3]) {
    koshi_index index = koshi_plan_component(canvas->mesh, component) * canvas->volume;
    for (int a = 0; a < 3; a++)
        index += canvas->axes[a].before[at[a]] * canvas->axes[a].stride;
    return index;
}

/* Whether it holds any of the nodes from `low` up to but not including `high`. */
static inline bool koshi_canvas_meets(const koshi_canvas *canvas, const int low[3], const int high[3]) {
    const koshi_canvas_axis *axes = canvas->axes;
    return axes[0].before[low[0]] < axes[0].before[high[0]] && axes[1].before[low[1]] < axes[1].before[high[1]] &&
           axes[2].before[low[2]] < axes[2].before[high[2]];
}

static inline bool koshi_answers_for(const koshi_canvas *canvas, const int at[3]) {
    const koshi_canvas_axis *axes = canvas->axes;
    return at[0] >= axes[0].low && at[0] < axes[0].high && at[1] >= axes[1].low && at[1] < axes[1].high &&
           at[2] >= axes[2].low && at[2] < axes[2].high;
}

static inline bool koshi_within_margin(const koshi_canvas *canvas, const int at[3], int margin) {
    return canvas->axes[0].distance[at[0]] <= margin && canvas->axes[1].distance[at[1]] <= margin &&
           canvas->axes[2].distance[at[2]] <= margin;
}

static inline int koshi_held_from(const koshi_canvas *canvas, int axis, int node) {
    return canvas->axes[axis].nodes[canvas->axes[axis].before[node]];
}

/* As KOSHI_FOR_BOX, over the nodes that a canvas holds. */
#define KOSHI_FOR_HELD(canvas, at, low, high)                                                                          \
    /* NOLINTNEXTLINE(bugprone-macro-parentheses): a declaration */                                                    \
    for (int at[3] = {koshi_held_from(canvas, 0, (low)[0])}; (at)[0] < (high)[0];                                      \
         (at)[0] = koshi_held_from(canvas, 0, (at)[0] + 1))                                                            \
        for ((at)[1] = koshi_held_from(canvas, 1, (low)[1]); (at)[1] < (high)[1];                                      \
             (at)[1] = koshi_held_from(canvas, 1, (at)[1] + 1))                                                        \
            for ((at)[2] = koshi_held_from(canvas, 2, (low)[2]); (at)[2] < (high)[2];                                  \
                 (at)[2] = koshi_held_from(canvas, 2, (at)[2] + 1))

/* `problem` has a canvas, and may have no more than its media and its scenery besides. The order's arena lasts as long
 * as the answer. A chore that is to be done on other ranks needs a row in solver/team/painter.c. */
typedef koshi_status koshi_chore(const koshi_problem *problem, koshi_archive *order, koshi_archive *answer);

/* For chores: whether all four edges of the face at `at` are metal. */
bool koshi_face_is_metal(const koshi_problem *problem, int normal, const int at[3]);

/* What stands in for the canvas of a problem that is spread over a team. */
typedef struct koshi_crew koshi_crew;
struct koshi_crew {
    koshi_division division;
    uint32_t checksum; /* as koshi_ids_checksum gives it */
    koshi_status (*ask)(koshi_crew *crew, koshi_chore *chore, const koshi_archive *order, koshi_archive *answers);
    int (*id_at)(koshi_crew *crew, int component, const int at[3]);
};

/* One from each canvas, ready to be read. */
typedef struct {
    koshi_archive *items;
    int count;
} koshi_replies;

/* Has every canvas do a chore. The answers are in the order's arena. */
koshi_status koshi_ask(const koshi_problem *problem, koshi_chore *chore, const koshi_archive *order,
                       koshi_replies *out);

/* All that chores need of an outlined problem but its media. One that is read starts with nothing but its arena. In
 * scenery.c. */
koshi_status koshi_archive_scenery(koshi_archive *archive, koshi_problem *problem);

#endif
