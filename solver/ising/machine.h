/* The device that samples a set of studies. */
#ifndef KOSHI_SOLVER_ISING_MACHINE_H
#define KOSHI_SOLVER_ISING_MACHINE_H

#include "solver/ising/study.h"

typedef struct {
    const koshi_ising_backend *backend;
    koshi_gpu gpu;
    int gpu_index, threads;
    char name[sizeof((koshi_job *)0)->device];
    double host_memory, chain_memory; /* bytes left for records, and for chains; the same memory unless on a GPU */
} koshi_ising_machine;

/* `auto` takes whichever of the CPU and the first CUDA device should finish sooner. Close `machine` whatever the
 * outcome. */
koshi_status koshi_ising_open_machine(const koshi_device *device, koshi_ising_study *const *studies, int count,
                                      koshi_diagnostics *diag, koshi_ising_machine *machine);
void koshi_ising_close_machine(koshi_ising_machine *machine);

/* Bytes that the chains of one ensemble take, which must be on the device together. */
double koshi_ising_ensemble_bytes(const koshi_ising_machine *machine, const koshi_ising_study *study);

/* Sets memory aside for the study's records, or refuses a study that does not fit. */
koshi_status koshi_ising_admit(koshi_ising_machine *machine, const koshi_ising_study *study);

/* A rough forecast of the solving time, without starting the device. */
double koshi_ising_forecast_seconds(const koshi_ising_backend *backend, int threads, koshi_ising_study *const *studies,
                                    int count);

#endif
