#include "postproc/fdtd/touchstone.h"
#include "postproc/fdtd/port_waves.h"

#include <stdlib.h>

static int compare_frequencies(const void *a, const void *b) {
    const double first = **(const double *const *)a, second = **(const double *const *)b;
    return (first > second) - (first < second);
}

/* The format wants each frequency once, rising. */
static int rising_order(const koshi_values *frequencies, const double **order) {
    for (int f = 0; f < frequencies->count; f++)
        order[f] = &frequencies->values[f];
    qsort(order, (size_t)frequencies->count, sizeof(double *), compare_frequencies);
    int distinct = 1;
    for (int f = 1; f < frequencies->count; f++)
        if (*order[f] > *order[distinct - 1] * (1 + 1e-11))
            order[distinct++] = order[f];
    return distinct;
}

koshi_status koshi_write_touchstone(const koshi_answers *answers, koshi_folder *folder) {
    const koshi_recorded_port *ports = answers->recording->ports.items;
    const int n = answers->recording->ports.count;
    if (!answers->scattering)
        return KOSHI_OK;
    const double **order = koshi_allocate(answers->arena, (size_t)answers->frequencies.count, sizeof(double *));
    KOSHI_NEED(order);
    const int count = rising_order(&answers->frequencies, order);
    bool mixed = false;
    for (int p = 1; p < n; p++)
        mixed = mixed || ports[p].impedance != ports[0].impedance;

    char name[40];
    snprintf(name, sizeof name, "sparameters.s%dp", n);
    koshi_file file;
    KOSHI_TRY(koshi_folder_create(folder, name, &file));
    fprintf(file.stream, "! S-parameters from koshi\n");
    for (int p = 0, mode; p < n; p++) {
        const koshi_port_modes *modes = koshi_modes_of_port(answers->recording, p, &mode);
        if (modes ? mode >= modes->lines : ports[p].type == KOSHI_PORT_WAVEGUIDE)
            fprintf(file.stream,
                    "! The waves at waveguide port %d refer to its own mode, not to the resistance below\n", p + 1);
    }
    if (answers->recording->run_count < n)
        fprintf(file.stream, "! Entries between ports that were not driven are unknown, and stand as nan\n");
    fprintf(file.stream, "%s# Hz S RI R %.12g\n", mixed ? "[Version] 2.0\n" : "", ports[0].impedance);
    if (mixed) {
        fprintf(file.stream, "[Number of Ports] %d\n%s[Number of Frequencies] %d\n[Reference]", n,
                n == 2 ? "[Two-Port Data Order] 21_12\n" : "", count);
        for (int p = 0; p < n; p++)
            fprintf(file.stream, " %.12g", ports[p].impedance);
        fprintf(file.stream, "\n[Network Data]\n");
    }
    for (int f = 0; f < count; f++) {
        const double complex *s = answers->scattering + (order[f] - answers->frequencies.values) * n * n;
        fprintf(file.stream, "%.12g", *order[f]);
        for (int entry = 0; entry < n * n;
             entry++) { /* two ports go by columns; more go by rows, four entries to a line */
            const double complex value = s[n == 2 ? entry % 2 * 2 + entry / 2 : entry];
            fprintf(file.stream, "%s %.12g %.12g", n > 2 && entry > 0 && entry % n % 4 == 0 ? "\n " : "",
                    isnan(creal(value)) ? NAN : creal(value), isnan(creal(value)) ? NAN : cimag(value));
        }
        fprintf(file.stream, "\n");
    }
    fprintf(file.stream, "%s", mixed ? "[End]\n" : "");
    return koshi_file_commit(&file, folder->arena->diag);
}
