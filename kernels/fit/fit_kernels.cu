/* Whole fits on the GPU. Each evaluation sums the upper half of [J r]'[J r] over a curve's points, and the search takes
 * its next step where the sums are, so the host is needed only when a launch has had its time.
 *
 * Built plainly, this file gives kernels that interpret a program. With KOSHI_FIT_SHAPE and KOSHI_FIT_REAL defined it
 * gives the PTX of one kernel that lacks koshi_fit_sums, which ptx.c writes for each formula at run time. */
#include "common/special.h"
#include "kernels/fit/launch.h"
#include "kernels/fit/outcome.h"

#include <float.h>
#include <math.h>

#define KOSHI_SEARCH_FUNCTION static __device__ __forceinline__
template <class koshi_real>
struct Searches {
/* The searches' loops are short, and unrolling them would only add to the time that the driver takes to compile. */
#define for _Pragma("unroll 1") for
#include "kernels/fit/curve_search.h"
#undef for
};

template <class T>
static __device__ __forceinline__ T *at(uint64_t address) {
    return reinterpret_cast<T *>(address);
}

/* The points begin, begin + stride, ... below `end` of the curve that starts at `origin`. */
struct Share {
    int64_t origin, begin, end, stride;
};

#ifdef KOSHI_FIT_SHAPE

extern "C" __device__ void koshi_fit_sums(uint64_t columns, int64_t origin, int64_t begin, int64_t end, int64_t stride,
                                          int64_t with_derivatives, const KOSHI_FIT_REAL *unknowns,
                                          KOSHI_FIT_REAL *sums);

/* The driver does not inline calls, so ptx.c cuts these functions out and pastes in their bodies where it needs them.
 * They take their operands from its registers %a and %b, and leave their value in %a. */
__device__ __forceinline__ void take_operands(float &a, float &b) {
    asm volatile("mov.f32 %0, %%a; mov.f32 %1, %%b;" : "=f"(a), "=f"(b));
}
__device__ __forceinline__ void take_operands(double &a, double &b) {
    asm volatile("mov.f64 %0, %%a; mov.f64 %1, %%b;" : "=d"(a), "=d"(b));
}
__device__ __forceinline__ void give_value(float value) {
    asm volatile("mov.f32 %%a, %0;" : : "f"(value));
}
__device__ __forceinline__ void give_value(double value) {
    asm volatile("mov.f64 %%a, %0;" : : "d"(value));
}

#define EXPORT_OPERATION(operation, name, operands, value)                                                             \
    extern "C" __device__ void koshi_fit_operation_##operation() {                                                     \
        KOSHI_FIT_REAL a, b;                                                                                           \
        take_operands(a, b);                                                                                           \
        give_value(static_cast<KOSHI_FIT_REAL>(value));                                                                \
    }
KOSHI_OPERATIONS(EXPORT_OPERATION)

template <class real, int SLOTS>
static __device__ __forceinline__ void sum_points(const koshi_fit_launch &job, const Share &share,
                                                  bool with_derivatives, const real *unknowns, real *sums) {
    koshi_fit_sums(job.columns, share.origin, share.begin, share.end, share.stride, with_derivatives, unknowns, sums);
}

#else

template <class real>
static __device__ __noinline__ real apply_function(int operation, real a, real b) {
#define CASE(operation, name, operands, value)                                                                         \
    case KOSHI_OP_##operation:                                                                                         \
        return value;
    switch (operation) {
        KOSHI_OPERATIONS(CASE)
    default:
        return a; /* a copy */
    }
}

template <class real>
static __device__ __forceinline__ void run_steps(const koshi_fit_step *step, const koshi_fit_step *end, real *slots) {
#pragma unroll 1
    for (; step < end; step++) {
        const koshi_fit_step now = *step;
        const real a = slots[now.from[0]], b = slots[now.from[1]];
        slots[now.to] = now.operation == KOSHI_FIT_MULTIPLY_ADD ? fma(a, b, slots[now.from[2]])
                        : now.operation == KOSHI_OP_MULTIPLY    ? a * b
                        : now.operation == KOSHI_OP_SUBTRACT    ? a - b
                        : now.operation == KOSHI_FIT_CHAIN      ? (isnan(a * b) ? 0 : a * b)
                                                                : apply_function(now.operation, a, b);
    }
}

