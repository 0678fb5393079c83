#include "solver/fdtd/saved_run.h"

#include "common/numbers.h"
#include "kernels/fdtd/seams.h"
#include "postproc/fdtd/recording_file.h"
#include "solver/team/spread_plan.h"

#include <string.h>

/* Up to the end of the last member: the padding after it holds anything. */
#define HASH_EACH(hash, items, count, last_member)                                                                     \
    for (int item = 0; item < (count); item++)                                                                         \
    (hash) =                                                                                                           \
        koshi_hash(hash, &(items)[item], offsetof(__typeof__(*(items)), last_member) + sizeof((items)->last_member))

static uint64_t hash_number(uint64_t hash, double number) {
    unsigned char bytes[sizeof number];
    memcpy(bytes, &number, sizeof number);
    return koshi_hash(hash, bytes, sizeof bytes);
}

uint64_t koshi_problem_fingerprint(const koshi_problem *problem) {
    const koshi_plan *plan = &problem->plan;
    const koshi_grid *grid = &plan->grid;
    const double facts[] = {grid->size[0],
                            grid->size[1],
                            grid->size[2],
                            problem->mesh.dt,
                            problem->sources.pulse.rate,
                            problem->sources.pulse.middle,
                            problem->sources.pulse.carrier,
                            problem->schedule.check_every,
                            problem->schedule.first_check,
                            problem->schedule.sample_interval,
                            problem->branches.signal_count,
                            problem->model.run.decay,
                            koshi_ids_checksum(problem)};
    uint64_t hash = KOSHI_HASH_START;
    for (size_t f = 0; f < KOSHI_COUNT(facts); f++)
        hash = hash_number(hash, facts[f]);
    hash = koshi_hash(hash, grid->mur, sizeof grid->mur);
    hash = koshi_hash(hash, grid->periodic, sizeof grid->periodic);
    hash = koshi_hash(hash, grid->wave, sizeof grid->wave);
    hash = koshi_hash(hash, plan->tables.lines, 3 * KOSHI_LINES * (size_t)grid->line_stride * sizeof(float));
    hash = koshi_hash(hash, problem->monitors.frequencies.values, (size_t)plan->frequency_count * sizeof(double));
    HASH_EACH(hash, plan->tables.media, 2 * grid->id_count, layer_rate);
    HASH_EACH(hash, plan->tables.poles, grid->id_count * grid->pole_count, used);
    HASH_EACH(hash, plan->skin_poles, grid->id_count * grid->skin_pole_count, used);
    HASH_EACH(hash, plan->tables.edges, grid->edge_count, update);
    HASH_EACH(hash, plan->monitors, plan->monitor_count, weight);
    const koshi_lighting *lighting = &problem->lighting;
    HASH_EACH(hash, lighting->channels.items, lighting->channels.count, width);
    if (lighting->channels.count)
        hash = koshi_hash(koshi_hash(hash, lighting->travel, sizeof lighting->travel), lighting->jones,
                          sizeof lighting->jones);
    for (int p = 0; p < problem->model.ports.count; p++)
        hash = hash_number(hash_number(hash, problem->model.ports.items[p].amplitude),
                           problem->model.ports.items[p].delay);
    return hash;
}

/* The place and value of each float that is not zero, and then a place past the end. */
static void transfer_sparse(koshi_archive *archive, float *floats, uint32_t count) {
    uint32_t place = 0;
    if (archive->reading)
        memset(floats, 0, count * sizeof *floats);
    for (; archive->status == KOSHI_OK; place++) {
        while (!archive->reading && place < count && floats[place] == 0)
            place++;
        KOSHI_ARCHIVE(archive, place);
        if (place >= count)
            return;
        KOSHI_ARCHIVE(archive, floats[place]);
    }
}

