/* An FDTD back end is a table of functions. Meshing, coefficients, the stop rule and output are written once, above it.
 */
#ifndef KOSHI_KERNELS_FDTD_BACKEND_H
#define KOSHI_KERNELS_FDTD_BACKEND_H

#include "kernels/device/device.h"
#include "kernels/fdtd/parcel.h"

enum { KOSHI_MAX_BATCH = 512 };

/* Steps for a back end to take without a word from the host. */
typedef struct {
    int steps;             /* 0 to KOSHI_MAX_BATCH */
    const float *timeline; /* [step][koshi_timeline_width] */
    bool lit;              /* false once the plane wave has left the mesh */
    /* Monitors take a sample after first_sample steps, and then every sample_interval. */
    int samples, first_sample, sample_interval;
    const float *phases;        /* [sample][field][frequency][real, imaginary]: what each sample is multiplied by */
    float *records;             /* out: [step][edge][E, curl] */
    int first_step, excitation; /* where in the job it stands, for a stepper that has sources of its own */
    float *readings; /* out, unless NULL: [step][reading], in place of the records; see koshi_stepper_advance */
    const koshi_knots *knots; /* [step], for the plan's currents; NULL while those are off */
} koshi_batch;

/* How many of a batch's steps have been taken at sample `sample`; past the last sample, all of them. */
static inline int koshi_steps_before_sample(const koshi_batch *batch, int sample) {
    return sample < batch->samples ? batch->first_sample + sample * batch->sample_interval : batch->steps;
}

typedef struct koshi_stepper koshi_stepper;

/* While the halo of its block is on its way, a back end may change the plan's inner slots, and read one further. */
typedef struct {
    void (*attend)(void *context); /* keeps the halo moving; to be called often, on the caller's thread */
    void *context;
} koshi_head_start;

/* Pieces of the state, side by side. */
typedef struct {
    float *floats;
    bool on_device; /* the address is in the memory of the stepper's CUDA device */
} koshi_packed;

/* How the state stands between steps. A GPU keeps Mur's ghosts as their memory (see general.cl), and the pipeline
 * leaves the last node of a periodic axis behind (see seams.h). */
typedef enum { KOSHI_FORM_HOST, KOSHI_FORM_GPU, KOSHI_FORM_PIPELINE } koshi_form;

typedef struct {
    size_t size; /* of the back end's own struct, which starts with a koshi_stepper */
    koshi_status (*open)(koshi_stepper *stepper);
    koshi_status (*advance)(koshi_stepper *stepper, const koshi_batch *batch);
    /* The sums of koshi_cell_magnitude over the mesh, for E and for h. */
    koshi_status (*measure)(koshi_stepper *stepper, double sums[2]);
    /* One plane of slots along axis 0. Slots past the ghosts, and normal E outside a wall, hold no meaning. */
    koshi_status (*read_plane)(koshi_stepper *stepper, int component, int plane, float *out);
    koshi_status (*read_spectra)(koshi_stepper *stepper, koshi_index first, koshi_index count, float *out);
    /* Back to zero fields, for another excitation. */
    koshi_status (*reset)(koshi_stepper *stepper);
    void (*close)(koshi_stepper *stepper); /* frees what is not in the arena; may be NULL */
    /* Copies between spans of its arrays and the `floats` of `packed`, which they fill. */
    koshi_status (*move_spans)(koshi_stepper *stepper, const koshi_span *spans, int count, koshi_packed packed,
                               koshi_index floats, bool inward);
    /* Unpacks the incoming parcels, takes the batch unless it is NULL, and packs the outgoing ones. May be NULL. */
    koshi_status (*advance_with_mail)(koshi_stepper *stepper, const koshi_batch *batch, const koshi_mail *mail);
    /* In place of move_spans, for a back end that holds no arrays of its own; see koshi_stepper_move. */
    koshi_status (*move)(koshi_stepper *stepper, const koshi_piece *piece, float *packed, bool inward);
    /* Does what it can of a batch without the halo; `advance` with the same batch then does the rest. May be NULL. */
    void (*start_early)(koshi_stepper *stepper, const koshi_batch *batch, const koshi_head_start *head_start);
    /* Sets a batch going without waiting for it; `advance` with the same batch then waits. May be NULL. */
    void (*start)(koshi_stepper *stepper, const koshi_batch *batch);
    koshi_status (*open_twin)(koshi_stepper *twin, const koshi_stepper *first); /* see koshi_stepper_twin */
} koshi_backend;

extern const koshi_backend koshi_backend_reference, koshi_backend_cpu, koshi_backend_gpu;

struct koshi_stepper {
    const koshi_backend *backend;
    koshi_plan plan; /* with the state laid out; its arrays are still the caller's */
    koshi_device device;
    koshi_arena arena;
    char description[200]; /* begins with the back end's name */
    double bytes;          /* in use on the device */
    koshi_form form;
    bool takes_readings;
    int room_for_twins; /* how many more runs of its plan would step beside it, each on a part of the device */
    /* Of one that stands above others. If they hold copies of the fields, those have plans of their own. */
    koshi_stepper **members;
    int member_count;
    const koshi_plan *member_plans;
    double *notes; /* what it keeps beside their state, for a checkpoint to hold too */
    int note_count;
    struct koshi_mover *mover; /* a GPU's, once it has been needed */
};

/* `device` is not `auto`. The caller closes *out, even after a failure. */
koshi_status koshi_stepper_open(const koshi_plan *plan, koshi_device device, koshi_diagnostics *diag,
                                koshi_stepper **out);
void koshi_stepper_close(koshi_stepper *stepper); /* accepts NULL */

/* Another stepper of the same plan, for one that has room for it and has taken no step. It is closed first, even after
 * a failure. */
koshi_status koshi_stepper_twin(const koshi_stepper *first, koshi_stepper **out);

/* The back end's `advance`, and the readings if it takes none itself. */
koshi_status koshi_stepper_advance(koshi_stepper *stepper, const koshi_batch *batch);

/* Copies pieces of the state out of the back end, or into it. A piece of KOSHI_PART_SKIN goes alone, and to or from
 * host memory. */
koshi_status koshi_stepper_move(koshi_stepper *stepper, const koshi_piece *pieces, int count, koshi_packed packed,
                                bool inward);

#endif
