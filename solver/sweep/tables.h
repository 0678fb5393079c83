/* Joins the tables of a sweep's points. */
#ifndef KOSHI_SOLVER_SWEEP_TABLES_H
#define KOSHI_SOLVER_SWEEP_TABLES_H

#include "solver/sweep.h"

/* "points/0001" for point 0. */
koshi_label koshi_point_folder(int point);

/* For each name of a CSV file in the points' folders, writes at the top the rows of all solved points and those of
 * an interrupted one so far, with a column param_NAME for each swept parameter. */
koshi_status koshi_join_tables(koshi_sweep *sweep);

#endif
