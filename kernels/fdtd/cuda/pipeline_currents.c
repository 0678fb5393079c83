#include "kernels/fdtd/cuda/pipeline_currents.h"

static size_t bytes_of_trip(const koshi_word_planes *words) {
    return KOSHI_PIPELINE_DEPTH * 3 * (size_t)words->current_quads * sizeof(koshi_quad);
}

double koshi_term_bytes(const koshi_plan *plan, const koshi_word_planes *words) {
    return words->current_count ? (double)bytes_of_trip(words) + (double)sizeof(koshi_term) * words->current_count +
                                      (double)sizeof(int) * (words->quad_count + plan->grid.size[0])
                                : 0;
}

/* Numbers the quads that have currents within each plane, and counts those of the planes before. */
static void number_quads(const koshi_word_planes *words, int planes, int *in_plane, int *before) {
    for (int plane = 0, count = 0; plane < planes; plane++) {
        const int first = words->first_quads[plane];
        before[plane] = plane ? before[plane - 1] + count : 0;
        if (plane && first == words->first_quads[plane - 1])
            continue;
        count = 0;
        for (int quad = first; quad < first + words->plane_quads; quad++)
            in_plane[quad] = words->words[quad][KOSHI_E] & KOSHI_QUAD_CURRENTS ? count++ : 0;
    }
}

koshi_status koshi_store_terms(koshi_gpu_stepper *self, koshi_arena *scratch, const koshi_word_planes *words) {
    const int planes = self->stepper.plan.grid.size[0], count = words->current_count;
    int *in_plane, *before;
    koshi_term *list;
    KOSHI_NEW(scratch, in_plane, words->quad_count);
    KOSHI_NEW(scratch, before, planes);
    KOSHI_NEW(scratch, list, count);
    number_quads(words, planes, in_plane, before);
    for (int n = 0; n < count; n++) {
        const koshi_word_current *own = &words->currents[n];
        list[n] = (koshi_term){own->number, before[own->plane] + in_plane[words->first_quads[own->plane] + own->quad],
                               own->sample};
    }
    self->trip.terms =
        (koshi_terms){.values = koshi_stepper_buffer(self, NULL, bytes_of_trip(words)),
                      .in_plane = koshi_stepper_buffer(self, in_plane, (size_t)words->quad_count * sizeof *in_plane),
                      .before_plane = koshi_stepper_buffer(self, before, (size_t)planes * sizeof *before),
                      .list = koshi_stepper_buffer(self, list, (size_t)count * sizeof *list),
                      .count = count,
                      .quad_count = words->current_quads};
    return KOSHI_OK;
}
