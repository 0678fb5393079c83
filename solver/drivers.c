/* The kinds of input that koshi solves. */
#include "solver/fdtd/driver.h"
#include "solver/fit/driver.h"
#include "solver/ising/driver.h"

const koshi_driver *koshi_driver_for(koshi_kind kind) {
    static const koshi_driver *const drivers[] = {&koshi_fdtd_driver, &koshi_ising_driver, &koshi_fit_driver};
    return drivers[kind];
}
