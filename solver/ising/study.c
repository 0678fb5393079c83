#include "solver/ising/study.h"

#include "parser/ising/keys.h"

koshi_status koshi_ising_read_study(koshi_job *job, koshi_ising_study *study) {
    *study = (koshi_ising_study){.job = job};
    const koshi_ising_model *model = &study->model;
    KOSHI_TRY(koshi_read_ising(&job->scope, job->input.root, &study->model));
    job->keeps_checkpoints = true; /* so that the run can be extended */
    KOSHI_NEW(job->arena, study->records, koshi_ising_row_count(model));
    KOSHI_NEW(job->arena, study->stills, model->beta.count);
    KOSHI_NEW(job->arena, study->steps_taken, model->beta.count);
    if (model->frames && job->options.plots)
        KOSHI_NEW(job->arena, study->animations, model->beta.count);
    for (int row = 0; row < koshi_ising_row_count(model); row++)
        study->records[row] = koshi_ising_make_record(model, row);
    for (int t = 0; t < model->beta.count; t++) {
        study->stills[t] = koshi_ising_make_film(&study->records->series.lattice, 1);
        if (study->animations)
            study->animations[t] = koshi_ising_make_film(&study->records->series.lattice, model->frames);
    }
    return KOSHI_OK;
}

static koshi_status prepare_tempering(koshi_ising_study *study) {
    const koshi_values *beta = &study->model.beta;
    KOSHI_NEW(study->job->arena, study->energies, koshi_ising_chain_count(&study->model));
    KOSHI_NEW(study->job->arena, study->ladder, beta->count);
    for (int t = 0; t < beta->count; t++) {
        int rung = 0;
        for (int other = 0; other < beta->count; other++)
            rung += beta->values[other] < beta->values[t] || (beta->values[other] == beta->values[t] && other < t);
        study->ladder[rung] = t;
    }
    return KOSHI_OK;
}

static double lattice_bytes(const koshi_ising_study *study) {
    return study->model.beta.count * (double)koshi_ising_lattice_count(&study->model) *
           (double)study->records->series.lattice.sites;
}

koshi_status koshi_ising_allocate_study(koshi_ising_study *study) {
    koshi_arena *arena = study->job->arena;
    for (int row = 0; row < koshi_ising_row_count(&study->model); row++)
        KOSHI_TRY(koshi_ising_allocate_record(arena, &study->records[row]));
    for (int t = 0; t < study->model.beta.count; t++) {
        KOSHI_NEW(arena, study->stills[t].bits, study->stills[t].frame_bytes);
        if (study->animations)
            KOSHI_NEW(arena, study->animations[t].bits, study->animations[t].frames * study->animations[t].frame_bytes);
    }
    if (study->model.snapshot_every)
        KOSHI_NEW(arena, study->lattices, lattice_bytes(study));
    return study->model.exchange_every ? prepare_tempering(study) : KOSHI_OK;
}

double koshi_ising_study_bytes(const koshi_ising_study *study) {
    const koshi_ising_model *model = &study->model;
    const double frames = 1 + (study->animations ? model->frames : 0);
    double bytes = lattice_bytes(study) + model->beta.count * frames * (double)study->stills->frame_bytes;
    for (int row = 0; row < koshi_ising_row_count(model); row++)
        bytes += koshi_ising_record_bytes(&study->records[row]);
    return bytes;
}