template <class real, int SLOTS>
static __device__ __forceinline__ void sum_points(const koshi_fit_launch &job, const Share &share,
                                                  bool with_derivatives, const real *unknowns, real *sums) {
    const koshi_fit_program program = with_derivatives ? job.gradient : job.value;
    real slots[SLOTS];
    const real *outputs = slots + program.first_output;
    for (int s = 0; s < program.unknowns + program.constant_count; s++)
        slots[s] = s < program.unknowns ? unknowns[s] : static_cast<real>(program.constants[s - program.unknowns]);
    run_steps(program.steps, program.steps + program.uniform_steps, slots);
    for (int e = 0; e < KOSHI_TRIANGLE_SIZE(program.output_count - 1); e++)
        sums[e] = 0;
    for (int64_t i = share.begin; i < share.end; i += share.stride) {
        const koshi_fit_gpu_column *column = at<koshi_fit_gpu_column>(job.columns);
        for (int s = program.first_column; s < program.first_output; s++, column++)
            slots[s] = at<real>(column->values)[(share.origin & column->origin_mask) + i];
        run_steps(program.steps + program.uniform_steps, program.steps + program.step_count, slots);
        const int n = program.output_count - 1;
        int e = 0;
        for (int k = 0; k < n; k++)
            for (int j = k; j <= n; j++)
                sums[e++] += outputs[k] * outputs[j];
        sums[e] += program.has_deviance ? outputs[n + 1] : outputs[n] * outputs[n];
    }
}

#endif

/* One curve's search, with what ties it to a launch. */
template <class real>
struct Fit : Searches<real> {
    using S = Searches<real>;
    typename S::koshi_curve_search search;

    __device__ __forceinline__ void bind(const koshi_fit_launch &job, const real *limits, real *space) {
        const bool narrow = sizeof(real) == sizeof(float);
        typename S::koshi_search_rules rules;
        rules.unknowns = job.value.unknowns;
        rules.max_steps = job.max_steps;
        rules.restarts = job.restarts;
        rules.tolerance = static_cast<real>(job.tolerance);
        rules.epsilon = static_cast<real>(narrow ? FLT_EPSILON : DBL_EPSILON);
        rules.resolution = static_cast<real>(narrow ? 1e-3 : 5e-8); /* a few times the root of epsilon */
        rules.lower = limits;
        rules.upper = limits + rules.unknowns;
        S::koshi_curve_search_bind(&search, &rules, job.by_simplex, space);
    }

    __device__ __forceinline__ void start(const koshi_fit_launch &job, int64_t curve) {
        const int n = job.value.unknowns;
        S::koshi_curve_search_start(&search, at<real>(job.values) + curve * n, at<real>(job.limits) + 2 * n);
    }

    __device__ __forceinline__ int sum_count() const {
        return search.wants_derivatives ? KOSHI_TRIANGLE_SIZE(search.marquardt.rules.unknowns) : 1;
    }

    /* Where the sums belong: the last of them is always r'r. */
    __device__ __forceinline__ real *sums() const {
        return search.marquardt.measured + KOSHI_TRIANGLE_SIZE(search.marquardt.rules.unknowns) - sum_count();
    }

    __device__ __forceinline__ bool advance() {
        const auto &rules = search.marquardt.rules;
        if (search.wants_derivatives)
            S::koshi_triangle_from_products(search.marquardt.measured, rules.unknowns, rules.resolution);
        return S::koshi_curve_search_advance(&search);
    }

    __device__ __forceinline__ void finish(const koshi_fit_launch &job, int64_t curve) {
        const int64_t row = curve * job.value.unknowns;
        S::koshi_curve_search_finish(&search, at<koshi_fit_outcome>(job.outcomes) + curve, at<real>(job.values) + row,
                                     at<real>(job.variances) + row, at<real>(job.covariance));
    }
};

