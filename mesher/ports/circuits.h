/* The update of each edge that carries a port, load or probe, and the signals that are taken from those edges. A branch
 * of several edges shares its element out by length. */
#ifndef KOSHI_MESHER_PORTS_CIRCUITS_H
#define KOSHI_MESHER_PORTS_CIRCUITS_H

#include "mesher/cells/reader.h"
#include "mesher/layout/gauge.h"
#include "mesher/ports/watch_points.h"

/* Adds `weight` times an edge's E (part 0) or curl (part 1) to a signal. */
typedef struct {
    int edge, part, signal;
    double weight;
} koshi_tap;

enum { KOSHI_MOST_GAUGES = 64 };

typedef struct {
    koshi_edge *edges; /* in the plan's order */
    koshi_tap *taps;
    int **sheet_edges; /* [sheet][its edge]: among the edges */
    int edge_count, tap_count;
    int watched[KOSHI_WATCH_POINTS + KOSHI_MOST_GAUGES], watched_count; /* among the edges */
    KOSHI_LIST(koshi_gauge) gauges;                                     /* the last of those */
} koshi_circuits;

/* `seamless` is the plan's. */
koshi_status koshi_make_circuits(koshi_cell_reader *cells, const koshi_branches *branches, bool seamless,
                                 koshi_circuits *out);

#endif
