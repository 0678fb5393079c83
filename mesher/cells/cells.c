#include "mesher/cells/cells.h"

#include "common/numbers.h"
#include "kernels/fdtd/parts.h"
#include "kernels/fdtd/sample.h"

#include <math.h>
#include <string.h>

koshi_status koshi_clear_cells(koshi_cells *cells) {
    cells->volume = 1;
    for (int p = 2; p >= 0; p--) {
        const int a = koshi_model_axis(cells->scene->mesh, p);
        cells->stride[a] = cells->volume;
        cells->volume *= cells->held.high[a] - cells->held.low[a];
    }
    cells->count = cells->plain_count = (uint32_t)cells->scene->model->materials.count;
    KOSHI_NEED(cells->numbers =
                   koshi_reserve(cells->arena, cells->numbers, 6 * (size_t)cells->volume, sizeof(uint32_t)));
    KOSHI_NEED(cells->samples = koshi_reserve(cells->arena, cells->samples, cells->count, sizeof(koshi_sample)));
    memset(cells->numbers, 0, 6 * (size_t)cells->volume * sizeof(uint32_t));
    KOSHI_NEED(cells->marks = koshi_reserve(cells->arena, cells->marks, 6 * (size_t)cells->volume, 1));
    memset(cells->marks, 0, 6 * (size_t)cells->volume);
    cells->metal_node_count = cells->pool_size = 0;
    for (uint32_t m = 0; m < cells->count; m++)
        cells->samples[m] = koshi_plain_sample((int)m);
    return KOSHI_OK;
}

void koshi_free_cells(koshi_cells *cells) {
    void *const arrays[] = {cells->numbers, cells->samples, cells->marks,          cells->metal_nodes,
                            cells->pool,    cells->work,    cells->sighted.numbers};
    for (size_t n = 0; n < KOSHI_COUNT(arrays); n++)
        koshi_free(cells->arena, arrays[n]);
}

void *koshi_fresh_work(koshi_cells *cells) {
    cells->work = koshi_reserve(cells->arena, cells->work, 6 * (size_t)cells->volume, sizeof(uint32_t));
    return cells->work ? memset(cells->work, 0, 6 * (size_t)cells->volume * sizeof(uint32_t)) : NULL;
}

koshi_sample *koshi_edit_sample(koshi_cells *cells, koshi_index index) {
    uint32_t *number = &cells->numbers[index];
    if (*number < cells->plain_count) {
        koshi_sample *samples = koshi_reserve(cells->arena, cells->samples, cells->count + 1, sizeof *samples);
        if (!samples)
            return NULL;
        cells->samples = samples;
        samples[cells->count] = samples[*number];
        *number = cells->count++;
    }
    return &cells->samples[*number];
}

koshi_status koshi_set_sample(koshi_cells *cells, koshi_index index, koshi_sample sample) {
    const int material = koshi_sole_material(&sample.blend);
    if (material >= 0 && memcmp((const char *)&sample, (const char *)&cells->samples[material], sizeof sample) == 0) {
        cells->numbers[index] = (uint32_t)material;
        return KOSHI_OK;
    }
    koshi_sample *own = koshi_edit_sample(cells, index);
    KOSHI_NEED(own);
    *own = sample;
    return KOSHI_OK;
}

bool koshi_face_is_metal(const koshi_cells *cells, int normal, const int at[3]) {
    for (int turn = 1; turn < 3; turn++) {
        const int along = (normal + turn) % 3;
        const uint32_t *edge = cells->numbers + koshi_cell_index(cells, along, at);
        if (!cells->samples[edge[0]].is_metal || !cells->samples[edge[cells->stride[3 - normal - along]]].is_metal)
            return false;
    }
    return true;
}

koshi_slots koshi_images_held(const koshi_cells *cells, const int low[3], const int high[3]) {
    koshi_slots images;
    for (int a = 0; a < 3; a++) {
        const int period = cells->scene->mesh->axes[a].period;
        const int least = cells->held.low[a] - (high[a] - 1), most = cells->held.high[a] - 1 - low[a]; /* shifts */
        images.low[a] = period ? (int)ceil((double)least / period) : 0;
        images.high[a] = period ? (int)floor((double)most / period) + 1 : least <= 0 && most >= 0;
    }
    return images;
}

/* Gives the held part of each image of a box a sample or, with none, marks it as a gap. */
static koshi_status change_box(koshi_cells *cells, int component, const int low[3], const int high[3],
                               const koshi_sample *sample) {
    const koshi_slots images = koshi_images_held(cells, low, high);
    KOSHI_FOR_BOX (image, images.low, images.high) {
        koshi_slots box;
        koshi_move_to_image(cells, image, low, box.low);
        koshi_move_to_image(cells, image, high, box.high);
        box = koshi_common_slots(box, cells->held);
        KOSHI_FOR_BOX (at, box.low, box.high) {
            koshi_sample changed = sample ? *sample : *koshi_sample_at(cells, component, at);
            changed.is_gap = sample ? koshi_sample_at(cells, component, at)->is_gap : true;
            KOSHI_TRY(koshi_set_sample(cells, koshi_cell_index(cells, component, at), changed));
        }
    }
    return KOSHI_OK;
}

koshi_status koshi_mark_gaps(koshi_cells *cells) {
    const koshi_fixtures *fixtures = &cells->scene->fixtures;
    for (int n = 0; n < fixtures->gaps.count; n++) {
        const koshi_edge_row *gap = &fixtures->gaps.items[n];
        int high[3] = {gap->at[0] + 1, gap->at[1] + 1, gap->at[2] + 1};
        high[gap->axis] += gap->count - 1;
        KOSHI_TRY(change_box(cells, gap->axis, gap->at, high, NULL));
    }
    return KOSHI_OK;
}

koshi_status koshi_apply_stamps(koshi_cells *cells, const koshi_stamps *stamps) {
    for (int n = 0; n < stamps->count; n++) {
        const koshi_stamp *stamp = &stamps->items[n];
        KOSHI_TRY(change_box(cells, stamp->component, stamp->low, stamp->high, &stamp->sample));
    }
    return KOSHI_OK;
}

koshi_status koshi_extend_past(koshi_cells *cells, int axis, int side, bool mirrored) {
    const int end = cells->scene->mesh->axes[axis].cells;
    for (int component = 0; component < 6; component++) {
        const int centred = koshi_is_centred(component, axis), last = side ? end - centred : 0;
        koshi_slots outside = cells->held;
        (side ? outside.low : outside.high)[axis] = last + side;
        KOSHI_FOR_BOX (at, outside.low, outside.high) {
            const koshi_index index = koshi_cell_index(cells, component, at);
            const int image = koshi_clamp(2 * side * end - centred - at[axis], koshi_max(0, cells->held.low[axis]),
                                          koshi_min(end - centred, cells->held.high[axis] - 1));
            const uint32_t source =
                cells->numbers[index + ((mirrored ? image : last) - at[axis]) * cells->stride[axis]];
            if (source < cells->plain_count)
                cells->numbers[index] = source;
            else
                KOSHI_TRY(koshi_set_sample(cells, index, cells->samples[source]));
        }
    }
    return KOSHI_OK;
}
