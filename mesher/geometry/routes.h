/* Which straight pieces of wire touch, and how far apart two places are along the wires. The next piece of a coil and
 * its next turn may be equally near in space; only this tells them apart. */
#ifndef KOSHI_MESHER_GEOMETRY_ROUTES_H
#define KOSHI_MESHER_GEOMETRY_ROUTES_H

#include "common/arena.h"

#include <stdbool.h>

typedef struct {
    double from[3], to[3];
    double reach; /* two pieces touch if their axes come within the sum of these */
    /* The rest is worked out. Links and searches count from 1. */
    int first_link, search;
    int touches;                /* 1 + the last leg asked about that it touches */
    double entry[3], travelled; /* where that search came onto it, and after what distance */
} koshi_leg;

typedef struct {
    int leg, next;
    double at[3];
} koshi_link;

typedef struct {
    koshi_leg *legs;
    int count;
    koshi_link *links;
    int link_count, search, *queue;
    int asked; /* 1 + the leg last asked about, whose neighbours are all marked */
} koshi_routes;

/* Start from {legs, count}. */
koshi_status koshi_link_legs(koshi_arena *arena, koshi_routes *routes);

/* Walks the links only when `first` changes. */
bool koshi_legs_touch(koshi_routes *routes, int first, int second);

/* Gives the distance from a point to a leg's axis, and the nearest place on that. */
double koshi_nearest_on_leg(const koshi_leg *leg, const double point[3], double nearest[3]);

/* Follows the wires for up to `limit` from the place on a leg that is nearest to a point. */
void koshi_follow_wires(koshi_routes *routes, int leg, const double point[3], double limit);

/* How far the last search went to the place on a leg that is nearest to a point; infinite if it did not get there. */
double koshi_route_length(const koshi_routes *routes, int leg, const double point[3]);

#endif
