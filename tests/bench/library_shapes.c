/* Times a random medium through the library: library_shapes SHAPES FILE THREADS MIX. Prints the seconds of each stage.
 */
#include "common/system.h"
#include "solver/koshi.h"

#include <stdint.h>
#include <stdlib.h>
#include <string.h>

static double uniform(uint64_t *seed, double low, double high) {
    *seed = *seed * 6364136223846793005U + 1442695040888963407U;
    return low + (high - low) * (double)(*seed >> 11) * 0x1p-53;
}

/* Shapes of two to six cells across, anywhere among 300 cells a side. `mix` is "patches" of metal, "boxes" of metal and
 * two dielectrics, or "all": such boxes, spheres and oblique rods. */
static void build(koshi_document *model, long shapes, const char *mix) {
    static const char *const materials[] = {"glass", "pec", "ceramic", "glass"};
    uint64_t seed = 1;
    koshi_set(model, "",
              "{units: {length: mm, frequency: GHz}, frequencies: 5, boundary: mur, plane_wave: {theta: 0}}");
    koshi_set(model, "mesh", "{x: &a {lines: [0, 300], cells: 300}, y: *a, z: *a}");
    koshi_set(model, "materials", "{glass: {epsilon: 4}, ceramic: {epsilon: 9}}");
    for (long s = 0; s < shapes; s++) {
        const double x = uniform(&seed, 15, 285), y = uniform(&seed, 15, 285), z = uniform(&seed, 15, 285);
        const double r = uniform(&seed, 1, 3);
        if (strcmp(mix, "patches") == 0)
            koshi_add(model, "geometry", "{shape: box, material: pec, x: [%g, %g], y: [%g, %g], z: %d}", x - r, x + r,
                      y - r, y + r, (int)z);
        else if (s % 3 == 0 || strcmp(mix, "boxes") == 0)
            koshi_add(model, "geometry", "{shape: box, material: %s, x: [%g, %g], y: [%g, %g], z: [%g, %g]}",
                      materials[s % 4], x - r, x + r, y - r, y + r, z - r, z + r);
        else if (s % 3 == 1)
            koshi_add(model, "geometry", "{shape: sphere, material: %s, center: [%g, %g, %g], radius: %g}",
                      materials[s % 4], x, y, z, r);
        else
            koshi_add(model, "geometry",
                      "{shape: cylinder, material: %s, from: [%g, %g, %g], to: [%g, %g, %g], radius: 1}",
                      materials[s % 4], x - r, y - r, z, x + r, y + r, z + 1);
    }
}

int main(int argc, char **argv) {
    if (argc != 5)
        return 2;
    const koshi_solve_options options = {.device = "cpu", .threads = (int)strtol(argv[3], NULL, 10)};
    koshi_document *built, *loaded;
    koshi_error error;
    double marks[5] = {koshi_seconds()};
    koshi_document_create("fdtd", &built, &error);
    build(built, strtol(argv[1], NULL, 10), argv[4]);
    marks[1] = koshi_seconds();
    koshi_status status = koshi_document_write(built, argv[2], &error);
    koshi_document_destroy(built);
    marks[2] = koshi_seconds();
    if (status == KOSHI_OK)
        status = koshi_document_load(argv[2], &loaded, &error);
    marks[3] = koshi_seconds();
    if (status != KOSHI_OK || koshi_validate(loaded, &options, NULL, &error) != KOSHI_OK) {
        fprintf(stderr, "%s\n", error.message);
        return 1;
    }
    koshi_document_destroy(loaded);
    marks[4] = koshi_seconds();
    printf("%.3f %.3f %.3f %.3f\n", marks[1] - marks[0], marks[2] - marks[1], marks[3] - marks[2], marks[4] - marks[3]);
    return 0;
}
