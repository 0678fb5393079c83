/* A rank's canvas of the FDTD model that its team painted last, and what it does with each order about it. */
#ifndef KOSHI_SOLVER_TEAM_PAINTER_H
#define KOSHI_SOLVER_TEAM_PAINTER_H

#include "parser/fdtd/canvas.h"
#include "solver/team/orders.h"

/* Start from {.arena.diag = ...}. */
typedef struct {
    koshi_arena arena;      /* unused on the leader, whose canvas lasts as long as the problem */
    koshi_problem *problem; /* its scenery, its media and the canvas; NULL before the first */
    uint64_t crew;          /* which one it works for, by its address on the leader */
} koshi_painter;

/* KOSHI_ORDER_OPEN_CANVAS has this, and then the scenery. */
typedef struct {
    uint64_t crew;
    koshi_division division;
    int threads;
    double bytes; /* that each rank will need on its host */
} koshi_canvas_order;

/* KOSHI_ORDER_DO_CHORE has this, and then the chore's own order. */
typedef struct {
    uint64_t crew;
    int chore;
    koshi_media media;
} koshi_chore_order;

/* KOSHI_ORDER_SHOW_BRICK has this. The answer is nothing but the ids, by x, y and z; only those that the canvas answers
 * for have a meaning. */
enum { KOSHI_BRICK = 16 };
typedef struct {
    uint64_t crew;
    int component, low[3];
} koshi_brick_order;

int koshi_chore_number(koshi_chore *chore);

/* The last chore of painting. Answers with its part of the ids' checksum, and crops the canvas for a back end. */
koshi_chore koshi_finish_canvas;

/* Carries out KOSHI_ORDER_DO_CHORE, whose number has been read. The answer is in the order's arena. */
koshi_archive koshi_do_chore(const koshi_painter *painter, koshi_archive *order);

/* The side of the ranks other than the leader, for all three orders. */
void koshi_serve_as_painter(koshi_team *team, koshi_painter *painter, koshi_order number, koshi_archive *order);

/* Fails if the team has painted another problem since that crew's. */
koshi_status koshi_require_crew(const koshi_painter *painter, uint64_t crew, koshi_diagnostics *diag);

/* Refuses if this rank's host lacks so many bytes for each of its ranks. */
koshi_status koshi_require_room_on_host(const koshi_team *team, double bytes, koshi_diagnostics *diag,
                                        koshi_position where);

void koshi_release_painter(koshi_painter *painter);

#endif