/* They are all of one size. */
static koshi_status transfer_pieces(koshi_archive *archive, koshi_stepper *stepper, const koshi_piece *pieces,
                                    int count, float *buffer) {
    const koshi_packed packed = {buffer};
    if (!archive->reading)
        KOSHI_TRY(koshi_stepper_move(stepper, pieces, count, packed, false));
    if (pieces->part == KOSHI_PART_SKIN)
        transfer_sparse(archive, buffer, (uint32_t)koshi_piece_floats(pieces));
    else
        koshi_archive_bytes(archive, buffer, (size_t)count * (size_t)koshi_piece_floats(pieces) * sizeof(float));
    KOSHI_TRY(archive->status);
    return archive->reading ? koshi_stepper_move(stepper, pieces, count, packed, true) : KOSHI_OK;
}

/* A few planes at a time. The order in the file is that of the whole part, however it is cut. */
static koshi_status transfer_part(koshi_archive *archive, koshi_stepper *stepper, const koshi_piece *whole,
                                  float *buffer, koshi_index room) {
    const koshi_index floats = koshi_piece_floats(whole);
    if (floats <= room)
        return floats ? transfer_pieces(archive, stepper, whole, 1, buffer) : KOSHI_OK;
    const int planes = whole->box.high[0] - whole->box.low[0];
    const int at_once = (int)(room / (floats / whole->values / planes));
    koshi_piece piece = *whole;
    piece.values = 1;
    for (piece.first_value = 0; piece.first_value < whole->values; piece.first_value++)
        for (piece.box.low[0] = whole->box.low[0]; piece.box.low[0] < whole->box.high[0]; piece.box.low[0] += at_once) {
            piece.box.high[0] = koshi_min(whole->box.high[0], piece.box.low[0] + at_once);
            KOSHI_TRY(transfer_pieces(archive, stepper, &piece, 1, buffer));
        }
    return KOSHI_OK;
}

static koshi_status transfer_parts(koshi_archive *archive, koshi_stepper *stepper, const koshi_plan *plan,
                                   bool closed) {
    enum { BUFFER_FLOATS = 1 << 18, EDGES_AT_ONCE = 256 }; /* each move waits for a GPU */
    const koshi_index room = 2 * plan->grid.stride[0] + BUFFER_FLOATS;
    const int first_monitor = koshi_first_monitor_part(plan);
    float *buffer;
    KOSHI_NEW(archive->arena, buffer, room);
    koshi_status status = KOSHI_OK;
    for (int part = closed ? first_monitor : 0, count; part < first_monitor + plan->monitor_count && status == KOSHI_OK;
         part += count) {
        koshi_piece pieces[EDGES_AT_ONCE];
        count = part < KOSHI_PART_EDGES ? 1 : koshi_clamp(first_monitor - part, 1, EDGES_AT_ONCE);
        for (int n = 0; n < count; n++)
            pieces[n] = koshi_whole_part(plan, part + n);
        status = count > 1 ? transfer_pieces(archive, stepper, pieces, count, buffer)
                           : transfer_part(archive, stepper, pieces, buffer, room);
    }
    koshi_free(archive->arena, buffer);
    return status;
}

static koshi_status transfer_state(koshi_archive *archive, const koshi_saved_run *saved) {
    koshi_stepper *stepper = saved->stepper;
    if (archive->format > 2 && stepper->note_count)
        koshi_archive_bytes(archive, stepper->notes, (size_t)stepper->note_count * sizeof *stepper->notes);
    for (int m = 0; m < stepper->member_count && stepper->member_plans; m++)
        KOSHI_TRY(transfer_parts(archive, stepper->members[m], &stepper->member_plans[m], saved->closed));
    if (stepper->member_plans)
        return KOSHI_OK;
    KOSHI_TRY(transfer_parts(archive, stepper, &saved->problem->plan, saved->closed));
    const bool leaves_pipeline = saved->form == KOSHI_FORM_PIPELINE && stepper->form != KOSHI_FORM_PIPELINE;
    return leaves_pipeline && !saved->closed ? koshi_complete_seams(stepper, &saved->problem->plan) : KOSHI_OK;
}

static koshi_status transfer_description(koshi_archive *archive, void *context) {
    koshi_recording *description = context;
    if (archive->format > 1) {
        KOSHI_ARCHIVE(archive, description->fingerprint);
        koshi_transfer_description(archive, description);
    }
    return archive->status;
}

