#include "kernels/fdtd/parcel.h"

#include "common/numbers.h"
#include "common/parallel.h"

#include <string.h>
#ifdef __SSE__
#include <xmmintrin.h>
#endif

static bool has_box(const koshi_piece *piece) {
    return piece->part >= KOSHI_PART_FIELDS && piece->part < KOSHI_PART_SKIN;
}

koshi_status koshi_make_parcel(koshi_arena *arena, const koshi_plan *plan, const koshi_piece *pieces, int count,
                               koshi_parcel *out) {
    *out = (koshi_parcel){.span_count = count};
    KOSHI_NEW(arena, out->spans, count);
    koshi_index floats = 0;
    for (int p = 0, last = count; p < count; floats += koshi_piece_floats(&pieces[p++])) {
        koshi_span *span = &out->spans[has_box(&pieces[p]) ? out->box_count : --last];
        *span = koshi_locate_piece(plan, &pieces[p]);
        span->packed = floats;
        if (has_box(&pieces[p]))
            KOSHI_APPEND(arena, out->boxes, out->box_count, pieces[p].box);
    }
    return KOSHI_OK;
}

/* Gives what a box has of some rows, counted from its own first. False if it has none. */
static bool find_rows(const koshi_slots *box, const koshi_slots *rows, int low[2], int high[2]) {
    for (int axis = 0; axis < 2; axis++) {
        low[axis] = koshi_max(rows->low[axis], box->low[axis]) - box->low[axis];
        high[axis] = koshi_min(rows->high[axis], box->high[axis]) - box->low[axis];
    }
    return low[0] < high[0] && low[1] < high[1];
}

/* Non-temporal stores do not first fetch each line from the neighbour that read it last, which halves their time. */
static void copy_past_caches(float *to, const float *from, size_t bytes) {
#ifdef __SSE__
    enum { CACHE_LINE = 64 };
    if (((uintptr_t)to | bytes) % CACHE_LINE == 0) {
        for (size_t n = 0; n < bytes / sizeof(float); n += 4)
            _mm_stream_ps(to + n, _mm_loadu_ps(from + n));
        return;
    }
#endif
    memcpy(to, from, bytes);
}

/* Other processors may see such stores after later ones, unless this comes between. */
static void finish_copies_past_caches(void) {
#ifdef __SSE__
    _mm_sfence();
#endif
}

static void copy_rows(const koshi_span *span, const int low[2], const int high[2], float *array, float *packed,
                      bool inward, bool streams) {
    const int at_once = span->stride[2] == span->size[3] ? high[1] - low[1] : 1; /* rows that follow one another */
    const size_t bytes = (size_t)at_once * (size_t)span->size[3] * sizeof(float);
    for (koshi_index value = 0; value < span->size[0]; value++)
        for (int i = low[0]; i < high[0]; i++)
            for (int j = low[1]; j < high[1]; j += at_once) {
                float *own = array + span->offset + value * span->stride[0] + i * span->stride[1] + j * span->stride[2];
                float *sent = packed + span->packed + ((value * span->size[1] + i) * span->size[2] + j) * span->size[3];
                if (streams)
                    copy_past_caches(sent, own, bytes);
                else
                    memcpy(inward ? own : sent, inward ? sent : own, bytes);
            }
    if (streams)
        finish_copies_past_caches();
}

void koshi_copy_mail_in_rows(const koshi_mail *mail, float *const arrays[2], koshi_slots rows, bool incoming) {
    for (int p = 0; p < mail->counts[incoming]; p++) {
        const koshi_parcel *parcel = &mail->parcels[incoming][p];
        for (int s = 0, low[2], high[2]; s < parcel->box_count; s++) {
            if (!find_rows(&parcel->boxes[s], &rows, low, high))
                continue;
            koshi_await(parcel->batches, mail->batches);
            copy_rows(&parcel->spans[s], low, high, arrays[parcel->spans[s].array], parcel->floats, incoming,
                      mail->is_large && !incoming);
        }
    }
}

void koshi_copy_listed_mail(const koshi_mail *mail, float *const arrays[2], bool incoming) {
    for (int p = 0; p < mail->counts[incoming]; p++) {
        const koshi_parcel *parcel = &mail->parcels[incoming][p];
        if (parcel->box_count < parcel->span_count)
            koshi_await(parcel->batches, mail->batches);
        for (int s = parcel->box_count; s < parcel->span_count; s++)
            koshi_copy_span(&parcel->spans[s], arrays[parcel->spans[s].array], parcel->floats, incoming);
    }
}
