#include "parser/fit/npy_reader.h"

#include "common/files.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#define MAGIC "\x93NUMPY"
enum { MAGIC_LENGTH = 6, LONGEST_HEADER = 4096 };

typedef struct {
    char kind; /* f, i, u or b */
    int size;
    bool big_endian, column_major;
} layout;

bool koshi_is_npy(const char *path) {
    char start[MAGIC_LENGTH];
    FILE *file = koshi_open_file(path, "rb");
    const bool marked =
        file && fread(start, 1, MAGIC_LENGTH, file) == MAGIC_LENGTH && !memcmp(start, MAGIC, MAGIC_LENGTH);
    if (file)
        fclose(file);
    return marked || koshi_ends_with(path, ".npy");
}

/* The text of a key's value in the header, which is a Python dictionary; empty if the key is absent. */
static const char *value_of(const char *header, const char *key) {
    const char *at = strstr(header, key);
    return at ? at + strlen(key) + strspn(at + strlen(key), "'\": ") : "";
}

/* Returns what is wrong, or NULL. */
static const char *read_header(FILE *file, bool volume, layout *form, koshi_array *out) {
    unsigned char start[MAGIC_LENGTH + 2], count[4] = {0};
    char header[LONGEST_HEADER + 1] = "";
    if (fread(start, 1, sizeof start, file) != sizeof start || memcmp(start, MAGIC, MAGIC_LENGTH) != 0)
        return "is not a NumPy array; write it with numpy.save";
    const bool counted = fread(count, start[MAGIC_LENGTH] == 1 ? 2 : 4, 1, file) == 1;
    const size_t length = count[0] | (size_t)count[1] << 8 | (size_t)count[2] << 16 | (size_t)count[3] << 24;
    const bool whole = counted && length <= LONGEST_HEADER && fread(header, 1, length, file) == length;
    const char *type = value_of(header, "descr"), *shape = value_of(header, "shape");
    if (!whole || *shape != '(' || strlen(type) < 3)
        return "has a damaged header; write it again with numpy.save";
    const long size = strtol(type + 2, NULL, 10);
    *form = (layout){type[1], (int)size, type[0] == '>', *value_of(header, "fortran_order") == 'T'};
    if (!strchr("<>|", type[0]) || !strchr("fiub", form->kind) || (size != 4 && size != 8 && size != 2 && size != 1) ||
        (form->kind == 'f' && size == 1))
        return "does not hold plain real numbers; save it as array.astype(float)";
    int64_t extents[3] = {0, 1, 1};
    for (shape++; *(shape += strspn(shape, " ,L")) != ')' && out->rank < 2 + volume; out->rank++) {
        char *end;
        extents[out->rank] = strtoll(shape, &end, 10);
        if (end == shape || extents[out->rank] < 0)
            return "has a damaged header; write it again with numpy.save";
        shape = end;
    }
    if (*shape != ')' || out->rank < (volume ? 3 : 1))
        return volume ? "does not have three axes; reshape it" : "does not have one axis or two; reshape it";
    out->rows = extents[0];
    out->columns = extents[1];
    out->layers = extents[2];
    if (out->rows == 0 || out->columns == 0 || out->layers == 0)
        return "is empty; check how it was made";
    const long data_start = ftell(file);
    const double held = fseek(file, 0, SEEK_END) == 0 ? (double)(ftell(file) - data_start) : 0;
    if (fseek(file, data_start, SEEK_SET) != 0 ||
        held < (double)out->rows * (double)out->columns * (double)out->layers * form->size)
        return "is shorter than its header says; write or copy it again";
    return NULL;
}

static double half_precision(unsigned bits) {
    const int exponent = bits >> 10 & 31, fraction = bits & 1023;
    const double size = exponent == 31 ? NAN : exponent ? ldexp(fraction + 1024, exponent - 25) : ldexp(fraction, -24);
    return bits >> 15 ? -size : size;
}

static inline double element(const unsigned char *bytes, const layout *form, int size) {
    uint64_t bits = 0;
#pragma GCC unroll 8
    for (int b = 0; b < size; b++)
        bits |= (uint64_t)bytes[b] << 8 * b;
    const int unused = 64 - 8 * size;
    bits = form->big_endian ? __builtin_bswap64(bits) >> unused : bits;
    if (form->kind != 'f')
        return form->kind == 'i' ? (double)((int64_t)(bits << unused) >> unused) : (double)bits;
    const union {
        uint64_t bits;
        double value;
    } wide = {bits};
    const union {
        uint32_t bits;
        float value;
    } narrow = {(uint32_t)bits};
    return size == 8 ? wide.value : size == 4 ? narrow.value : half_precision((unsigned)bits);
}

static int64_t transposed(const koshi_array *array, int64_t at) {
    const int64_t line = at / array->rows;
    return (at % array->rows * array->columns + line % array->columns) * array->layers + line / array->columns;
}

static bool read_elements(FILE *file, const layout *form, const koshi_array *out) {
    unsigned char piece[1 << 16];
    const int64_t total = out->rows * out->columns * out->layers, room = (int64_t)sizeof piece / form->size;
    for (int64_t done = 0; done < total; done += room) {
        const int64_t count = total - done < room ? total - done : room;
        if (fread(piece, (size_t)form->size, (size_t)count, file) != (size_t)count)
            return false;
        for (int64_t i = 0, at = done; i < count; i++, at++)
            out->values[form->column_major ? transposed(out, at) : at] =
                form->size == 8   ? element(piece + 8 * i, form, 8)
                : form->size == 4 ? element(piece + 4 * i, form, 4)
                                  : element(piece + form->size * i, form, form->size);
    }
    return true;
}

static koshi_status read_array(koshi_arena *arena, FILE *file, const char *path, koshi_position where, bool volume,
                               koshi_array *out) {
    layout form;
    const char *problem = read_header(file, volume, &form, out);
    if (problem)
        return koshi_refuse(arena->diag, where, "'%s' %s", path, problem);
    KOSHI_NEW(arena, out->values, out->rows * out->columns * out->layers);
    return read_elements(file, &form, out)
               ? KOSHI_OK
               : koshi_refuse(arena->diag, where, "cannot read '%s' to its end; write or copy it again", path);
}

static koshi_status read_file(koshi_arena *arena, const char *path, koshi_position where, bool volume,
                              koshi_array *out) {
    *out = (koshi_array){0};
    FILE *file = koshi_open_file(path, "rb");
    if (!file)
        return koshi_refuse(arena->diag, where, "cannot read '%s': %s; check the path", path, strerror(errno));
    const koshi_status status = read_array(arena, file, path, where, volume, out);
    fclose(file);
    return status;
}

koshi_status koshi_read_npy(koshi_arena *arena, const char *path, koshi_position where, koshi_array *out) {
    return read_file(arena, path, where, false, out);
}

koshi_status koshi_read_npy_volume(koshi_arena *arena, const char *path, koshi_position where, koshi_array *out) {
    return read_file(arena, path, where, true, out);
}
