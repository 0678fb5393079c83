#include "solver/ising/machine.h"

#include "common/simd.h"
#include "kernels/device/choice.h"
#include "solver/team/orders.h"

#include <math.h>

#define GPU_START_SECONDS 0.35
#define BUFFER_BYTES 100e6 /* for a batch's samples, and what a driver needs beside the chains */

/* What one step of one chain costs, in ns: `latency` however small the lattice, and `per_site` with the device full.
 * These follow the measurements in docs/performance.md. */
typedef struct {
    double latency, per_site;
} step_cost;

/* Away from the transition a Wolff cluster has about |1 - K / Kc|^-gamma sites, and at it N^(gamma / (d nu)). */
static double cluster_size(const koshi_ising_series *series) {
    const double sites = (double)series->lattice.sites;
    const double distance = 1 - series->setting.beta * fabs(series->setting.coupling) /
                                    koshi_ising_critical_coupling(series->lattice.dimensions);
    const bool square = series->lattice.dimensions == 2;
    return fmin(pow(fmax(distance, 1e-12), square ? -1.75 : -1.24),
                distance < -0.01 ? sites : pow(sites, square ? 0.875 : 0.655));
}

static step_cost cost_on_cpu(const koshi_ising_series *series) {
    const koshi_ising_lattice *lattice = &series->lattice;
    const double vector_factor[] = {3.5, 1.5, 1};
    if (koshi_ising_is_packed(&series->setting))
        return (step_cost){400 + 15.0 * fmin(lattice->rows, 256),
                           (lattice->has_two_colours ? 0.25 : 0.35) * vector_factor[koshi_simd_level()]};
    if (series->setting.algorithm == KOSHI_ISING_WOLFF)
        return (step_cost){100, 10.0 * lattice->dimensions + 80 / cluster_size(series)};
    return (step_cost){200, series->setting.algorithm == KOSHI_ISING_SWENDSEN_WANG ? 8 : 4.5};
}

static step_cost cost_on_gpu(const koshi_ising_series *series) {
    const double sites = (double)series->lattice.sites;
    if (koshi_ising_is_packed(&series->setting))
        return series->lattice.has_two_colours ? (step_cost){5000, 0.0006} : (step_cost){12000, 0.001};
    if (series->setting.algorithm == KOSHI_ISING_WOLFF) {
        const double size = cluster_size(series), cluster_ns = 1000 * (2 + fmin(sqrt(size), 200));
        /* After a hot start the first clusters are tiny, whatever the temperature. */
        const double first_clusters_ns = series->setting.cold ? 0 : 1000 * sites;
        return (step_cost){sites / size * cluster_ns +
                               first_clusters_ns / (double)(series->setting.warmup + series->setting.steps),
                           0.2};
    }
    return (step_cost){15000, series->setting.algorithm == KOSHI_ISING_SWENDSEN_WANG ? 0.032 : 0.009};
}

/* The time is that of all the work at full speed, or of the longest chain if that cannot be shared out. */
double koshi_ising_forecast_seconds(const koshi_ising_backend *backend, int threads, koshi_ising_study *const *studies,
                                    int count) {
    const double reference_ns_per_site = 100, chains_at_once_on_gpu = 500, sites_per_thread = 65536, barriers_ns = 8000;
    double total_ns = 0, longest_ns = 0;
    for (int s = 0; s < count; s++)
        for (int row = 0; row < koshi_ising_row_count(&studies[s]->model); row++) {
            const koshi_ising_series *series = &studies[s]->records[row].series;
            const double sites = (double)series->lattice.sites,
                         steps = (double)(series->setting.warmup + series->setting.steps);
            if (backend == &koshi_ising_reference) {
                total_ns += series->replicas * steps * sites * reference_ns_per_site;
            } else if (backend == &koshi_ising_cuda) {
                const step_cost cost = cost_on_gpu(series);
                total_ns += series->replicas * steps * (cost.latency / chains_at_once_on_gpu + sites * cost.per_site);
                longest_ns = fmax(longest_ns, steps * cost.latency);
            } else {
                const step_cost cost = cost_on_cpu(series);
                const double alone_ns = steps * (cost.latency + sites * cost.per_site);
                const double team = series->setting.algorithm == KOSHI_ISING_WOLFF
                                        ? 1
                                        : fmin(threads, fmax(1, floor(sites / sites_per_thread)));
                total_ns += series->replicas * alone_ns / threads;
                longest_ns = fmax(longest_ns, alone_ns / team + (team > 1 ? steps * barriers_ns : 0));
            }
        }
    return 1e-9 * fmax(total_ns, longest_ns);
}

static koshi_status open_gpu(koshi_ising_machine *machine, const koshi_ising_study *study, koshi_diagnostics *diag) {
    const koshi_device own =
        koshi_seat_device(study->job->options.team, (koshi_device){KOSHI_DEVICE_CUDA, machine->gpu_index});
    machine->gpu_index = own.index;
    return koshi_gpu_open(KOSHI_DEVICE_CUDA, own.index, diag, &machine->gpu);
}

typedef struct {
    koshi_ising_study *const *studies;
    int count;
} workload;

/* The kernels are bound by integer arithmetic, which a card has in step with its floats. */
static double gpu_seconds(const void *job, koshi_device_kind kind, const koshi_gpu_properties *gpu) {
    const workload *work = job;
    (void)kind;
    return GPU_START_SECONDS +
           koshi_ising_forecast_seconds(&koshi_ising_cuda, 1, work->studies, work->count) / fmin(1, gpu->float_rate);
}

