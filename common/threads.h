/* The system's own threads: pthreads or Win32. */
#ifndef KOSHI_COMMON_THREADS_H
#define KOSHI_COMMON_THREADS_H

#include <stdbool.h>

/* A thread that sleeps until it is woken. It is freed when `run` returns. */
typedef struct koshi_thread koshi_thread;

/* NULL if the system has no room for another. */
koshi_thread *koshi_start_thread(void (*run)(koshi_thread *self, void *context), void *context);

/* Returns once for each call of koshi_wake_thread. */
void koshi_sleep_thread(koshi_thread *self);
void koshi_wake_thread(koshi_thread *thread);

/* Gives up the processor for a millisecond or less. */
void koshi_nap(void);

/* A child of fork() has none of its parent's threads, and calls `forget`. */
void koshi_on_fork(void (*forget)(void));

/* Sets the calling thread's locale, and returns the one before. NULL only asks. */
void *koshi_swap_locale(void *locale);

#endif
