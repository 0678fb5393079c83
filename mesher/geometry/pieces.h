/* A cell cut into small pieces, and which of them a solid holds. Going by rows makes this many times faster than asking
 * koshi_solid_contains about each piece. */
#ifndef KOSHI_MESHER_GEOMETRY_PIECES_H
#define KOSHI_MESHER_GEOMETRY_PIECES_H

#include "mesher/geometry/solid.h"

enum { KOSHI_MOST_PIECES = 23 };

/* Index 0 counts layers, 1 the rows of a layer, and 2 the pieces of a row. */
typedef struct {
    int axis[3], count[3];
    double centre[3][KOSHI_MOST_PIECES];
} koshi_pieces;

/* A bit for each piece of each row of each layer. */
typedef uint32_t koshi_piece_set[KOSHI_MOST_PIECES * KOSHI_MOST_PIECES];

/* The pieces of `wanted` whose centres lie in the solid, which is not flat. */
void koshi_find_pieces(const koshi_solid *solid, const koshi_pieces *pieces, const koshi_piece_set wanted,
                       koshi_piece_set out);

#endif
