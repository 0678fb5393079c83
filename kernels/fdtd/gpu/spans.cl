/* Gathers spans of a back end's arrays into one buffer, or scatters them from it. */
#include "kernels/fdtd/gpu/general.h"
#include "kernels/fdtd/span.h"

/* Blocks along y are the spans. Each 32 threads take a row at a time. */
KOSHI_KERNEL koshi_move_spans(KOSHI_GLOBAL float *fields, KOSHI_GLOBAL float *state, KOSHI_GLOBAL float *spectra,
                              KOSHI_GLOBAL const koshi_span *spans, KOSHI_GLOBAL float *packed, const int first_span,
                              const int inward) {
    enum { ROW_THREADS = 32, ROWS_AT_ONCE = KOSHI_BLOCK_THREADS / ROW_THREADS };
    enum { IN_FLIGHT = 8 }; /* loads of a thread, which would otherwise each wait for the store before it */
    KOSHI_GLOBAL const koshi_span *span = spans + first_span + KOSHI_BLOCK(y);
    KOSHI_GLOBAL float *array = span->array == KOSHI_IN_FIELDS  ? fields
                                : span->array == KOSHI_IN_STATE ? state
                                                                : spectra;
    const int length = span->size[3];
    for (koshi_index row = KOSHI_BLOCK(x) * ROWS_AT_ONCE + KOSHI_THREAD / ROW_THREADS; row < koshi_span_rows(span);
         row += KOSHI_BLOCKS(x) * ROWS_AT_ONCE) {
        KOSHI_GLOBAL float *spread = array + koshi_span_row_start(span, row);
        KOSHI_GLOBAL float *gathered = packed + span->packed + row * length;
        KOSHI_GLOBAL const float *from = inward ? gathered : spread;
        KOSHI_GLOBAL float *to = inward ? spread : gathered;
        for (int k = KOSHI_THREAD % ROW_THREADS; k < length; k += IN_FLIGHT * ROW_THREADS) {
            float values[IN_FLIGHT];
            for (int n = 0; n < IN_FLIGHT; n++)
                values[n] = k + n * ROW_THREADS < length ? from[k + n * ROW_THREADS] : 0;
            for (int n = 0; n < IN_FLIGHT; n++)
                if (k + n * ROW_THREADS < length)
                    to[k + n * ROW_THREADS] = values[n];
        }
    }
}
