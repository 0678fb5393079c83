#include "mesher/geometry/polygon.h"

#include <math.h>

static double turn_at(const double p[2], const double q[2], const double r[2]) {
    return (q[0] - p[0]) * (r[1] - q[1]) - (q[1] - p[1]) * (r[0] - q[0]);
}

/* Adds the sides of the corners from `first` up to but not including `end`. */
static void add_ring(const koshi_shape *prism, int first, int end, koshi_polygon *polygon) {
    double(*corners)[2] = prism->corners, twice_area = 0;
    bool left = false, right = false;
    for (int c = first, before = end - 1; c < end; before = c++) {
        const double turn = turn_at(corners[before], corners[c], corners[c + 1 < end ? c + 1 : first]);
        twice_area += turn_at(corners[first], corners[before], corners[c]);
        left = left || turn >= 0; /* a corner given twice hides which way the outline turns */
        right = right || turn <= 0;
    }
    polygon->area += fabs(twice_area) / (first ? -2 : 2);
    polygon->is_concave = first || (left && right);
    for (int c = first, before = end - 1; c < end; before = c++) {
        const double *p = corners[before], *q = corners[c], length = hypot(q[0] - p[0], q[1] - p[1]);
        if (length > 0)
            polygon->sides[polygon->count++] = (koshi_side){{p[0], p[1]},
                                                            {q[0], q[1]},
                                                            !first           ? 0
                                                            : twice_area > 0 ? 1
                                                                             : -1};
        if (length > polygon->longest) {
            polygon->longest = length;
            polygon->heading[0] = (q[0] - p[0]) / length;
            polygon->heading[1] = (q[1] - p[1]) / length;
        }
    }
}

koshi_status koshi_make_polygon(koshi_arena *arena, const koshi_shape *prism, const koshi_polygon **out) {
    koshi_polygon *polygon;
    koshi_bounds *boxes;
    KOSHI_NEW(arena, polygon, 1);
    KOSHI_NEW(arena, polygon->sides, prism->corner_count);
    KOSHI_NEW(arena, boxes, prism->corner_count);
    polygon->heading[0] = 1;
    for (int ring = 0; ring <= prism->hole_count; ring++)
        add_ring(prism, ring ? prism->hole_starts[ring - 1] : 0,
                 ring < prism->hole_count ? prism->hole_starts[ring] : prism->corner_count, polygon);
    double low = INFINITY, high = -INFINITY;
    for (int s = 0; s < polygon->count; s++) {
        const double *p = polygon->sides[s].from, *q = polygon->sides[s].to;
        const double place = p[0] * polygon->heading[0] + p[1] * polygon->heading[1];
        low = koshi_smaller(low, place), high = koshi_larger(high, place);
        boxes[s] = koshi_bounds_of_segment(&(koshi_segment){{0, p[0], p[1]}, {0, q[0] - p[0], q[1] - p[1]}}, 0);
        koshi_widen_bounds(&boxes[s], (double[]){0, q[0], q[1]}, (double[]){0, q[0], q[1]}); /* despite rounding */
    }
    polygon->length = koshi_larger(0, high - low);
    *out = polygon;
    KOSHI_TRY(koshi_grow_tree(arena, boxes, polygon->count, &polygon->tree));
    koshi_free(arena, boxes);
    return koshi_make_side_grid(arena, polygon->sides, polygon->count, &polygon->grid);
}

static bool is_inside(koshi_winding winding) {
    return winding.outline % 2 != 0 && winding.holes == 0;
}

bool koshi_polygon_encloses(const koshi_polygon *polygon, const double point[2]) {
    const koshi_grid_square *square = koshi_grid_square_at(&polygon->grid, point);
    return square && is_inside(koshi_winding_at(&polygon->grid, square, point));
}

static double square_of_distance(const koshi_side *side, const double point[2]) {
    const double dv = side->to[0] - side->from[0], dw = side->to[1] - side->from[1], v = point[0] - side->from[0],
                 w = point[1] - side->from[1];
    const double share = koshi_larger(0, koshi_smaller(1, (v * dv + w * dw) / (dv * dv + dw * dw)));
    return (v - share * dv) * (v - share * dv) + (w - share * dw) * (w - share * dw);
}

const koshi_side *koshi_nearest_side(const koshi_polygon *polygon, const double point[2], double reach) {
    const double centre[3] = {0, point[0], point[1]};
    const koshi_side *nearest = NULL;
    double least = reach * reach;
    KOSHI_FOR_NEAR (s, &polygon->tree, koshi_bounds_of(centre, centre, reach)) {
        const koshi_side *side = &polygon->sides[s];
        const double square = square_of_distance(side, point);
        if (square < least || (square == least && (!nearest || side < nearest)))
            least = square, nearest = side;
    }
    return nearest;
}

/* Whether a point is farther than `reach` from a side's box, which is far cheaper to tell than its distance. */
static bool is_clear_of(const koshi_side *side, const double point[2], double reach) {
    int apart = 0;
    for (int a = 0; a < 2; a++) {
        apart |= koshi_smaller(side->from[a], side->to[a]) - reach > point[a];
        apart |= koshi_larger(side->from[a], side->to[a]) + reach < point[a];
    }
    return apart;
}

bool koshi_polygon_contains(const koshi_polygon *polygon, const double point[2], double slack) {
    const koshi_side_grid *grid = &polygon->grid;
    const double reach = fabs(slack);
    if (!(reach <= grid->margin))
        return koshi_nearest_side(polygon, point, reach) ? slack > 0 : koshi_polygon_encloses(polygon, point);
    const koshi_grid_square *square = koshi_grid_square_at(grid, point);
    if (!square)
        return false;
    for (int n = square->first; n < square[1].first && reach > 0; n++) {
        const koshi_side *side = &polygon->sides[grid->numbers[n]];
        if (!is_clear_of(side, point, 2 * reach) && square_of_distance(side, point) <= reach * reach)
            return slack > 0;
    }
    return is_inside(koshi_winding_at(grid, square, point));
}

void koshi_cross_polygon(const koshi_polygon *polygon, const koshi_segment *line, double slack,
                         koshi_crossing_visitor *visit, void *context) {
    const double *from = line->from + 1, *run = line->run + 1;
    const double touching = slack * sqrt(run[0] * run[0] + run[1] * run[1]);
    if (run[0] == 0 && run[1] == 0)
        return;
    KOSHI_FOR_NEAR (s, &polygon->tree,
                    koshi_bounds_of_segment(&(koshi_segment){{0, from[0], from[1]}, {0, run[0], run[1]}}, slack)) {
        const double *p = polygon->sides[s].from, *q = polygon->sides[s].to;
        /* How far to the left of the line the side's ends lie, times its length. */
        const double first = run[0] * (p[1] - from[1]) - run[1] * (p[0] - from[0]),
                     second = run[0] * (q[1] - from[1]) - run[1] * (q[0] - from[0]);
        if (first == second || koshi_smaller(first, second) > touching || koshi_larger(first, second) < -touching ||
            (fabs(first) <= touching && fabs(second) <= touching))
            continue;
        const double along = koshi_larger(0, koshi_smaller(1, first / (first - second)));
        const double v = p[0] + along * (q[0] - p[0]) - from[0], w = p[1] + along * (q[1] - p[1]) - from[1];
        visit(context, (v * run[0] + w * run[1]) / (run[0] * run[0] + run[1] * run[1]),
              (double[]){0, q[1] - p[1], p[0] - q[0]});
    }
}
