#include "common/threads.h"

#include <process.h>
#include <stdlib.h>
#include <windows.h>

struct koshi_thread {
    void (*run)(koshi_thread *self, void *context);
    void *context;
    HANDLE wakings;
};

static unsigned __stdcall enter(void *argument) {
    koshi_thread *self = argument;
    self->run(self, self->context);
    CloseHandle(self->wakings);
    free(self);
    return 0;
}

koshi_thread *koshi_start_thread(void (*run)(koshi_thread *self, void *context), void *context) {
    enum { STACK_BYTES = 8 << 20 };
    koshi_thread *thread = malloc(sizeof *thread);
    if (!thread)
        return NULL;
    *thread = (koshi_thread){run, context, CreateSemaphoreW(NULL, 0, MAXLONG, NULL)};
    const uintptr_t handle =
        thread->wakings ? _beginthreadex(NULL, STACK_BYTES, enter, thread, STACK_SIZE_PARAM_IS_A_RESERVATION, NULL) : 0;
    if (handle) {
        CloseHandle((HANDLE)handle);
        return thread;
    }
    if (thread->wakings)
        CloseHandle(thread->wakings);
    free(thread);
    return NULL;
}

void koshi_sleep_thread(koshi_thread *self) {
    WaitForSingleObject(self->wakings, INFINITE);
}

void koshi_wake_thread(koshi_thread *thread) {
    ReleaseSemaphore(thread->wakings, 1, NULL);
}

void koshi_nap(void) {
    Sleep(1);
}

void koshi_on_fork(void (*forget)(void)) {
    (void)forget;
}

/* A thread here has no locale to hand on. */
void *koshi_swap_locale(void *locale) {
    return locale;
}
