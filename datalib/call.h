/* What every public function does on its way in and out: its own memory, messages and locale. */
#ifndef KOSHI_DATALIB_CALL_H
#define KOSHI_DATALIB_CALL_H

#include "common/arena.h"
#include "datalib/host.h"

#include "solver/koshi.h"

typedef struct {
    koshi_diagnostics diag;
    koshi_arena arena; /* released when the call ends */
    koshi_locale locale;
} koshi_call;

void koshi_begin_call(koshi_call *call);

/* Yields `status`, and copies its message to `error` unless that is NULL. */
koshi_status koshi_end_call(koshi_call *call, koshi_status status, koshi_error *error);

#endif
