/* Prints the prisms and the triangles of a model as it was read, in metres and as JSON, for tests of the importers. */
#include "parser/load.h"
#include "parser/read_model.h"

#include <stdio.h>

static void print_shape(const koshi_shape *shape) {
    printf("{\"material\": \"%s\", \"rings\": [[", shape->material ? shape->material : "");
    for (int c = 0, hole = 0; c < shape->corner_count; c++) {
        const bool starts_hole = hole < shape->hole_count && c == shape->hole_starts[hole];
        hole += starts_hole;
        printf("%s[%.12g, %.12g]", starts_hole ? "], [" : c ? ", " : "", shape->corners[c][0], shape->corners[c][1]);
    }
    printf("]], \"triangles\": [");
    for (int n = 0; n < 9 * shape->triangle_count; n++)
        printf("%s%.9g", n ? ", " : "", shape->triangles[n / 9].corners[n / 3 % 3][n % 3]);
    printf("]}\n");
}

static koshi_status list_shapes(koshi_arena *arena, const char *path) {
    koshi_input input;
    koshi_scope scope;
    koshi_model model;
    KOSHI_TRY(koshi_load_input(arena, path, &input));
    KOSHI_TRY(koshi_make_scope(arena, &input, NULL, 0, &scope));
    KOSHI_TRY(koshi_read_model(&scope, input.root, &model));
    for (int s = 0; s < model.geometry.count; s++)
        print_shape(&model.geometry.items[s]);
    return KOSHI_OK;
}

int main(int count, char **arguments) {
    static koshi_diagnostics diag;
    koshi_arena arena = {.diag = &diag};
    const koshi_status status = count == 2 ? list_shapes(&arena, arguments[1]) : KOSHI_EINPUT;
    for (int w = 0; w < diag.warning_count && w < KOSHI_MAX_WARNINGS; w++)
        fprintf(stderr, "%s\n", diag.warnings[w]);
    if (status != KOSHI_OK)
        fprintf(stderr, "%s\n", diag.error);
    koshi_arena_release(&arena);
    return status == KOSHI_OK ? 0 : 2;
}
