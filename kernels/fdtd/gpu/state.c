#include "kernels/fdtd/gpu/state.h"

#include "common/switches.h"
#include "kernels/fdtd/gpu/launches.h"

void koshi_wrap_seams(koshi_gpu_stepper *self) {
    const int whole_seam = self->pipeline != NULL;
    for (int axis = 0; axis < 3; axis++)
        if (GRID.periodic[axis])
            RUN(self->wrap, face_slots(&GRID, axis), 1, FIELD_ARGUMENTS, KOSHI_ARGUMENT(axis),
                KOSHI_ARGUMENT(whole_seam));
}

void koshi_set_readable(koshi_gpu_stepper *self, bool readable) {
    if (self->readable == readable)
        return;
    self->readable = readable;
    const int to_ghosts = readable;
    if (self->face_stride)
        RUN(self->swap_ghosts, self->face_stride, 6, MODEL_ARGUMENTS, KOSHI_ARGUMENT(self->wall_ids),
            KOSHI_ARGUMENT(self->face_stride), KOSHI_ARGUMENT(to_ghosts));
    if (readable)
        koshi_wrap_seams(self);
}

koshi_row_choice koshi_rows_of(const koshi_plan *plan, koshi_portion portion, int step, int field) {
    const koshi_slots box = portion == KOSHI_WHOLE_STEP ? (koshi_slots){0} : koshi_early_slots(plan, step, field);
    return (koshi_row_choice){{box.low[0], box.low[1]}, {box.high[0], box.high[1]}, portion == KOSHI_EARLY_PORTION};
}

koshi_gpu_buffer koshi_stepper_buffer(koshi_gpu_stepper *self, const void *from, size_t bytes) {
    self->stepper.bytes += (double)bytes;
    return from ? koshi_gpu_store(&self->gpu, from, bytes) : koshi_gpu_allocate(&self->gpu, bytes);
}

void koshi_store_tables(koshi_gpu_stepper *self) {
    const koshi_plan *plan = &self->stepper.plan;
    const koshi_tables *tables = &plan->tables;
    const size_t ids = (size_t)GRID.id_count;
    self->media = koshi_stepper_buffer(self, tables->media, 2 * ids * sizeof *tables->media);
    self->poles = koshi_stepper_buffer(self, tables->poles, ids * (size_t)GRID.pole_count * sizeof *tables->poles);
    self->skin = koshi_stepper_buffer(self, plan->skin, (size_t)GRID.skin_count * sizeof *plan->skin);
    self->skin_poles =
        koshi_stepper_buffer(self, plan->skin_poles, ids * (size_t)GRID.skin_pole_count * sizeof *plan->skin_poles);
    self->edges = koshi_stepper_buffer(self, tables->edges, (size_t)GRID.edge_count * sizeof *tables->edges);
    self->monitors = koshi_stepper_buffer(self, plan->monitors, (size_t)plan->monitor_count * sizeof *plan->monitors);
    for (int m = 0; m < plan->monitor_count; m++)
        if (koshi_monitor_slots(&plan->monitors[m]) > self->largest_monitor)
            self->largest_monitor = koshi_monitor_slots(&plan->monitors[m]);
}

/* An early portion is launched over the whole grid, which is not worth it for a small part. */
int koshi_steps_worth_starting_early(const koshi_plan *plan) {
    int steps = 0;
    while (steps < KOSHI_MAX_BATCH &&
           koshi_slot_count(koshi_early_slots(plan, steps, KOSHI_E)) > plan->grid.volume / 16)
        steps++;
    return steps;
}

/* The driver needs some memory too, for code and for each thread's stack. */
double koshi_room_on_card(const koshi_gpu_stepper *self) {
    return 0.97 * self->gpu.properties.free_memory - self->stepper.bytes;
}

double koshi_room_beside_second_copy(const koshi_gpu_stepper *self) {
    return koshi_room_on_card(self) - sizeof(float) * (double)(koshi_field_floats(&GRID) + GRID.state_size);
}

void koshi_make_second_copy(koshi_gpu_stepper *self) {
    self->fields[1] = koshi_stepper_buffer(self, NULL, (size_t)koshi_field_floats(&GRID) * sizeof(float));
    self->state[1] = koshi_stepper_buffer(self, NULL, (size_t)GRID.state_size * sizeof(float));
}

int koshi_shared_bytes(const koshi_gpu_properties *card) {
    return koshi_min(card->shared_memory, koshi_switch_number(KOSHI_SWITCH_GPU_SHARED, INT32_MAX));
}
