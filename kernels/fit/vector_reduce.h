/* The vectorised reducer, for the width of number that KOSHI_LANE_BITS gives. It runs each step over a block of points,
 * then folds the block's Jacobian into the triangle with Householder reflections, which do not square its condition. */
#include "common/search/triangle.h"
#include "kernels/fit/reduce.h"
#include "kernels/fit/vector_math.h"

#include <string.h>

enum { BLOCK_VECTORS = KOSHI_FIT_BLOCK_BYTES / KOSHI_VECTOR_BYTES, BLOCK_POINTS = BLOCK_VECTORS * LANES };

/* Every slot has one of these. */
typedef struct {
    const vector *points; /* NULL if the slot is uniform */
    real uniform;
} slot;

#ifdef __SANITIZE_ADDRESS__ /* instrumenting every unrolled case would take a minute */
#define INLINE static __attribute__((noinline))
#else
#define INLINE static inline __attribute__((always_inline))
#endif

INLINE vector operand(const slot *from, bool varies, int v) {
    return varies ? from->points[v] : spread(from->uniform);
}

/* Arithmetic steps that follow one another run on a tile of vectors at a time, and hand their results on in registers.
 */
enum { TILE = KOSHI_VECTOR_BYTES == 64 ? 16 : 8 };

static inline bool is_arithmetic(const koshi_fit_step *step) {
    return step->operation <= KOSHI_OP_DIVIDE || step->operation == KOSHI_OP_NEGATE ||
           step->operation >= KOSHI_FIT_COPY;
}

/* `tile` holds the first operand, or if `reversed` the last, and y and z are the others. All else but `at` is constant,
 * so that each case gets its own straight code. */
INLINE void combine(int operation, bool reversed, bool y_varies, bool z_varies, vector *tile, int size, slot y, slot z,
                    int at) {
#pragma GCC unroll 16
    for (int v = 0; v < size; v++) {
        const vector a = tile[v], b = operand(&y, y_varies, at + v);
        if (operation == KOSHI_FIT_MULTIPLY_ADD)
            tile[v] = reversed ? b * operand(&z, z_varies, at + v) + a : a * b + operand(&z, z_varies, at + v);
        else if (operation == KOSHI_FIT_CHAIN)
            tile[v] = choose(is_nan(a * b), spread(0), a * b);
        else if (operation == KOSHI_OP_SUBTRACT || operation == KOSHI_OP_DIVIDE)
            tile[v] = operation == KOSHI_OP_SUBTRACT ? (reversed ? b - a : a - b) : reversed ? b / a : a / b;
        else if (operation == KOSHI_OP_ADD || operation == KOSHI_OP_MULTIPLY)
            tile[v] = operation == KOSHI_OP_ADD ? a + b : a * b;
        else
            tile[v] = operation == KOSHI_OP_NEGATE ? -a : b;
    }
}

#define COMBINE(operation, reversed, z_varies)                                                                         \
    (y.points ? combine(operation, reversed, true, z_varies, tile, size, y, z, at)                                     \
              : combine(operation, reversed, false, z_varies, tile, size, y, z, at))

/* `held` is the operand that `tile` holds. */
INLINE void run_arithmetic(const koshi_fit_step *step, int held, const slot *slots, vector *tile, int size, int at) {
    const slot y = slots[step->from[held == 0]], z = slots[step->from[held == 2 ? 1 : 2]];
    switch (step->operation) {
    case KOSHI_OP_ADD:
        COMBINE(KOSHI_OP_ADD, false, false);
        break;
    case KOSHI_OP_MULTIPLY:
        COMBINE(KOSHI_OP_MULTIPLY, false, false);
        break;
    case KOSHI_FIT_CHAIN:
        COMBINE(KOSHI_FIT_CHAIN, false, false);
        break;
    case KOSHI_OP_SUBTRACT:
        held ? COMBINE(KOSHI_OP_SUBTRACT, true, false) : COMBINE(KOSHI_OP_SUBTRACT, false, false);
        break;
    case KOSHI_OP_DIVIDE:
        held ? COMBINE(KOSHI_OP_DIVIDE, true, false) : COMBINE(KOSHI_OP_DIVIDE, false, false);
        break;
    case KOSHI_FIT_MULTIPLY_ADD:
        if (z.points)
            held == 2 ? COMBINE(KOSHI_FIT_MULTIPLY_ADD, true, true) : COMBINE(KOSHI_FIT_MULTIPLY_ADD, false, true);
        else
            held == 2 ? COMBINE(KOSHI_FIT_MULTIPLY_ADD, true, false) : COMBINE(KOSHI_FIT_MULTIPLY_ADD, false, false);
        break;
    case KOSHI_OP_NEGATE:
        combine(KOSHI_OP_NEGATE, false, false, false, tile, size, y, z, at);
        break;
    default: /* a copy */
        break;
    }
}

