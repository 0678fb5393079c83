#include "parser/fdtd/model.h"

#include "common/numbers.h"

#include "common/numbers.h"
#include <complex.h>
#include <math.h>

#include <stdio.h>

const char *const koshi_axis_names[] = {"x", "y", "z", NULL};
const char *const koshi_wall_names[] = {"mur", "pml", "pec", "pmc", "periodic", NULL};
const char *const koshi_mirror_names[] = {"electric", "magnetic", NULL};
const char *const koshi_polarisation_names[] = {"total", "theta", "phi", "major", "minor", "right", "left", NULL};

koshi_label koshi_name_of(const char *noun, const char *name, int index) {
    koshi_label label;
    int length = 0;
    while (name && name[length] && length < 30) /* whole characters only */
        length += koshi_max(1, koshi_utf8_length(name + length));
    if (length)
        snprintf(label.text, sizeof label.text, "%.10s '%.*s'", noun, koshi_min(length, 33), name);
    else
        snprintf(label.text, sizeof label.text, "%s %d", noun, index + 1);
    for (char *c = label.text; *c; c++) /* a tab would start another cell of a report's table */
        *c = (char)((unsigned char)*c < ' ' ? ' ' : *c);
    return label;
}

int koshi_axis_along(const double direction[3]) {
    for (int a = 0; a < 3; a++)
        if (fabs(direction[(a + 1) % 3]) + fabs(direction[(a + 2) % 3]) < 1e-9 * fabs(direction[a]))
            return a;
    return -1;
}

/* The wave travels along -theta x phi, so one that turns to the right has the second part a quarter period behind. */
void koshi_jones_vector(const koshi_plane_wave *wave, double complex jones[2]) {
    const double complex plain[4][2] = {{1, 0}, {0, 1}, {sqrt(0.5), -I * sqrt(0.5)}, {sqrt(0.5), I * sqrt(0.5)}};
    const double complex *before = plain[wave->polarization];
    const double c = cos(wave->tilt * KOSHI_DEGREE), s = sin(wave->tilt * KOSHI_DEGREE);
    const double turn[2] = {fabs(c) < 1e-14 ? 0 : c, fabs(s) < 1e-14 ? 0 : s}; /* exact at right angles */
    jones[0] = turn[0] * before[0] - turn[1] * before[1];
    jones[1] = turn[1] * before[0] + turn[0] * before[1];
}

double koshi_port_amplitude(const koshi_model *model, int run, int port) {
    for (int earlier = 0; earlier < port && !model->together; earlier++)
        run -= model->ports.items[earlier].amplitude != 0;
    return run == 0 ? model->ports.items[port].amplitude : 0;
}
