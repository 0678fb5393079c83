#define _FILE_OFFSET_BITS 64 /* NOLINT(bugprone-reserved-identifier): for files over 2 GB on Windows */
#include "parser/text/npy_reader.h"

#include "common/files.h"

#include <errno.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define MAGIC "\x93NUMPY"
enum { MAGIC_LENGTH = 6, NEWEST_VERSION = 3, LONGEST_HEADER = 4096 };

typedef struct {
    char kind; /* f, i, u or b */
    int size;
    bool big_endian, column_major;
    double held; /* bytes after the header */
} layout;

typedef struct {
    koshi_arena *arena;
    const char *path;
    koshi_position where;
    bool volume;
    int64_t most_columns;
} request;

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

#define DAMAGED "has a damaged header; write it again with numpy.save"

/* These three return what is wrong, or NULL. */
static const char *read_type(const char *type, layout *form) {
    if (*type == '[')
        return "holds records; save its fields as columns, with numpy.column_stack";
    if (strlen(type) < 3)
        return DAMAGED;
    form->big_endian = *type == '>';
    type += strchr("<>|=", *type) != NULL;
    const long size = strtol(type + 1, NULL, 10);
    form->kind = *type;
    form->size = (int)size;
    const bool known = strchr("fiub", *type) && (size == 8 || size == 4 || size == 2 || (size == 1 && *type != 'f'));
    return known ? NULL : "does not hold plain real numbers; save it as array.astype(float)";
}

static const char *read_shape(const char *shape, bool volume, koshi_array *out) {
    int64_t extents[3] = {0, 1, 1};
    if (*shape != '(')
        return DAMAGED;
    for (shape++; *(shape += strspn(shape, " ,L")) != ')' && out->rank < 2 + volume; out->rank++) {
        char *end;
        extents[out->rank] = strtoll(shape, &end, 10);
        if (end == shape || extents[out->rank] < 0)
            return DAMAGED;
        shape = end;
    }
    if (*shape != ')' || out->rank < (volume ? 3 : 1))
        return volume ? "does not have three axes; reshape it" : "does not have one axis or two; reshape it";
    out->rows = extents[0];
    out->columns = extents[1];
    out->layers = extents[2];
    return out->rows == 0 || out->columns == 0 || out->layers == 0 ? "is empty; check how it was made" : NULL;
}

static const char *read_header(FILE *file, bool volume, layout *form, koshi_array *out) {
    unsigned char start[MAGIC_LENGTH + 2], count[4] = {0};
    char header[LONGEST_HEADER + 1] = "";
    if (fread(start, 1, sizeof start, file) != sizeof start || memcmp(start, MAGIC, MAGIC_LENGTH) != 0)
        return "is not a NumPy array; write it with numpy.save";
    if (start[MAGIC_LENGTH] < 1 || start[MAGIC_LENGTH] > NEWEST_VERSION)
        return "is in none of the versions 1 to 3 of the .npy format; write it again with numpy.save";
    const bool counted = fread(count, start[MAGIC_LENGTH] == 1 ? 2 : 4, 1, file) == 1;
    const size_t length = count[0] | (size_t)count[1] << 8 | (size_t)count[2] << 16 | (size_t)count[3] << 24;
    const size_t read = counted ? fread(header, 1, length < LONGEST_HEADER ? length : LONGEST_HEADER, file) : 0;
    const char *problem = read_type(value_of(header, "descr"), form); /* only records need a longer header */
    if (problem || read != length)
        return problem ? problem : DAMAGED;
    form->column_major = *value_of(header, "fortran_order") == 'T';
    const off_t data_start = ftello(file);
    form->held = fseeko(file, 0, SEEK_END) == 0 ? (double)(ftello(file) - data_start) : 0;
    return fseeko(file, data_start, SEEK_SET) == 0 ? read_shape(value_of(header, "shape"), volume, out)
                                                   : "is not an ordinary file; copy it to one";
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

/* Refuses from the header alone, before any memory is taken. */
static koshi_status open_array(const request *r, FILE *file, layout *form, koshi_array *out) {
    koshi_diagnostics *diag = r->arena->diag;
    const char *problem = read_header(file, r->volume, form, out);
    if (problem)
        return koshi_refuse(diag, r->where, "'%s' %s", r->path, problem);
    const double count = (double)out->rows * (double)out->columns * (double)out->layers;
    if (form->held < count * form->size)
        return koshi_refuse(diag, r->where, "'%s' is shorter than its header says; write or copy it again", r->path);
    if (r->volume && count > INT32_MAX)
        return koshi_refuse(diag, r->where, "'%s' has over %d voxels; use fewer", r->path, INT32_MAX);
    if (out->columns > r->most_columns)
        return koshi_refuse(
            diag, r->where,
            "'%s' has over %d columns; transpose it so that a row is a point, or list it under 'curves'", r->path,
            (int)r->most_columns);
    if (form->held > count * form->size)
        koshi_warn(diag, r->where,
                   "'%s' goes on after the array that its header describes, and the rest is left out; save all of it "
                   "as one array",
                   r->path);
    return KOSHI_OK;
}

static koshi_status read_array(const request *r, FILE *file, const layout *form, koshi_array *out) {
    const int64_t count = out->rows * out->columns * out->layers;
    const double needed = (double)count * sizeof(double), supply = koshi_available_memory();
    if (needed > supply)
        return koshi_refuse(r->arena->diag, r->where,
                            "'%s' needs %.3g GB once read, but this machine has %.3g GB; use a smaller array", r->path,
                            needed / 1e9, supply / 1e9);
    KOSHI_NEW(r->arena, out->values, count);
    return read_elements(file, form, out)
               ? KOSHI_OK
               : koshi_refuse(r->arena->diag, r->where, "cannot read '%s' to its end; write or copy it again", r->path);
}

static koshi_status read_file(const request *r, koshi_array *out) {
    *out = (koshi_array){0};
    FILE *file = koshi_open_file(r->path, "rb");
    if (!file)
        return koshi_refuse(r->arena->diag, r->where, "cannot read '%s': %s; check the path", r->path, strerror(errno));
    layout form = {0};
    koshi_status status = open_array(r, file, &form, out);
    if (status == KOSHI_OK)
        status = read_array(r, file, &form, out);
    fclose(file);
    return status;
}

koshi_status koshi_read_npy(koshi_arena *arena, const char *path, koshi_position where, koshi_array *out) {
    return read_file(&(request){arena, path, where, false, INT64_MAX}, out);
}

koshi_status koshi_read_npy_table(koshi_arena *arena, const char *path, koshi_position where, int most_columns,
                                  koshi_array *out) {
    return read_file(&(request){arena, path, where, false, most_columns}, out);
}

koshi_status koshi_read_npy_volume(koshi_arena *arena, const char *path, koshi_position where, koshi_array *out) {
    return read_file(&(request){arena, path, where, true, INT64_MAX}, out);
}