/* With `squares`, the last step's results are squared and added there, not stored. */
INLINE void run_tile(const koshi_fit_step *step, const koshi_fit_step *end, const slot *slots, int size, int at,
                     vector *squares) {
    for (vector tile[TILE]; step < end; step++) {
        const slot y = slots[step->from[0]], z = y;
        COMBINE(KOSHI_FIT_COPY, false, false);
        for (int held = 0;; held = step++->handed_to - 1) {
            run_arithmetic(step, held, slots, tile, size, at);
            if (!step->handed_to || step + 1 == end)
                break;
        }
        if (squares && step + 1 == end) {
            vector sums[4] = {*squares};
#pragma GCC unroll 16
            for (int v = 0; v < size; v++)
                sums[v % 4] += tile[v] * tile[v];
            *squares = (sums[0] + sums[1]) + (sums[2] + sums[3]);
            return;
        }
        vector *to = (vector *)slots[step->to].points + at;
#pragma GCC unroll 16
        for (int v = 0; v < size; v++)
            to[v] = tile[v];
    }
}

static void run_tiles(const koshi_fit_step *first, const koshi_fit_step *end, const slot *slots, int vectors,
                      vector *squares) {
    int at = 0;
    for (; at + TILE <= vectors; at += TILE)
        run_tile(first, end, slots, TILE, at, squares);
    for (; at + 4 <= vectors; at += 4)
        run_tile(first, end, slots, 4, at, squares);
    for (; at < vectors; at++)
        run_tile(first, end, slots, 1, at, squares);
}

INLINE vector function(int operation, vector a, vector b, bits *awkward) {
    switch (operation) {
    case KOSHI_OP_ABS:
        return magnitude(a);
    case KOSHI_OP_SIGN:
        return CHOOSE(a > 0, spread(1), CHOOSE(a < 0, spread(-1), a));
    case KOSHI_OP_MIN:
        return choose((bits)(a < b) | is_nan(a), a, b);
    case KOSHI_OP_MAX:
        return choose((bits)(a > b) | is_nan(a), a, b);
    case KOSHI_OP_LESS:
        return CHOOSE(a < b, spread(1), spread(0));
    case KOSHI_OP_AT_MOST:
        return CHOOSE(a <= b, spread(1), spread(0));
    case KOSHI_OP_GREATER:
        return CHOOSE(a > b, spread(1), spread(0));
    case KOSHI_OP_AT_LEAST:
        return CHOOSE(a >= b, spread(1), spread(0));
    case KOSHI_OP_EQUAL:
        return CHOOSE(a == b, spread(1), spread(0));
    case KOSHI_OP_UNEQUAL:
        return CHOOSE(a != b, spread(1), spread(0));
    case KOSHI_OP_WHEN:
        return CHOOSE(a != 0, b, spread(0));
    case KOSHI_OP_UNLESS:
        return CHOOSE(a == 0, b, spread(0));
    case KOSHI_OP_SQRT:
        for (int lane = 0; lane < LANES; lane++)
            a[lane] = BY_WIDTH(sqrt, sqrtf)(a[lane]);
        return a;
    case KOSHI_OP_EXP:
        return vector_exp(a, awkward);
    case KOSHI_OP_LOG:
        return vector_log(a, awkward);
    case KOSHI_OP_LOG10:
        return vector_log(a, awkward) * (real)M_LOG10E;
    case KOSHI_OP_POWER:
        return vector_exp(b * vector_log(a, awkward), awkward);
    default:
        return vector_sine(a, operation == KOSHI_OP_COS, awkward);
    }
}

