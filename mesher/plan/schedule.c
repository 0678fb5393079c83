#include "mesher/plan/schedule.h"

#include "common/numbers.h"

#include <math.h>

/* Whether a source is already on at time zero, which spreads its spectrum over all frequencies. */
static bool starts_abruptly(const koshi_scene *scene, const koshi_sources *sources) {
    const koshi_model *model = scene->model;
    double earliest = koshi_has_plane_wave(model) ? INFINITY : 0;
    for (int p = 0; p < model->ports.count; p++)
        earliest = fmin(earliest, model->ports.items[p].delay);
    for (int s = 0; s < model->geometry.count && koshi_has_plane_wave(model); s++) {
        double corner[3];
        for (int a = 0; a < 3; a++)
            corner[a] =
                sources->waves[0].travel[a] > 0 ? scene->geometry.solids[s].low[a] : scene->geometry.solids[s].high[a];
        earliest = fmin(earliest, koshi_wave_delay(&sources->waves[0], corner) + sources->pulse.phase_delay);
    }
    return sources->pulse.rate * (sources->pulse.middle + earliest) < 3;
}

koshi_schedule koshi_choose_schedule(const koshi_scene *scene, const koshi_sources *sources,
                                     const koshi_monitors *monitors) {
    enum { TRIP = 3, LONGEST_INTERVAL = 60, LONGEST_CHECK = 480 }; /* intervals of whole trips suit the back ends */
    const koshi_model *model = scene->model;
    const double dt = scene->mesh->dt;
    /* The pulse's highest frequency must not alias onto the highest one that is monitored. */
    double highest = 0;
    for (int f = 0; f < monitors->frequencies.count; f++)
        highest = fmax(highest, monitors->frequencies.values[f]);
    const int interval =
        starts_abruptly(scene, sources)
            ? 1
            : (int)fmax(1, fmin(LONGEST_INTERVAL, 1 / ((highest + sources->pulse.top_frequency) * dt)));
    koshi_schedule schedule = {.sample_interval = interval < TRIP ? interval : interval / TRIP * TRIP};

    const int rhythm = 2 * (interval < TRIP ? TRIP : schedule.sample_interval); /* batches then all have one shape */
    const int period = (int)fmax(60, fmin(LONGEST_CHECK, 1 / (koshi_band_centre(model) * dt)));
    schedule.check_every = model->run.check_every ? model->run.check_every : koshi_max(1, period / rhythm) * rhythm;
    schedule.first_check = model->openfdtd ? 1 : schedule.check_every;
    const double natural = (sources->pulse.end + koshi_mesh_diagonal(scene->mesh) / KOSHI_C0) / dt;
    schedule.step_limit = model->run.steps ? model->run.steps : (int)fmin(1e9, 200 * ceil(natural));
    /* Current soaks into real metal at rates down to half the lowest frequency. That tail is too faint for any stop
     * test, and yet it is much of the small loss there. */
    if (scene->surfaces.list.count && !model->openfdtd && model->run.decay <= 1e-4)
        schedule.least_steps = (int)fmin(1e9, fmin(12 * natural, 1.2 / (model->lowest_frequency * dt)));
    schedule.excitations = koshi_run_count(model);

    /* Watch points are sampled whenever the monitors are, and often enough to leave a fit some choice of stride. */
    schedule.watch_interval =
        (int)fmax(1, fmin(schedule.sample_interval, koshi_nyquist_steps(&sources->pulse, dt) / 2));
    while (schedule.sample_interval % schedule.watch_interval)
        schedule.watch_interval--;
    return schedule;
}
