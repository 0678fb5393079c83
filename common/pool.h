/* Threads that are kept between tasks, for builds without OpenMP. Several callers may use it at once. */
#ifndef KOSHI_COMMON_POOL_H
#define KOSHI_COMMON_POOL_H

/* Runs `work` on up to `threads` threads, of which the caller is number 0, and returns when all have. */
void koshi_run_on_pool(int threads, void (*work)(void *context, int thread, int team), void *context);

#endif