static void by_library(int operation, vector *to, slot x, slot y, int vectors) {
    for (int v = 0; v < vectors; v++) {
        const vector a = operand(&x, x.points, v), b = operand(&y, y.points, v);
        for (int lane = 0; lane < LANES; lane++)
            to[v][lane] = (real)koshi_apply((koshi_operation)operation, a[lane], b[lane]);
    }
}

INLINE void apply_function(int operation, vector *to, slot x, slot y, int vectors) {
    vector results[BLOCK_VECTORS]; /* `to` may be an operand, which an awkward lane needs again */
    bits awkward = {0};
    for (int v = 0; v < vectors; v++)
        results[v] = function(operation, operand(&x, x.points, v), operand(&y, y.points, v), &awkward);
    lane_bits any = 0;
    for (int lane = 0; lane < LANES; lane++)
        any |= awkward[lane];
    if (any)
        by_library(operation, to, x, y, vectors);
    else
        for (int v = 0; v < vectors; v++)
            to[v] = results[v];
}

#define FUNCTION(operation)                                                                                            \
    case operation:                                                                                                    \
        apply_function(operation, to, x, y, vectors);                                                                  \
        break

/* `exact` keeps a power or logarithm that is a whole number exactly so. */
static void run_function(const koshi_fit_step *step, const slot *slots, int vectors, bool exact) {
    const slot x = slots[step->from[0]], y = slots[step->from[1]];
    vector *to = (vector *)slots[step->to].points;
    const bool inexact = step->operation == KOSHI_OP_POWER || step->operation == KOSHI_OP_LOG10;
    switch (exact && inexact ? KOSHI_OP_CONSTANT : step->operation) {
        FUNCTION(KOSHI_OP_ABS);
        FUNCTION(KOSHI_OP_SIGN);
        FUNCTION(KOSHI_OP_MIN);
        FUNCTION(KOSHI_OP_MAX);
        FUNCTION(KOSHI_OP_LESS);
        FUNCTION(KOSHI_OP_AT_MOST);
        FUNCTION(KOSHI_OP_GREATER);
        FUNCTION(KOSHI_OP_AT_LEAST);
        FUNCTION(KOSHI_OP_EQUAL);
        FUNCTION(KOSHI_OP_UNEQUAL);
        FUNCTION(KOSHI_OP_WHEN);
        FUNCTION(KOSHI_OP_UNLESS);
        FUNCTION(KOSHI_OP_SQRT);
        FUNCTION(KOSHI_OP_EXP);
        FUNCTION(KOSHI_OP_LOG);
        FUNCTION(KOSHI_OP_LOG10);
        FUNCTION(KOSHI_OP_POWER);
        FUNCTION(KOSHI_OP_SIN);
        FUNCTION(KOSHI_OP_COS);
    default:
        by_library(step->operation, to, x, y, vectors);
    }
}

static void run_block(const koshi_fit_program *program, const slot *slots, int vectors, vector *squares) {
    const koshi_fit_step *end = program->steps + program->step_count;
    for (const koshi_fit_step *step = program->steps + program->uniform_steps; step < end;) {
        const koshi_fit_step *first = step;
        while (step < end && is_arithmetic(step))
            step++;
        if (step > first)
            run_tiles(first, step, slots, vectors, step == end ? squares : NULL);
        else
            run_function(step++, slots, vectors, program->has_jumps);
    }
}

static inline double product(const vector *a, const vector *b, int vectors) {
    vector sums[4] = {{0}};
    int v = 0;
    for (; v + 4 <= vectors; v += 4)
        for (int part = 0; part < 4; part++)
            sums[part] += a[v + part] * b[v + part];
    for (; v < vectors; v++)
        sums[0] += a[v] * b[v];
    return add_lanes((sums[0] + sums[1]) + (sums[2] + sums[3]));
}

static double add_block(const vector *terms, int vectors) {
    vector sum = {0};
    for (int v = 0; v < vectors; v++)
        sum += terms[v];
    return add_lanes(sum);
}

