#include "postproc/fdtd/facets.h"

#include "common/numbers.h"
#include "kernels/fdtd/grid.h"
#include "parser/fdtd/model.h"

#include <stdlib.h>
#include <string.h>

static bool row_is(const uint8_t *row, int length, int material) {
    while (length > 0 && row[length - 1] == material)
        length--;
    return length == 0;
}

static void label_facet(const koshi_facet *area, int normal, const koshi_facet *facet, int material, uint8_t *labels) {
    const int v = koshi_other_axis(normal, 0), w = koshi_other_axis(normal, 1);
    for (int row = facet->low[v]; row < facet->high[v]; row++)
        memset(labels + (size_t)(row - area->low[v]) * (size_t)(area->high[w] - area->low[w]) +
                   (facet->low[w] - area->low[w]),
               material, (size_t)(facet->high[w] - facet->low[w]));
}

koshi_status koshi_cover_area(const koshi_facet *area, int normal, uint8_t *labels, koshi_facets *out) {
    const int v = koshi_other_axis(normal, 0), w = koshi_other_axis(normal, 1);
    const int rows = area->high[v] - area->low[v], columns = area->high[w] - area->low[w];
    for (int row = 0; row < rows; row++)
        for (int column = 0; column < columns; column++) {
            const uint8_t *first = labels + (size_t)row * columns + column;
            koshi_facet facet = {*first};
            int length = 1, width = 1;
            if (facet.material == KOSHI_VACUUM)
                continue;
            while (column + length < columns && first[length] == facet.material)
                length++;
            while (row + width < rows && row_is(first + (size_t)width * columns, length, facet.material))
                width++;
            facet.low[normal] = facet.high[normal] = area->low[normal];
            facet.high[v] = (facet.low[v] = area->low[v] + row) + width;
            facet.high[w] = (facet.low[w] = area->low[w] + column) + length;
            label_facet(area, normal, &facet, KOSHI_VACUUM, labels);
            KOSHI_APPEND(out->arena, out->items, out->count, facet);
        }
    return KOSHI_OK;
}

/* A rectangle's normal, or the axis that a wire runs along. */
static int axis_of(const koshi_facet *facet) {
    const bool is_wire = koshi_flat_axes(facet) == 2;
    return (facet->low[0] == facet->high[0]) != is_wire ? 0 : (facet->low[1] == facet->high[1]) != is_wire ? 1 : 2;
}

/* Axis by axis: the planes normal to it, and then its wires. */
static int group_of(const koshi_facet *facet) {
    const int axis = axis_of(facet), wires = KOSHI_MAX_AXIS_CELLS + 1;
    return axis * (wires + 1) + (koshi_flat_axes(facet) == 2 ? wires : facet->low[axis]);
}

/* By their first corners, of which `last_axis` counts least. */
static int compare_corners(const koshi_facet *a, const koshi_facet *b, int last_axis) {
    for (int turn = 1; turn <= 3; turn++)
        if (a->low[(last_axis + turn) % 3] != b->low[(last_axis + turn) % 3])
            return a->low[(last_axis + turn) % 3] - b->low[(last_axis + turn) % 3];
    return 0;
}

/* The pieces of one wire then follow one another. */
static int compare_pieces(const void *a, const void *b) {
    const int difference = group_of(a) - group_of(b);
    return difference ? difference : compare_corners(a, b, axis_of(a));
}

static int compare_wires(const void *a, const void *b) {
    return compare_corners(a, b, 2);
}

static koshi_status join_wires(const koshi_facet *pieces, const koshi_facet *end, koshi_facets *out) {
    const int first = out->count;
    for (const koshi_facet *piece = pieces; piece < end; piece++) {
        if (piece > pieces && memcmp(piece[-1].high, piece->low, sizeof piece->low) == 0)
            memcpy(out->items[out->count - 1].high, piece->high, sizeof piece->high);
        else
            KOSHI_APPEND(out->arena, out->items, out->count, *piece);
    }
    qsort(out->items + first, (size_t)(out->count - first), sizeof *out->items, compare_wires);
    return KOSHI_OK;
}

static koshi_status join_rectangles(const koshi_facet *pieces, const koshi_facet *end, koshi_arena *scratch,
                                    koshi_facets *out) {
    koshi_facet area = *pieces;
    size_t faces = 1;
    for (int a = 0; a < 3; a++) {
        for (const koshi_facet *piece = pieces; piece < end; piece++) {
            area.low[a] = koshi_min(area.low[a], piece->low[a]);
            area.high[a] = koshi_max(area.high[a], piece->high[a]);
        }
        faces *= (size_t)koshi_max(1, area.high[a] - area.low[a]);
    }
    uint8_t *labels;
    KOSHI_NEW(scratch, labels, faces);
    for (const koshi_facet *piece = pieces; piece < end; piece++)
        label_facet(&area, axis_of(pieces), piece, piece->material, labels);
    KOSHI_TRY(koshi_cover_area(&area, axis_of(pieces), labels, out));
    koshi_free(scratch, labels);
    return KOSHI_OK;
}

koshi_status koshi_join_facets(koshi_facets *pieces, koshi_facets *out) {
    if (pieces->count == 0)
        return KOSHI_OK;
    qsort(pieces->items, (size_t)pieces->count, sizeof *pieces->items, compare_pieces);
    const koshi_facet *end = pieces->items + pieces->count;
    for (const koshi_facet *group = pieces->items, *next = group; group < end; group = next) {
        while (next < end && group_of(next) == group_of(group))
            next++;
        KOSHI_TRY(koshi_flat_axes(group) == 2 ? join_wires(group, next, out)
                                              : join_rectangles(group, next, pieces->arena, out));
    }
    return KOSHI_OK;
}