static __device__ __forceinline__ koshi_fit_gpu_counters *counters(const koshi_fit_launch &job) {
    return at<koshi_fit_gpu_counters>(job.counters);
}

static __device__ __forceinline__ int64_t take_curve(const koshi_fit_launch &job) {
    return static_cast<int64_t>(atomicAdd(&counters(job)->curves_taken, 1ULL));
}

/* A search between two evaluations. The rest of it is in its space. */
template <class real>
struct State {
    Fit<real> fit;
    int64_t curve;
    bool busy, pauses;
};

template <class real>
static __device__ __forceinline__ State<real> *paused_state(const koshi_fit_launch &job, int64_t search) {
    static_assert(sizeof(State<real>) <= KOSHI_FIT_SEARCH_BYTES, "the host sizes memory by this");
    return at<State<real>>(job.paused + search * job.pause_bytes);
}

/* One flat loop, so that a thread whose curve is done takes another while the rest of its warp goes on. */
template <class real, int SLOTS>
static __device__ __forceinline__ void fit_solo(const koshi_fit_launch &job) {
    const long long started = clock64();
    real space[KOSHI_CURVE_SEARCH_SPACE(KOSHI_FIT_FEW_UNKNOWNS)];
    State<real> *paused = paused_state<real>(job, blockIdx.x * blockDim.x + threadIdx.x);
    real *paused_space = reinterpret_cast<real *>(reinterpret_cast<char *>(paused) + KOSHI_FIT_SEARCH_BYTES);
    Fit<real> fit;
    int64_t curve = 0;
    bool busy = job.resumes && paused->busy;
    if (busy) {
        fit = paused->fit;
        curve = paused->curve;
        Fit<real>::koshi_copy_reals(space, paused_space, KOSHI_CURVE_SEARCH_SPACE(job.value.unknowns));
    }
    fit.bind(job, at<real>(job.limits), space);
    do {
        if (!busy && curve < job.curves) {
            curve = take_curve(job);
            busy = curve < job.curves;
            if (busy)
                fit.start(job, curve);
        }
        if (!__ballot_sync(~0U, busy))
            break;
        if (busy) {
            const int64_t *first = at<int64_t>(job.first) + curve;
            sum_points<real, SLOTS>(job, {first[0], 0, first[1] - first[0], 1}, fit.search.wants_derivatives,
                                    Fit<real>::koshi_curve_search_trial(&fit.search), fit.sums());
            busy = fit.advance();
            if (!busy)
                fit.finish(job, curve);
        }
    } while (!__ballot_sync(~0U, clock64() - started > job.cycles));
    paused->busy = busy;
    if (busy) {
        paused->fit = fit;
        paused->curve = curve;
        Fit<real>::koshi_copy_reals(paused_space, space, KOSHI_CURVE_SEARCH_SPACE(job.value.unknowns));
        atomicAdd(&counters(job)->searches_paused, 1U);
    }
}

template <class real>
static __device__ __forceinline__ real add_across_warp(real value) {
#pragma unroll
    for (int distance = 16; distance > 0; distance /= 2)
        value += __shfl_xor_sync(~0U, value, distance);
    return value;
}

/* `parts` is [count][width]. Each total is added in one fixed order, so every block that adds it gets the same bits. */
template <class real>
static __device__ __forceinline__ void add_rows(const volatile real *parts, int count, int width, real *totals,
                                                int totals_stride) {
    const int lane = threadIdx.x % 32;
#pragma unroll 1
    for (int e = threadIdx.x / 32; e < count; e += blockDim.x / 32) {
        real sum = 0;
#pragma unroll 1
        for (int first = 0; first < width; first += 128) {
            real part[4];
#pragma unroll
            for (int p = 0; p < 4; p++)
                part[p] = first + 32 * p + lane < width ? parts[e * width + first + 32 * p + lane] : 0;
            sum += (part[0] + part[1]) + (part[2] + part[3]);
        }
        sum = add_across_warp(sum);
        if (lane == 0)
            totals[e * totals_stride] = sum;
    }
}

