/* The state of the GPU back end, shared by its general host code and that of CUDA's own kernels. */
#ifndef KOSHI_KERNELS_FDTD_GPU_STATE_H
#define KOSHI_KERNELS_FDTD_GPU_STATE_H

#include "kernels/device/gpu.h"
#include "kernels/fdtd/backend.h"
#include "kernels/fdtd/cuda/pipeline_trip.h"
#include "kernels/fdtd/gpu/general.h"

/* What decides a batch's launches. Everything else that differs between batches is in tables. */
typedef struct {
    int steps, lit, has_currents, samples, first_sample, sample_interval, current;
} koshi_batch_shape;

enum { KOSHI_KEPT_GRAPHS = 32 };

/* Of a step in a block of a split grid: what can be done while the halo is on its way, and what is then left. */
typedef enum { KOSHI_EARLY_PORTION, KOSHI_LATE_PORTION, KOSHI_WHOLE_STEP } koshi_portion;

enum { KOSHI_EARLY_TRIPS = 2 }; /* as many as there are between exchanges */

typedef struct {
    koshi_gpu_buffer jobs;
    int count;
} koshi_job_list;

typedef struct {
    koshi_stepper stepper;
    koshi_gpu gpu;
    koshi_gpu_buffer fields[2], state[2]; /* the second of each is for the pipeline */
    int current;                          /* which of the two holds the latest step */
    koshi_gpu_buffer ids, wall_ids, media, lines, poles, edges, monitors, skin, skin_poles;
    koshi_gpu_buffer timeline, phases, records, spectra, held, sums;
    koshi_gpu_buffer sources, weights, projections; /* the plan's readout */
    koshi_gpu_buffer currents, current_table, knots;
    void *update[2][2]; /* [plain][field] */
    void *update_skin, *update_edges, *wrap, *swap_ghosts, *sample, *measure, *take_readings, *add_currents;
    koshi_index face_stride, largest_monitor;
    int most_held;    /* see koshi_sample */
    bool readable;    /* whether the fields show true ghosts and a whole seam */
    float *landing;   /* where the results arrive */
    bool is_measured; /* whether its sums are those of the present fields */
    bool is_started;  /* whether the next batch is queued already */

    /* At most one of these two is set. With none, it steps in place. */
    struct koshi_resident *resident;
    void *pipeline;
    koshi_trip trip;
    void *find_terms;              /* of the currents, for one trip */
    koshi_job_list whole_trips[2]; /* without currents, and with them */
    koshi_job_list portions[KOSHI_EARLY_TRIPS][2];
    koshi_gpu_buffer tile_maps[2]; /* of each copy of the fields */
    int shared_bytes;
    bool overlaps; /* each trip with the end of the last */

    int most_early_steps, early_steps; /* that have an early portion: in any batch, and in this one */

    struct {
        koshi_batch_shape shape;
        void *graph; /* recorded when the shape comes a second time */
        int current_after;
    } seen[KOSHI_KEPT_GRAPHS];
    int seen_count;
} koshi_gpu_stepper;

/* Gives the ghosts of periodic axes their values, and after the pipeline the last nodes too. */
void koshi_wrap_seams(koshi_gpu_stepper *self);

/* Turns the Mur ghosts' memory into true ghosts and completes periodic seams, or goes back to what steps need. */
void koshi_set_readable(koshi_gpu_stepper *self, bool readable);

/* The rows of a field that a portion of one step updates. */
koshi_row_choice koshi_rows_of(const koshi_plan *plan, koshi_portion portion, int step, int field);

/* That a block may have. */
int koshi_shared_bytes(const koshi_gpu_properties *card);

/* For kernels that take one step at a time. */
int koshi_steps_worth_starting_early(const koshi_plan *plan);

/* The bytes that are left, and that would be with a second copy of the fields and the state. Either may be negative. */
double koshi_room_on_card(const koshi_gpu_stepper *self);
double koshi_room_beside_second_copy(const koshi_gpu_stepper *self);
void koshi_make_second_copy(koshi_gpu_stepper *self);

/* The media, poles, skin, edges and monitors. */
void koshi_store_tables(koshi_gpu_stepper *self);

/* Counts the buffer towards the stepper's bytes. `from` may be NULL, for zeros. */
koshi_gpu_buffer koshi_stepper_buffer(koshi_gpu_stepper *self, const void *from, size_t bytes);

#endif
