/* A watch point on an edge of a lumped port. Each such edge has its own part of the resistor, and where that is high
 * the parts carry different currents. They then make more heat than the port's voltage and current show. */
#ifndef KOSHI_MESHER_LAYOUT_GAUGE_H
#define KOSHI_MESHER_LAYOUT_GAUGE_H

typedef struct {
    int port;
    float resistance; /* of the whole port */
    float weight;     /* m^2: the edge's heat is weight E^2 / resistance */
} koshi_gauge;

#endif
