#include "common/threads.h"

#include <locale.h>
#include <pthread.h>
#include <stdlib.h>
#include <time.h>

struct koshi_thread {
    void (*run)(koshi_thread *self, void *context);
    void *context;
    pthread_mutex_t lock;
    pthread_cond_t woken;
    int wakings;
};

static void *enter(void *argument) {
    koshi_thread *self = argument;
    self->run(self, self->context);
    free(self);
    return NULL;
}

koshi_thread *koshi_start_thread(void (*run)(koshi_thread *self, void *context), void *context) {
    enum { STACK_BYTES = 8 << 20 }; /* some systems give far less than the first thread has */
    koshi_thread *thread = malloc(sizeof *thread);
    pthread_attr_t attributes;
    if (!thread || pthread_attr_init(&attributes) != 0) {
        free(thread);
        return NULL;
    }
    *thread = (koshi_thread){run, context, PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER};
    pthread_attr_setstacksize(&attributes, STACK_BYTES);
    pthread_attr_setdetachstate(&attributes, PTHREAD_CREATE_DETACHED);
    pthread_t handle;
    const bool started = pthread_create(&handle, &attributes, enter, thread) == 0;
    pthread_attr_destroy(&attributes);
    if (started)
        return thread;
    free(thread);
    return NULL;
}

void koshi_sleep_thread(koshi_thread *self) {
    pthread_mutex_lock(&self->lock);
    while (self->wakings == 0)
        pthread_cond_wait(&self->woken, &self->lock);
    self->wakings--;
    pthread_mutex_unlock(&self->lock);
}

void koshi_wake_thread(koshi_thread *thread) {
    pthread_mutex_lock(&thread->lock);
    thread->wakings++;
    pthread_cond_signal(&thread->woken);
    pthread_mutex_unlock(&thread->lock);
}

void koshi_nap(void) {
    nanosleep(&(struct timespec){0, 200000}, NULL);
}

void koshi_on_fork(void (*forget)(void)) {
    pthread_atfork(NULL, NULL, forget);
}

void *koshi_swap_locale(void *locale) {
    return uselocale(locale);
}
