#include "solver/release1/stl.h"

#include "common/files.h"
#include "solver/release1/hull.h"

#include <stdlib.h>

enum { HEADER_BYTES = 84, TRIANGLE_BYTES = 50, MOST_BYTES = 2000000000 };

typedef KOSHI_LIST(r1_triangle) triangle_list;

static uint32_t little_endian(const char *bytes) {
    uint32_t value = 0;
    for (int b = 0; b < 4; b++)
        value |= (uint32_t)(unsigned char)bytes[b] << 8 * b;
    return value;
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

static koshi_status read_binary(koshi_arena *arena, const char *bytes, triangle_list *out) {
    KOSHI_NEW(arena, out->items, out->count);
    for (size_t n = 0; n < 9 * (size_t)out->count; n++) {
        const uint32_t bits = little_endian(bytes + HEADER_BYTES + n / 9 * TRIANGLE_BYTES + 12 + 4 * (n % 9));
        float value;
        memcpy(&value, &bits, sizeof value);
        out->items[n / 9].corners[n % 9 / 3][n % 3] = value;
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

/* A solid's name may hold any words. It runs to the end of the line, unless the whole file is one line. */
static const char *past_name(const char *at) {
    do
        at = next_word(at);
    while (*at && *at != '\n' && !(starts_with(at, "facet") && starts_with(next_word(at), "normal")));
    return at;
}

static koshi_status read_text(koshi_arena *arena, const char *at, triangle_list *out) {
    r1_triangle triangle = {0};
    for (int corners = 0; *at;) {
        if (starts_with(at, "vertex")) {
            for (int a = 0; a < 3; a++)
                triangle.corners[corners % 3][a] = strtod(at = next_word(at), NULL);
            if (++corners % 3 == 0)
                KOSHI_APPEND(arena, out->items, out->count, triangle);
        }
        const bool is_named = starts_with(at, "solid") || starts_with(at, "endsolid");
        at = *at == '\n' ? at + 1 : is_named ? past_name(at) : next_word(at);
    }
    return KOSHI_OK;
}

koshi_status r1_load_stl(const r1_model *model, r1_shape *shape) {
    koshi_arena *arena = model->scope.arena;
    const char *path = r1_file_of(model, shape);
    koshi_unit unit = {KOSHI_LENGTH, model->scope.unit[KOSHI_LENGTH]};
    if (!path || (shape->unit && !koshi_find_unit(shape->unit, strlen(shape->unit), &unit)))
        return KOSHI_EINPUT;
    koshi_text bytes, text;
    KOSHI_TRY(koshi_read_file(arena, path, MOST_BYTES, KOSHI_NOWHERE, &bytes));
    triangle_list triangles = {.count = count_binary_triangles(&bytes)};
    if (triangles.count >= 0) {
        KOSHI_TRY(read_binary(arena, bytes.data, &triangles));
    } else {
        triangles.count = 0;
        KOSHI_TRY(koshi_decode_text(arena, path, bytes.data, bytes.length, &text));
        KOSHI_TRY(read_text(arena, text.data, &triangles));
    }
    for (int t = 0; t < triangles.count; t++)
        for (int n = 0; n < 9; n++)
            triangles.items[t].corners[n / 3][n % 3] *= unit.size;
    return r1_make_hull(arena, triangles.items, triangles.count, &shape->body);
}
