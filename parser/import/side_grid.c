#include "parser/import/side_grid.h"

#include "common/numbers.h"

#include <math.h>

/* Fewer sides share one square. */
enum { FEWEST_SIDES = 9, SQUARES_PER_SIDE = 8, MOST_SQUARES = 1 << 22 };

/* A side from p to q adds f = 1 or -1 if it crosses the ray. With R = 1 for a corner that is higher than the point and
 * beyond the square's middle, the sum of f + R(p) - R(q) over a ring is that of f; and a side that stays out of a
 * square has one value of it all over the square. */
koshi_winding koshi_winding_at(const koshi_side_grid *grid, const koshi_grid_square *square, const double point[2]) {
    const double v = point[0], w = point[1];
    koshi_winding sum = square->others;
    for (int n = square->first; n < square[1].first; n++) {
        const koshi_side *side = &grid->sides[grid->numbers[n]];
        const double *p = side->from, *q = side->to;
        int turns = ((p[0] > square->middle) & (p[1] > w)) - ((q[0] > square->middle) & (q[1] > w));
        if ((p[1] > w) != (q[1] > w) && v < p[0] + (w - p[1]) / (q[1] - p[1]) * (q[0] - p[0]))
            turns += q[1] > p[1] ? 1 : -1;
        sum.outline += side->hole ? 0 : turns;
        sum.holes += side->hole * turns;
    }
    return sum;
}

/* The pitch keeps both the squares and their lists in proportion to the sides. */
static void choose_squares(koshi_side_grid *grid, int count) {
    double low[2] = {INFINITY, INFINITY}, high[2] = {-INFINITY, -INFINITY}, length = 0;
    for (const koshi_side *side = grid->sides; side < grid->sides + count; side++)
        for (int a = 0; a < 2; a++) {
            low[a] = fmin(low[a], side->from[a]);
            high[a] = fmax(high[a], side->from[a]);
            length += fabs(side->to[a] - side->from[a]);
        }
    const double squares = fmin(MOST_SQUARES, (double)SQUARES_PER_SIDE * count);
    const double size[2] = {high[0] - low[0], high[1] - low[1]};
    grid->pitch = count < FEWEST_SIDES ? 2 * fmax(size[0], size[1])
                                       : fmax(sqrt(size[0]) * sqrt(size[1] / squares), length / squares);
    grid->per_pitch = 1 / grid->pitch;
    grid->margin = grid->pitch / 16;
    for (int a = 0; a < 2 && count && isfinite(grid->pitch + grid->per_pitch); a++) {
        grid->low[a] = low[a] - 2 * grid->margin;
        grid->counts[a] = (int)((size[a] + 4 * grid->margin) * grid->per_pitch) + 1;
    }
}

static int place_of(const koshi_side_grid *grid, int axis, double position) {
    return (int)fmax(0, fmin(grid->counts[axis] - 1, (position - grid->low[axis]) * grid->per_pitch));
}

/* Counts a side in its squares or, once there is room, enters it before those that they have. */
static void enter_side(const koshi_side_grid *grid, int number) {
    const double *p = grid->sides[number].from, *q = grid->sides[number].to, reach = 1.5 * grid->margin;
    const int last_row = place_of(grid, 1, fmax(p[1], q[1]) + reach);
    for (int row = place_of(grid, 1, fmin(p[1], q[1]) - reach); row <= last_row; row++) {
        double ends[2] = {p[0], q[0]};
        for (int end = 0; end < 2 && p[1] != q[1]; end++) {
            const double level = grid->low[1] + (row + end) * grid->pitch + (2 * end - 1) * reach;
            ends[end] = p[0] + fmax(0, fmin(1, (level - p[1]) / (q[1] - p[1]))) * (q[0] - p[0]);
        }
        const int last = place_of(grid, 0, fmax(ends[0], ends[1]) + reach);
        for (int column = place_of(grid, 0, fmin(ends[0], ends[1]) - reach); column <= last; column++) {
            koshi_grid_square *square = &grid->squares[row * grid->counts[0] + column];
            if (grid->numbers)
                grid->numbers[--square->first] = number;
            else
                square->first++;
        }
    }
}

/* Nothing winds round the far end of a row, and two squares agree on their border. */
static void wind_row(const koshi_side_grid *grid, int row) {
    double border[2] = {grid->low[0] + grid->counts[0] * grid->pitch, grid->low[1] + (row + 0.5) * grid->pitch};
    koshi_winding known = {0, 0};
    for (int column = grid->counts[0] - 1; column >= 0; column--) {
        koshi_grid_square *square = &grid->squares[row * grid->counts[0] + column];
        square->middle = border[0] - grid->pitch / 2;
        const koshi_winding own = koshi_winding_at(grid, square, border);
        square->others = (koshi_winding){known.outline - own.outline, known.holes - own.holes};
        border[0] = grid->low[0] + column * grid->pitch;
        known = koshi_winding_at(grid, square, border);
    }
}

koshi_status koshi_make_side_grid(koshi_arena *arena, const koshi_side *sides, int count, koshi_side_grid *out) {
    *out = (koshi_side_grid){sides};
    choose_squares(out, count);
    const int squares = out->counts[0] * out->counts[1];
    if (squares == 0)
        return KOSHI_OK;
    KOSHI_NEW(arena, out->squares, squares + 1);
    for (int n = 0; n < count; n++)
        enter_side(out, n);
    for (int n = 0; n < squares; n++)
        out->squares[n + 1].first += out->squares[n].first;
    KOSHI_NEW(arena, out->numbers, out->squares[squares].first);
    for (int n = count - 1; n >= 0; n--)
        enter_side(out, n);
    for (int row = 0; row < out->counts[1]; row++)
        wind_row(out, row);
    return KOSHI_OK;
}
