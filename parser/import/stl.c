#include "parser/import/stl.h"

#include "common/files.h"
#include "common/numbers.h"
#include "parser/fdtd/attachments.h"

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

#define BLANKS " \t\v\f"

/* In either case. */
static bool starts_with(const char *text, const char *word) {
    while (*word && (*text | 0x20) == *word)
        text++, word++;
    return !*word && strchr(BLANKS "\n", *text);
}

static const char *next_word(const char *at) {
    at += strcspn(at, BLANKS "\n");
    return at + strspn(at, BLANKS);
}

/* Takes `endloop` and `end loop` alike. */
static bool ends(const char *at, const char *part) {
    if (starts_with(at, "end"))
        return starts_with(next_word(at), part);
    return (at[0] | 0x20) == 'e' && (at[1] | 0x20) == 'n' && (at[2] | 0x20) == 'd' && starts_with(at + 3, part);
}

/* A solid's name may hold any words. It runs to the end of the line, unless the whole file is one line. */
static const char *past_name(const char *at) {
    do
        at = next_word(at);
    while (*at && *at != '\n' && !(starts_with(at, "facet") && starts_with(next_word(at), "normal")));
    return at;
}

static koshi_status read_corner(const reader *r, const char **at, int line, double corner[3]) {
    bool sound = true;
    for (int a = 0; a < 3 && sound; a++) {
        char *end;
        *at = next_word(*at);
        corner[a] = strtod(*at, &end);
        sound = end > *at && **at != '\n' && isfinite(corner[a]) && strchr(BLANKS "\n", *end);
    }
    *at = next_word(*at);
    if (sound && !(**at && strchr("+-.0123456789", **at)))
        return KOSHI_OK;
    return koshi_refuse(r->arena->diag, (koshi_position){r->path, line, 1},
                        "a vertex takes three numbers, with points for decimals; export the file again");
}

static koshi_status read_text(reader *r, const char *at) {
    koshi_triangle triangle = {0};
    int line = 1, corners = 0;
    bool ended = false;
    while (*at) {
        if (*at == '\n') {
            line++;
            at++;
        } else if (starts_with(at, "vertex")) {
            KOSHI_TRY(read_corner(r, &at, line, triangle.corners[corners++ % 3]));
            ended = false;
        } else if (starts_with(at, "solid") || ends(at, "solid")) {
            ended = ends(at, "solid");
            at = past_name(at);
        } else {
            if (ends(at, "loop") && corners != 3)
                return koshi_refuse(r->arena->diag, (koshi_position){r->path, line, 1},
                                    "this facet has %d corners; export the file as triangles", corners);
            if (ends(at, "loop")) {
                KOSHI_APPEND(r->arena, r->triangles, r->count, triangle);
                corners = 0;
            }
            at = next_word(at);
        }
    }
    if (corners || (r->count && !ended))
        return koshi_refuse(r->arena->diag, (koshi_position){r->path, line, 1},
                            "the file stops before 'endsolid', so it is cut short; export or copy it again");
    return KOSHI_OK;
}

/* How many triangles a binary file has, or -1 if it is none. It may begin with "solid" too, so the length decides. Some
 * programs never go back to fill in the count, and some pad the file with zeros. */
static int count_binary_triangles(const koshi_text *bytes) {
    if (bytes->length < HEADER_BYTES)
        return -1;
    const size_t promised = little_endian(bytes->data + HEADER_BYTES - 4), body = bytes->length - HEADER_BYTES;
    if (promised == 0 && body % TRIANGLE_BYTES == 0)
        return (int)(body / TRIANGLE_BYTES);
    if (promised > body / TRIANGLE_BYTES)
        return -1;
    size_t used = body;
    while (used > 0 && bytes->data[HEADER_BYTES + used - 1] == 0)
        used--;
    return used < (promised + 1) * TRIANGLE_BYTES ? (int)promised : -1;
}

static koshi_status read_triangles(reader *r, koshi_position where) {
    koshi_text bytes, text;
    KOSHI_TRY(koshi_read_file(r->arena, r->path, KOSHI_MAX_ATTACHMENT_BYTES, where, &bytes));
    const int binary_count = count_binary_triangles(&bytes);
    if (binary_count >= 0) {
        KOSHI_TRY(read_binary(r, bytes.data, binary_count));
    } else if (bytes.length) {
        const koshi_status decoded = koshi_decode_text(r->arena, r->path, bytes.data, bytes.length, &text);
        if (decoded == KOSHI_EINPUT)
            return koshi_refuse(r->arena->diag, where,
                                "'%s' is not text, and its length does not fit the triangles that a binary STL header "
                                "would count; export or copy it again",
                                r->path);
        KOSHI_TRY(decoded);
        KOSHI_TRY(read_text(r, text.data));
        koshi_free(r->arena, text.data);
    }
    koshi_free(r->arena, bytes.data);
    return r->count ? KOSHI_OK
                    : koshi_refuse(r->arena->diag, where, "'%s' holds no triangles; export it as STL", r->path);
}

static double twice_the_area(const koshi_triangle *t) {
    const double *p = t->corners[0], *q = t->corners[1], *r = t->corners[2];
    double square = 0;
    for (int a = 0, b = 1; a < 3; a++, b = (b + 1) % 3)
        square += pow((q[a] - p[a]) * (r[b] - p[b]) - (q[b] - p[b]) * (r[a] - p[a]), 2);
    return sqrt(square);
}

koshi_status koshi_read_stl(koshi_arena *arena, const char *path, koshi_position where, double unit,
                            koshi_shape *shape) {
    reader r = {arena, path};
    KOSHI_TRY(read_triangles(&r, where));
    double area = 0;
    for (int t = 0; t < r.count; t++) {
        for (int n = 0; n < 9; n++)
            r.triangles[t].corners[n / 3][n % 3] *= unit;
        const double own = twice_the_area(&r.triangles[t]);
        area += own;
        if (own != 0)
            r.triangles[shape->triangle_count++] = r.triangles[t];
    }
    shape->triangles = r.triangles;
    return area > 0 && isfinite(area)
               ? KOSHI_OK
               : koshi_refuse(arena->diag, where, "the triangles of %s have no usable area; export the file again",
                              koshi_shape_label(shape).text);
}

koshi_status koshi_load_stl(koshi_model *model, koshi_shape *shape) {
    double unit = model->scope.unit[KOSHI_LENGTH];
    koshi_attachment *file;
    KOSHI_TRY(koshi_read_file_unit(model, shape, &unit));
    KOSHI_TRY(koshi_attach(model, shape, &file));
    return koshi_read_stl(model->scope.arena, file->path, koshi_where(shape->origin.node, "file"), unit, shape);
}
