#include "common/parallel.h"

#include "common/pool.h"
#include "common/switches.h"
#include "common/system.h"
#include "common/threads.h"

#include <stdlib.h>
#ifdef _OPENMP
#include <omp.h>
#endif

typedef struct {
    _Alignas(64) atomic_int arrived;
    _Alignas(64) atomic_int rounds;
    _Alignas(64) void (*work)(void *context, int thread, int team);
    void *context;
    void *locale; /* the caller's */
} shared_team;

typedef struct {
    shared_team *team;
    int size;
    bool is_within_many; /* this team or one round it has several threads */
} membership;

static _Thread_local membership own;

static void take_part(void *context, int thread, int size) {
    shared_team *team = context;
    const membership outer = own;
    void *locale = koshi_swap_locale(team->locale);
    own = (membership){team, size, size > 1 || outer.is_within_many};
    team->work(team->context, thread, size);
    koshi_barrier();
    own = outer;
    koshi_swap_locale(locale);
}

bool koshi_uses_thread_pool(void) {
#ifdef _OPENMP
    return koshi_switch_is(KOSHI_SWITCH_THREAD_POOL, "1");
#else
    return true;
#endif
}

void koshi_parallel(int threads, void (*work)(void *context, int thread, int team), void *context) {
    shared_team team = {0, 0, work, context, koshi_swap_locale(NULL)};
    if (threads <= 1 || own.is_within_many) { /* a team within a team would crowd the processors */
        take_part(&team, 0, 1);
    } else if (koshi_uses_thread_pool()) {
        koshi_run_on_pool(threads, take_part, &team);
    } else {
#ifdef _OPENMP
#pragma omp parallel num_threads(threads)
        take_part(&team, omp_get_thread_num(), omp_get_num_threads());
#endif
    }
}

/* OpenMP's own barrier spins for a long time, which is ruinous when other programs share the cores. */
void koshi_barrier(void) {
    shared_team *team = own.team;
    const int round = atomic_load_explicit(&team->rounds, memory_order_relaxed);
    if (atomic_fetch_add(&team->arrived, 1) + 1 < own.size) {
        koshi_await(&team->rounds, round + 1);
        return;
    }
    atomic_store(&team->arrived, 0);
    atomic_store(&team->rounds, round + 1);
}

typedef struct {
    atomic_llong next;
    int64_t count;
    void (*work)(void *context, int64_t index, int thread);
    void *context;
} shared_loop;

static void take_indices(void *context, int thread, int team) {
    (void)team;
    shared_loop *loop = context;
    for (int64_t index; (index = atomic_fetch_add(&loop->next, 1)) < loop->count;)
        loop->work(loop->context, index, thread);
}

void koshi_parallel_for(int threads, int64_t count, void (*work)(void *context, int64_t index, int thread),
                        void *context) {
    shared_loop loop = {0, count, work, context};
    if (threads > 1 && count > 1)
        koshi_parallel(threads, take_indices, &loop);
    else
        take_indices(&loop, 0, 1);
}

void koshi_await(const atomic_int *counter, int value) {
    enum { SPINS_BEFORE_YIELDING = 400 };
    for (int spins = 0; atomic_load_explicit(counter, memory_order_acquire) < value;) {
        if (spins == SPINS_BEFORE_YIELDING) {
            koshi_yield_processor();
            continue;
        }
        spins++;
#if defined(__x86_64__)
        __builtin_ia32_pause();
#endif
    }
}