/* Barrier number `round` of this launch, counted from 1. */
__device__ __forceinline__ void wait_for_grid(const koshi_fit_launch &job, unsigned round) {
    unsigned *arrivals = &counters(job)->arrivals;
    __syncthreads();
    if (threadIdx.x == 0) {
        __threadfence();
        atomicAdd(arrivals, 1U);
        while (*static_cast<volatile unsigned *>(arrivals) < round * gridDim.x) {
        }
        __threadfence();
    }
    __syncthreads();
}

/* A block's shared memory: the state, the bounds, the search's space, then each warp's sums. */
template <class real>
struct Team {
    State<real> *state;
    real *limits, *space, *warp_sums;

    __device__ __forceinline__ explicit Team(int n) {
#ifdef KOSHI_EMULATED_CUDA
        unsigned char *memory = emulator::dynamic_shared;
#else
        extern __shared__ __align__(16) unsigned char memory[];
#endif
        state = reinterpret_cast<State<real> *>(memory);
        limits = reinterpret_cast<real *>(memory + KOSHI_FIT_SEARCH_BYTES);
        space = limits + 2 * n;
        warp_sums = space + KOSHI_CURVE_SEARCH_SPACE(n);
    }

    /* Copies all that outlives an evaluation. */
    __device__ __forceinline__ void copy(void *to, const void *from) const {
        const int words =
            static_cast<int>(reinterpret_cast<unsigned *>(warp_sums) - reinterpret_cast<unsigned *>(state));
#pragma unroll 1
        for (int w = threadIdx.x; w < words; w += blockDim.x)
            static_cast<unsigned *>(to)[w] = static_cast<const unsigned *>(from)[w];
    }

    /* Thread 0 works on a copy in registers, whose pointers the compiler knows to lead into shared memory. */
    __device__ __forceinline__ Fit<real> fit(const koshi_fit_launch &job) const {
        Fit<real> copy = state->fit;
        copy.bind(job, limits, space);
        return copy;
    }
};

/* When the grid shares a curve, every block runs the same search on the same sums: one barrier an evaluation. */
template <class real, int UNKNOWNS, int SLOTS>
static __device__ __forceinline__ void evaluate_as_team(const koshi_fit_launch &job, const Team<real> &team,
                                                        unsigned round) {
    const Fit<real> &fit = team.state->fit;
    const int blocks = job.whole_grid ? gridDim.x : 1, block = job.whole_grid ? blockIdx.x : 0;
    const int count = fit.sum_count(), warps = blockDim.x / 32;
    const int64_t *first = at<int64_t>(job.first) + team.state->curve;
    real sums[KOSHI_TRIANGLE_SIZE(UNKNOWNS)];
    sum_points<real, SLOTS>(job, {first[0], block * blockDim.x + threadIdx.x, first[1] - first[0], blocks * blockDim.x},
                            fit.search.wants_derivatives, Fit<real>::koshi_curve_search_trial(&fit.search), sums);
#pragma unroll 2
    for (int e = 0; e < count; e++) {
        const real sum = add_across_warp(sums[e]);
        if (threadIdx.x % 32 == 0)
            team.warp_sums[e * warps + threadIdx.x / 32] = sum;
    }
    __syncthreads();
    if (blocks == 1) {
        add_rows(team.warp_sums, count, warps, fit.sums(), 1);
    } else {
        real *partial = at<real>(job.partial_sums) + round % 2 * KOSHI_TRIANGLE_SIZE(job.value.unknowns) * blocks;
        add_rows(team.warp_sums, count, warps, partial + block, blocks);
        wait_for_grid(job, round);
        add_rows(partial, count, blocks, fit.sums(), 1);
    }
    __syncthreads();
}