static bool open_gpu_if_sooner(koshi_ising_machine *machine, koshi_ising_study *const *studies, int count,
                               koshi_diagnostics *diag) {
    const koshi_forecasts forecasts = {koshi_ising_forecast_seconds(&koshi_ising_cpu, machine->threads, studies, count),
                                       gpu_seconds, &(workload){studies, count}};
    const koshi_device chosen = koshi_choose_device(&forecasts, machine->threads, diag);
    if (chosen.kind != KOSHI_DEVICE_CUDA)
        return false;
    machine->gpu_index = chosen.index;
    machine->backend = &koshi_ising_cuda;
    const koshi_status opened = open_gpu(machine, studies[0], diag);
    bool fits = opened == KOSHI_OK;
    for (int s = 0; s < count; s++)
        fits = fits &&
               koshi_ising_ensemble_bytes(machine, studies[s]) + BUFFER_BYTES <= machine->gpu.properties.free_memory;
    if (!fits)
        koshi_warn(diag, KOSHI_NOWHERE, "the GPU %s, so the CPU is used; see 'koshi devices'",
                   opened == KOSHI_OK ? "has too little free memory" : "did not start");
    if (!fits)
        koshi_gpu_close(&machine->gpu);
    return fits;
}

koshi_status koshi_ising_open_machine(const koshi_device *device, koshi_ising_study *const *studies, int count,
                                      koshi_diagnostics *diag, koshi_ising_machine *machine) {
    *machine = (koshi_ising_machine){
        .gpu_index = device->index, .threads = device->threads, .host_memory = koshi_available_memory() - BUFFER_BYTES};
    if (device->kind == KOSHI_DEVICE_OPENCL)
        return koshi_refuse(diag, KOSHI_NOWHERE, "OpenCL serves FDTD only; use --device cuda or --device cpu");
    if (device->kind == KOSHI_DEVICE_CUDA)
        KOSHI_TRY(open_gpu(machine, studies[0], diag));
    machine->chain_memory = machine->host_memory;
    if (device->kind == KOSHI_DEVICE_CUDA ||
        (device->kind == KOSHI_DEVICE_AUTO && open_gpu_if_sooner(machine, studies, count, diag))) {
        machine->backend = &koshi_ising_cuda;
        machine->chain_memory = machine->gpu.properties.free_memory - BUFFER_BYTES;
        snprintf(machine->name, sizeof machine->name, "cuda:%d %s", machine->gpu_index, machine->gpu.properties.name);
    } else if (device->kind == KOSHI_DEVICE_REFERENCE) {
        machine->backend = &koshi_ising_reference;
        snprintf(machine->name, sizeof machine->name, "reference");
    } else {
        machine->backend = &koshi_ising_cpu;
        snprintf(machine->name, sizeof machine->name, "cpu, %d thread%s, %s", device->threads,
                 device->threads > 1 ? "s" : "", koshi_simd_name(koshi_simd_level()));
    }
    return KOSHI_OK;
}

void koshi_ising_close_machine(koshi_ising_machine *machine) {
    koshi_gpu_close(&machine->gpu);
}

double koshi_ising_ensemble_bytes(const koshi_ising_machine *machine, const koshi_ising_study *study) {
    enum { REFERENCE_BYTES_PER_SITE = 6 };
    const double unpacked = machine->backend == &koshi_ising_reference
                                ? REFERENCE_BYTES_PER_SITE * (double)study->records->series.lattice.sites
                                : 0;
    return koshi_ising_chain_count(&study->model) * (koshi_ising_chain_bytes(&study->model.setting) + unpacked);
}

koshi_status koshi_ising_admit(koshi_ising_machine *machine, const koshi_ising_study *study) {
    const koshi_ising_model *model = &study->model;
    const bool on_gpu = machine->backend == &koshi_ising_cuda;
    const double sites = (double)study->records->series.lattice.sites,
                 chains = koshi_ising_ensemble_bytes(machine, study);
    const double records = koshi_ising_study_bytes(study);
    const double in_passing =
        (on_gpu ? chains / koshi_ising_chain_count(model) : chains) + (model->snapshots & KOSHI_ISING_NPY ? sites : 0);
    const bool short_on_gpu = on_gpu && chains > machine->chain_memory;
    if (short_on_gpu || records + in_passing > machine->host_memory) {
        const double need = short_on_gpu ? chains : records + in_passing;
        const double supply = fmax(0, short_on_gpu ? machine->chain_memory : machine->host_memory);
        const int dimensions = study->records->series.lattice.dimensions;
        if (records > in_passing && !short_on_gpu)
            return koshi_refuse(study->job->arena->diag, model->size_where,
                                "the records of this run need %.3g GB, and %.3g GB is free; use fewer temperatures, "
                                "replicas or frames, or raise 'every'",
                                need / 1e9, supply / 1e9);
        return koshi_refuse(study->job->arena->diag, model->size_where,
                            "the lattice needs %.3g GB, and the %s has %.3g GB free; use sides of about %.0f or less%s",
                            need / 1e9, short_on_gpu ? "GPU" : "machine", supply / 1e9,
                            0.95 * pow(sites * supply / need, 1.0 / fmax(dimensions, 1)),
                            model->replicas > 1 ? ", or fewer replicas" : "");
    }
    machine->host_memory -= records;
    machine->chain_memory = on_gpu ? machine->chain_memory : machine->host_memory;
    return KOSHI_OK;
}
