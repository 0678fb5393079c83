/* Gathers spans of a back end's arrays into one buffer, or scatters them from it. */
#include "kernels/fdtd/gpu/general.h"
#include "kernels/fdtd/span.h"

/* Blocks along y are the spans. Each 32 threads take a row at a time. */
KOSHI_KERNEL koshi_move_spans(KOSHI_GLOBAL float *fields, KOSHI_GLOBAL float *state, KOSHI_GLOBAL float *spectra,
                              KOSHI_GLOBAL const koshi_span *spans, KOSHI_GLOBAL float *packed, const int first_span,
                              const int inward) {
    enum { ROW_THREADS = 32, ROWS_AT_ONCE = KOSHI_BLOCK_THREADS / ROW_THREADS };
    KOSHI_GLOBAL const koshi_span *span = spans + first_span + KOSHI_BLOCK(y);
    KOSHI_GLOBAL float *array = span->array == KOSHI_IN_FIELDS  ? fields
                                : span->array == KOSHI_IN_STATE ? state
                                                                : spectra;
    for (koshi_index row = KOSHI_BLOCK(x) * ROWS_AT_ONCE + KOSHI_THREAD / ROW_THREADS; row < koshi_span_rows(span);
         row += KOSHI_BLOCKS(x) * ROWS_AT_ONCE) {
        KOSHI_GLOBAL float *spread = array + koshi_span_row_start(span, row);
        KOSHI_GLOBAL float *gathered = packed + span->packed + row * span->size[3];
        for (int k = KOSHI_THREAD % ROW_THREADS; k < span->size[3]; k += ROW_THREADS)
            if (inward)
                spread[k] = gathered[k];
            else
                gathered[k] = spread[k];
    }
}