template <class real, int UNKNOWNS, int SLOTS>
static __device__ __forceinline__ void fit_as_team(const koshi_fit_launch &job) {
    const long long started = clock64();
    const Team<real> team(job.value.unknowns);
    State<real> &state = *team.state, *paused = paused_state<real>(job, job.whole_grid ? 0 : blockIdx.x);
    const bool writes = !job.whole_grid || blockIdx.x == 0, resumes = job.resumes && paused->busy;
    if (resumes)
        team.copy(&state, paused);
    else
        for (int k = threadIdx.x; k < 2 * job.value.unknowns; k += blockDim.x)
            team.limits[k] = at<real>(job.limits)[k];
    __syncthreads();

    for (unsigned round = 0;; round++) {
        if (threadIdx.x == 0) {
            /* A grid pauses as one: its first block names the round, before the barrier that ends it. */
            volatile unsigned *last_round = &counters(job)->last_round;
            const bool is_late = clock64() - started > job.cycles;
            const bool pauses = round > 0 && (job.whole_grid ? *last_round == round : is_late);
            Fit<real> fit = team.fit(job);
            bool busy = round == 0 ? resumes : fit.advance();
            if (!busy && round > 0 && writes)
                fit.finish(job, state.curve);
            if (!busy && (round == 0 || !job.whole_grid)) {
                state.curve = job.whole_grid ? 0 : take_curve(job);
                busy = state.curve < job.curves;
                if (busy)
                    fit.start(job, state.curve);
            }
            if (job.whole_grid && writes && is_late && !pauses)
                *last_round = round + 1;
            state.fit = fit;
            state.busy = busy;
            state.pauses = pauses;
        }
        __syncthreads();
        if (!state.busy || state.pauses)
            break;
        evaluate_as_team<real, UNKNOWNS, SLOTS>(job, team, round + 1);
    }

    if (writes && state.busy)
        team.copy(paused, &state);
    if (writes && threadIdx.x == 0 && !state.busy)
        paused->busy = false;
    if (writes && threadIdx.x == 0 && state.busy)
        atomicAdd(&counters(job)->searches_paused, 1U);
    if (job.whole_grid && writes && threadIdx.x == 0) {
        const auto &search = state.fit.search;
        counters(job)->steps = search.by_simplex ? search.simplex.tally.steps : search.marquardt.tally.steps;
    }
}

#define KERNEL(name, threads) extern "C" __global__ void __launch_bounds__(threads, 1) name(const koshi_fit_launch job)
#define KERNEL_solo(name, real, slots)                                                                                 \
    KERNEL(name, KOSHI_FIT_SOLO_THREADS) {                                                                             \
        fit_solo<real, slots>(job);                                                                                    \
    }
#define KERNEL_team(name, real, slots)                                                                                 \
    KERNEL(name, KOSHI_FIT_TEAM_THREADS) {                                                                             \
        fit_as_team<real, KOSHI_FIT_FEW_UNKNOWNS, slots>(job);                                                         \
    }
#define KERNEL_wide(name, real, slots)                                                                                 \
    KERNEL(name, KOSHI_FIT_WIDE_THREADS) {                                                                             \
        fit_as_team<real, KOSHI_FIT_GPU_UNKNOWNS, slots>(job);                                                         \
    }
#define SHAPED_KERNEL(kind, shape, real, slots) KERNEL_##shape(fit_##kind##_##shape##_##real, real, slots)
#define COMPILED_KERNEL(shape, real, slots) SHAPED_KERNEL(compiled, shape, real, slots)

#ifdef KOSHI_FIT_SHAPE
COMPILED_KERNEL(KOSHI_FIT_SHAPE, KOSHI_FIT_REAL, 0)
#else
SHAPED_KERNEL(interpreted, solo, float, KOSHI_FIT_INTERPRETER_SLOTS)
SHAPED_KERNEL(interpreted, solo, double, KOSHI_FIT_INTERPRETER_SLOTS)
SHAPED_KERNEL(interpreted, team, float, KOSHI_FIT_INTERPRETER_SLOTS)
SHAPED_KERNEL(interpreted, team, double, KOSHI_FIT_INTERPRETER_SLOTS)
#endif