/* `outputs` are the block's n + 1 columns of [J r], and are spoilt. */
static void fold_block(double *triangle, int n, vector *outputs, int vectors, bool has_deviance) {
    const vector *residuals = outputs + n * BLOCK_VECTORS;
    KOSHI_TRIANGLE_SQUARES(triangle, n) +=
        has_deviance ? add_block(residuals + BLOCK_VECTORS, vectors) : product(residuals, residuals, vectors);
    for (int k = 0; k < n; k++) {
        double *row = KOSHI_TRIANGLE_ROW(triangle, n, k);
        const vector *pivot = outputs + k * BLOCK_VECTORS;
        const double squares = product(pivot, pivot, vectors);
        if (squares == 0)
            continue;
        const double length = sqrt(row[k] * row[k] + squares), head = row[k] + length, inverse = 1 / (length * head);
        row[k] = length;
        for (int j = k + 1; j <= n; j++) {
            vector *column = outputs + j * BLOCK_VECTORS;
            const double share = (head * row[j] + product(pivot, column, vectors)) * inverse;
            row[j] = share * head - row[j];
            for (int v = 0; k + 1 < n && v < vectors; v++)
                column[v] -= (real)share * pivot[v];
        }
    }
}

static void fill_uniform_slots(const koshi_fit_stretch *stretch, slot *slots) {
    const koshi_fit_program *program = stretch->program;
    for (int s = 0; s < program->unknowns + program->constant_count; s++)
        slots[s] = (slot){
            NULL, (real)(s < program->unknowns ? stretch->unknowns[s] : program->constants[s - program->unknowns])};
    for (const koshi_fit_step *step = program->steps; step < program->steps + program->uniform_steps; step++)
        slots[step->to] = (slot){NULL, (real)koshi_fit_apply(step->operation, slots[step->from[0]].uniform,
                                                             slots[step->from[1]].uniform, 0)};
}

/* Columns are read where they lie, unless the last vector would run past the end: then a copy repeats the last point.
 */
static void load_columns(const koshi_fit_stretch *stretch, slot *slots, vector *blocks, int64_t begin, int points) {
    const koshi_fit_program *program = stretch->program;
    for (int c = 0; c < program->first_output - program->first_column; c++) {
        const koshi_fit_column *column = &stretch->columns[c];
        const real *values = BY_WIDTH(column->values, column->narrow) + begin + (column->shared ? 0 : stretch->origin);
        if (points % LANES) {
            real *copy = memcpy(blocks + c * BLOCK_VECTORS, values, (size_t)points * sizeof(real));
            for (int p = points; p % LANES; p++)
                copy[p] = copy[p - 1];
            values = copy;
        }
        slots[program->first_column + c].points = (const vector *)values;
    }
}

void KOSHI_SIMD_NAME(KOSHI_FIT_REDUCER)(const koshi_fit_stretch *stretch, double *triangle) {
    const koshi_fit_program *program = stretch->program;
    const int n = program->output_count - 1, varying = program->slot_count - program->first_column;
    vector *blocks = stretch->scratch;
    vector *outputs = blocks + (program->first_output - program->first_column) * BLOCK_VECTORS;
    slot *slots = (slot *)(blocks + varying * BLOCK_VECTORS);
    fill_uniform_slots(stretch, slots);
    for (int s = 0; s < varying; s++)
        slots[program->first_column + s].points = blocks + s * BLOCK_VECTORS;
    koshi_triangle_clear(triangle, n);

    const bool only_squares =
        n == 0 && !stretch->table && !program->has_deviance && is_arithmetic(&program->steps[program->step_count - 1]);
    vector squares = {0};
    for (int64_t begin = stretch->begin; begin < stretch->end; begin += BLOCK_POINTS) {
        const int points = stretch->end - begin < BLOCK_POINTS ? (int)(stretch->end - begin) : BLOCK_POINTS;
        const int vectors = (points + LANES - 1) / LANES;
        load_columns(stretch, slots, blocks, begin, points);
        const bool straight_to_sum = only_squares && points % LANES == 0;
        run_block(program, slots, vectors, straight_to_sum ? &squares : NULL);
        if (straight_to_sum)
            continue;
        for (int o = 0; o <= n + program->has_deviance; o++) {
            real *output = (real *)(outputs + o * BLOCK_VECTORS);
            for (int p = points; p % LANES; p++)
                output[p] = 0;
            for (int p = 0; stretch->table && o <= n && p < points; p++)
                stretch->table[o * (stretch->end - stretch->begin) + begin - stretch->begin + p] = output[p];
        }
        fold_block(triangle, n, outputs, vectors, program->has_deviance);
    }
    KOSHI_TRIANGLE_SQUARES(triangle, n) += add_lanes(squares);
}
