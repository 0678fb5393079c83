/* Pieces of a block's state that go to a neighbour, or come from one, at every exchange: located once, and packed in
 * memory that the back end can reach. */
#ifndef KOSHI_KERNELS_FDTD_PARCEL_H
#define KOSHI_KERNELS_FDTD_PARCEL_H

#include "kernels/fdtd/parts.h"

#include <stdatomic.h>

typedef struct {
    koshi_span *spans;  /* first those that cover a box of slots, and then those of edges and the skin */
    koshi_slots *boxes; /* of the first */
    int span_count, box_count;
    uint64_t stored; /* a GPU's copy of the spans, once it has needed one */
    float *floats;   /* on CUDA, an address on a device */
    /* In host memory: the batches that the neighbour has finished. The parcel is awaited where it is first needed. */
    const atomic_int *batches;
} koshi_parcel;

/* What a back end unpacks before a batch, and packs after it. */
typedef struct {
    koshi_parcel *parcels[2]; /* [incoming] */
    int counts[2];
    int batches;   /* that a neighbour must have finished, to have packed its parcel and be done with the one to it */
    bool is_large; /* the outgoing parcels would not stay in a core's cache */
} koshi_mail;

/* `plan` is the back end's. Leaves `floats` unset. */
koshi_status koshi_make_parcel(koshi_arena *arena, const koshi_plan *plan, const koshi_piece *pieces, int count,
                               koshi_parcel *out);

/* In host memory, where `arrays` are the fields and the state. The first copies what the parcels' boxes have in some
 * rows, whose columns it ignores, and the second the spans that have no box. */
void koshi_copy_mail_in_rows(const koshi_mail *mail, float *const arrays[2], koshi_slots rows, bool incoming);
void koshi_copy_listed_mail(const koshi_mail *mail, float *const arrays[2], bool incoming);

#endif
