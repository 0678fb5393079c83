#include "kernels/fdtd/backend.h"

#include "kernels/fdtd/skin.h"

#include <stdlib.h>
#include <string.h>

koshi_status koshi_stepper_open(const koshi_plan *plan, koshi_device device, koshi_diagnostics *diag,
                                koshi_stepper **out) {
    const koshi_backend *backend = device.kind == KOSHI_DEVICE_REFERENCE ? &koshi_backend_reference
                                   : device.kind == KOSHI_DEVICE_CPU     ? &koshi_backend_cpu
                                                                         : &koshi_backend_gpu;
    koshi_arena arena = {.diag = diag};
    KOSHI_NEED(*out = koshi_allocate(&arena, 1, backend->size));
    **out = (koshi_stepper){.backend = backend, .plan = *plan, .device = device, .arena = arena};
    KOSHI_TRY(koshi_list_skin(&(*out)->arena, &(*out)->plan));
    return backend->open(*out);
}

koshi_status koshi_stepper_twin(const koshi_stepper *first, koshi_stepper **out) {
    koshi_arena arena = {.diag = first->arena.diag};
    KOSHI_NEED(*out = koshi_allocate(&arena, 1, first->backend->size));
    **out = *first;
    (*out)->arena = arena;
    (*out)->bytes = 0;
    (*out)->mover = NULL;
    return first->backend->open_twin(*out, first);
}

koshi_status koshi_stepper_advance(koshi_stepper *stepper, const koshi_batch *batch) {
    const koshi_plan *plan = &stepper->plan;
    koshi_batch own = *batch;
    own.readings = stepper->takes_readings ? batch->readings : NULL;
    KOSHI_TRY(stepper->backend->advance(stepper, &own));
    for (size_t step = 0; batch->readings != own.readings && step < (size_t)batch->steps; step++)
        koshi_take_readings(&plan->readout, batch->records + 2 * step * (size_t)plan->grid.edge_count,
                            batch->readings + step * (size_t)plan->readout.reading_count);
    return KOSHI_OK;
}

static koshi_status move_spans(koshi_stepper *stepper, const koshi_piece *pieces, int count, koshi_packed packed,
                               bool inward) {
    koshi_index floats = 0;
    koshi_span *spans;
    KOSHI_NEW(&stepper->arena, spans, count);
    for (int p = 0; p < count; floats += koshi_piece_floats(&pieces[p++])) {
        spans[p] = koshi_locate_piece(&stepper->plan, &pieces[p]);
        spans[p].packed = floats;
    }
    const koshi_status status = stepper->backend->move_spans(stepper, spans, count, packed, floats, inward);
    koshi_free(&stepper->arena, spans);
    return status;
}

/* By way of the listed samples in the piece's planes. */
static koshi_status move_skin(koshi_stepper *stepper, const koshi_piece *piece, float *packed, bool inward) {
    const koshi_plan *plan = &stepper->plan;
    const koshi_piece range = koshi_skin_range(&plan->grid, koshi_first_skin_sample(plan, piece->box.low[0], 0, 0),
                                               koshi_first_skin_sample(plan, piece->box.high[0], 0, 0));
    if (!inward)
        memset(packed, 0, (size_t)koshi_piece_floats(piece) * sizeof *packed);
    if (range.values == 0)
        return KOSHI_OK;
    koshi_packed listed = {0};
    KOSHI_NEW(&stepper->arena, listed.floats, koshi_piece_floats(&range));
    KOSHI_TRY(move_spans(stepper, &range, 1, listed, false));
    koshi_copy_skin(plan, &range, listed.floats, piece, packed, inward);
    if (inward)
        KOSHI_TRY(move_spans(stepper, &range, 1, listed, true));
    koshi_free(&stepper->arena, listed.floats);
    return KOSHI_OK;
}

koshi_status koshi_stepper_move(koshi_stepper *stepper, const koshi_piece *pieces, int count, koshi_packed packed,
                                bool inward) {
    if (stepper->backend->move || count == 0) {
        for (int p = 0; p < count; packed.floats += koshi_piece_floats(&pieces[p++]))
            KOSHI_TRY(stepper->backend->move(stepper, &pieces[p], packed.floats, inward));
        return KOSHI_OK;
    }
    return pieces->part == KOSHI_PART_SKIN ? move_skin(stepper, pieces, packed.floats, inward)
                                           : move_spans(stepper, pieces, count, packed, inward);
}

void koshi_stepper_close(koshi_stepper *stepper) {
    if (!stepper)
        return;
    if (stepper->backend->close)
        stepper->backend->close(stepper);
    koshi_arena arena = stepper->arena; /* the stepper itself lives in it */
    koshi_arena_release(&arena);
}
