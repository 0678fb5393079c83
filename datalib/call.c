#include "datalib/call.h"

#include "solver/job.h"

#include <string.h>

const char *koshi_version(void) {
    return KOSHI_VERSION;
}

void koshi_begin_call(koshi_call *call) {
    /* The room for warnings is large, and a builder makes millions of calls that use none of it. */
    memset(&call->diag, 0, offsetof(koshi_diagnostics, warnings));
    memset(&call->diag.warning_count, 0, sizeof call->diag - offsetof(koshi_diagnostics, warning_count));
    call->arena = (koshi_arena){.diag = &call->diag};
    call->locale = koshi_enter_c_locale();
}

koshi_status koshi_end_call(koshi_call *call, koshi_status status, koshi_error *error) {
    const char *message = call->diag.error[0] ? call->diag.error : "koshi: error: out of memory; close other programs";
    if (error) {
        error->status = status;
        snprintf(error->message, sizeof error->message, "%s", status == KOSHI_OK ? "" : message);
    }
    koshi_arena_release(&call->arena);
    koshi_leave_c_locale(call->locale);
    return status;
}
