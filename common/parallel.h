/* Work on several threads: OpenMP's, or those of common/pool.h. */
#ifndef KOSHI_COMMON_PARALLEL_H
#define KOSHI_COMMON_PARALLEL_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

/* Rather than OpenMP: always in a build without it, and otherwise if the environment has KOSHI_THREAD_POOL=1. */
bool koshi_uses_thread_pool(void);

/* Runs `work` on up to `threads` threads at once; `team` says how many it got. */
void koshi_parallel(int threads, void (*work)(void *context, int thread, int team), void *context);

/* Inside koshi_parallel: waits for the whole team. */
void koshi_barrier(void);

/* Hands the indices below `count`, in rising order, to whichever thread is free. */
void koshi_parallel_for(int threads, int64_t count, void (*work)(void *context, int64_t index, int thread),
                        void *context);

/* Spins, then yields, until another thread has raised `counter` to `value`. */
void koshi_await(const atomic_int *counter, int value);

#endif
