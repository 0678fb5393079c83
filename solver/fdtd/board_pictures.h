/* A picture of each copper layer of a board, as it was read and as it was meshed. */
#ifndef KOSHI_SOLVER_FDTD_BOARD_PICTURES_H
#define KOSHI_SOLVER_FDTD_BOARD_PICTURES_H

#include "mesher/plan/problem.h"
#include "postproc/report/report.h"

koshi_status koshi_draw_board(const koshi_problem *problem, koshi_report *report);

#endif
