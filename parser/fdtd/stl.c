/* Reads STL files, text or binary. Their normals are ignored: the order of the corners says which side is out.
 * Declared in body.h. */
#include "parser/fdtd/body.h"

#include "common/files.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { HEADER_BYTES = 84, TRIANGLE_BYTES = 50 };

typedef struct {
    koshi_arena *arena;
    const char *path;
    koshi_triangle *triangles;
    int count;
} reader;

static uint32_t little_endian(const char *bytes) {
    uint32_t value = 0;
    for (int b = 0; b < 4; b++)
        value |= (uint32_t)(unsigned char)bytes[b] << 8 * b;
    return value;
}

static koshi_status read_binary(reader *r, const char *bytes, int count) {
    KOSHI_NEW(r->arena, r->triangles, count);
    for (; r->count < count; r->count++)
        for (int n = 0; n < 9; n++) {
            const uint32_t bits = little_endian(bytes + HEADER_BYTES + (size_t)r->count * TRIANGLE_BYTES + 12 + 4 * n);
            float value;
            memcpy(&value, &bits, sizeof value);
            if (!isfinite(value))
                return koshi_refuse(r->arena->diag, (koshi_position){r->path, 0, 0},
                                    "triangle %d has a corner that is not a number; export the file again",
                                    r->count + 1);
            r->triangles[r->count].corners[n / 3][n % 3] = value;
        }
    return KOSHI_OK;
}

static bool starts_with(const char *text, const char *word) {
    char first[16] = "";
    const size_t length = strcspn(text, " \t\n");
    memcpy(first, text, length < sizeof first ? length : 0);
    return koshi_same_word(first, word);
}

static koshi_status read_corner(const reader *r, const char **at, int line, double corner[3]) {
    for (int a = 0; a < 3; a++) {
        char *end;
        *at += strspn(*at, " \t");
        corner[a] = strtod(*at, &end);
        if (end == *at || **at == '\n' || !isfinite(corner[a]) || !strchr(" \t\n", *end))
            return koshi_refuse(r->arena->diag, (koshi_position){r->path, line, 1},
                                "a vertex takes three numbers, with points for decimals; export the file again");
        *at = end;
    }
    return KOSHI_OK;
}

static koshi_status read_text(reader *r, const char *at) {
    koshi_triangle triangle = {0};
    int line = 1, corners = 0;
    bool ended = false;
    while (*at) {
        line += *at == '\n';
        if (strchr(" \t\n", *at)) {
            at++;
        } else if (starts_with(at, "solid") || starts_with(at, "endsolid")) { /* any name may follow */
            ended = starts_with(at, "endsolid");
            at += strcspn(at, "\n");
        } else if (starts_with(at, "vertex")) {
            at += strlen("vertex");
            KOSHI_TRY(read_corner(r, &at, line, triangle.corners[corners++ % 3]));
        } else {
            if (starts_with(at, "endloop") && corners != 3)
                return koshi_refuse(r->arena->diag, (koshi_position){r->path, line, 1},
                                    "this facet has %d corners; export the file as triangles", corners);
            if (starts_with(at, "endloop")) {
                KOSHI_APPEND(r->arena, r->triangles, r->count, triangle);
                corners = 0;
            }
            at += strcspn(at, " \t\n");
        }
    }
    if (corners || (r->count && !ended))
        return koshi_refuse(r->arena->diag, (koshi_position){r->path, line, 1},
                            "the file stops before 'endsolid', so it is cut short; export or copy it again");
    return KOSHI_OK;
}

/* Binary files may begin with "solid" too, so the length decides. */
static koshi_status read_triangles(reader *r, koshi_position where) {
    koshi_text bytes, text;
    KOSHI_TRY(koshi_read_file(r->arena, r->path, KOSHI_MAX_ATTACHMENT_BYTES, where, &bytes));
    const double promised = bytes.length >= HEADER_BYTES ? little_endian(bytes.data + HEADER_BYTES - 4) : INFINITY;
    const double spare = (double)bytes.length - HEADER_BYTES - promised * TRIANGLE_BYTES;
    if (spare >= 0 && spare < TRIANGLE_BYTES) {
        KOSHI_TRY(read_binary(r, bytes.data, (int)promised));
    } else if (bytes.length && koshi_decode_text(r->arena, r->path, bytes.data, bytes.length, &text) == KOSHI_OK) {
        KOSHI_TRY(read_text(r, text.data ? text.data : ""));
        koshi_free(r->arena, text.data);
    } else if (bytes.length) {
        return koshi_refuse(r->arena->diag, where,
                            "'%s' is not text, and its length does not fit the triangles that a binary STL header "
                            "would count; export or copy it again",
                            r->path);
    }
    koshi_free(r->arena, bytes.data);
    return r->count ? KOSHI_OK
                    : koshi_refuse(r->arena->diag, where, "'%s' holds no triangles; export it as STL", r->path);
}

koshi_status koshi_load_stl(koshi_model *model, koshi_shape *shape) {
    koshi_unit unit = {KOSHI_LENGTH, model->scope.unit[KOSHI_LENGTH]};
    if (shape->unit && !(koshi_find_unit(shape->unit, strlen(shape->unit), &unit) && unit.dimension == KOSHI_LENGTH))
        return koshi_refuse(model->scope.arena->diag, koshi_where(shape->origin.node, "unit"),
                            "'%.80s' is not a unit of length; use one such as mm, um, mil or in", shape->unit);
    koshi_attachment *file;
    KOSHI_TRY(koshi_attach(model, shape, &file));
    reader r = {model->scope.arena, file->path};
    KOSHI_TRY(read_triangles(&r, koshi_where(shape->origin.node, "file")));
    for (int t = 0; t < r.count; t++)
        for (int n = 0; n < 9; n++)
            r.triangles[t].corners[n / 3][n % 3] *= unit.size;
    return koshi_make_hull(model, shape, r.triangles, r.count, &shape->body);
}