koshi_status koshi_describe_saved_run(koshi_folder *folder, int excitation, koshi_recording *out) {
    const uint64_t fingerprint = koshi_stored_fingerprint(folder, KOSHI_EXCITATION_STEM, excitation);
    *out = (koshi_recording){0};
    return koshi_peek_at_checkpoint(
        &(koshi_checkpoint){folder, KOSHI_EXCITATION_STEM, excitation, fingerprint, transfer_description, out});
}

static koshi_status transfer_head(koshi_archive *archive, void *context) {
    koshi_saved_run *saved = context;
    const koshi_problem *problem = saved->problem;
    koshi_run_record *run = saved->run;
    koshi_recording description = archive->reading ? (koshi_recording){0} : *saved->description;
    KOSHI_TRY(transfer_description(archive, &description));
    saved->form = (int)saved->stepper->form;
    int *const counts[] = {&saved->closed, &saved->form, &run->steps, &run->converged, &run->test_count};
    for (size_t c = 0; c < KOSHI_COUNT(counts); c++)
        KOSHI_ARCHIVE(archive, *counts[c]);
    KOSHI_ARCHIVE(archive, saved->seconds);
    KOSHI_TRY(archive->status);
    if (run->steps > problem->schedule.step_limit)
        return koshi_refuse(archive->arena->diag, koshi_where(problem->model.origin.node, "run"),
                            "the checkpoint is at step %d, past the limit of %d; raise the limit, or run without "
                            "--resume",
                            run->steps, problem->schedule.step_limit);
    const bool is_from_cpu = saved->form == KOSHI_FORM_HOST;
    if (saved->closed || is_from_cpu == (saved->stepper->form == KOSHI_FORM_HOST))
        return KOSHI_OK;
    return koshi_refuse(archive->arena->diag, KOSHI_NOWHERE,
                        "the checkpoint was written on %s, and %s keeps its fields in another form; name the same kind "
                        "of device with --device, or run without --resume",
                        is_from_cpu ? "the CPU" : "a GPU", saved->stepper->description);
}

koshi_status koshi_transfer_saved_run(koshi_archive *archive, void *context) {
    const koshi_saved_run *saved = context;
    koshi_run_record *run = saved->run;
    KOSHI_TRY(transfer_head(archive, context));
    run->tests = koshi_archive_array(archive, run->tests, (size_t)run->test_count, sizeof *run->tests);
    run->signals = koshi_archive_array(archive, run->signals, (size_t)run->steps,
                                       (size_t)saved->problem->branches.signal_count * sizeof(double));
    for (int t = 0; archive->status == KOSHI_OK && t < run->test_count; t++)
        if (!(run->tests[t].steps >= 0 && run->tests[t].steps <= run->steps))
            archive->status = KOSHI_EIO;
    if (archive->format > 1) {
        run->watched = koshi_archive_array(archive, run->watched,
                                           koshi_watched_values(&saved->description->watch, run->steps), sizeof(float));
        KOSHI_TRY(koshi_transfer_extrapolated_sums(
            archive, &saved->problem->plan, saved->closed ? &(koshi_extrapolated_sums){0} : saved->extrapolated));
    }
    KOSHI_TRY(archive->status);
    return transfer_state(archive, saved);
}

koshi_status koshi_judge_saved_runs(koshi_folder *folder, const koshi_problem *problem, uint64_t fingerprint,
                                    koshi_stepper *stepper) {
    koshi_saved_run saved = {problem, stepper, &(koshi_run_record){0}};
    for (int excitation = 0; excitation < problem->schedule.excitations; excitation++)
        if (koshi_has_checkpoint(folder, KOSHI_EXCITATION_STEM, excitation))
            KOSHI_TRY(koshi_peek_at_checkpoint(
                &(koshi_checkpoint){folder, KOSHI_EXCITATION_STEM, excitation, fingerprint, transfer_head, &saved}));
    return KOSHI_OK;
}
