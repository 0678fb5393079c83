#include "parser/import/dxf/groups.h"

#include "common/files.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_BYTES = 256 << 20, COMMENT = 999 };
static const char SENTINEL[] = "AutoCAD Binary DXF\r\n\x1a"; /* with its zero */

typedef struct {
    koshi_arena *arena;
    const char *path;
    KOSHI_LIST(koshi_dxf_group) groups;
    bool has_ended;
} reader;

enum { TEXT = 0, CHUNK = -1, REAL = -8 };

/* What a code's value is: one of those, or a whole number of so many bytes. */
static int type_of(int code) {
    static const int ranges[][3] = {{10, 59, REAL},     {60, 79, 2},       {90, 99, 4},      {110, 149, REAL},
                                    {160, 169, 8},      {170, 179, 2},     {210, 239, REAL}, {270, 289, 2},
                                    {290, 299, 1},      {310, 319, CHUNK}, {370, 389, 2},    {400, 409, 2},
                                    {420, 429, 4},      {440, 459, 4},     {460, 469, REAL}, {1004, 1004, CHUNK},
                                    {1010, 1059, REAL}, {1060, 1070, 2},   {1071, 1071, 4}};
    for (size_t r = 0; r < KOSHI_COUNT(ranges) && code >= ranges[r][0]; r++)
        if (code <= ranges[r][1])
            return ranges[r][2];
    return TEXT;
}

static koshi_status add_group(reader *r, koshi_dxf_group group) {
    r->has_ended = group.code == 0 && koshi_same_word(group.text, "EOF");
    if (group.code != COMMENT)
        KOSHI_APPEND(r->arena, r->groups.items, r->groups.count, group);
    return KOSHI_OK;
}

/* Cuts a line out of the text, without the blanks round it. */
static char *take_line(char **at) {
    char *line = *at + strspn(*at, " \t"), *end = line + strcspn(line, "\n");
    *at = end + (*end != 0);
    while (end > line && (end[-1] == ' ' || end[-1] == '\t'))
        end--;
    *end = '\0';
    return line;
}

static koshi_status read_text(reader *r, char *at) {
    for (int line = 1; *at && !r->has_ended; line++) {
        const char *code = take_line(&at);
        char *end;
        if (!*code)
            continue;
        const long number = strtol(code, &end, 10);
        if (*end || number < -5 || number > 1071)
            return koshi_refuse(r->arena->diag, (koshi_position){r->path, line, 1},
                                "this line should hold a DXF group code; export the drawing as DXF, not as DWG");
        koshi_dxf_group group = {(int)number, ++line, take_line(&at)};
        if (type_of(group.code) != TEXT && type_of(group.code) != CHUNK && *at) {
            group.number = strtod(group.text, &end);
            if (*end || end == group.text || !isfinite(group.number))
                return koshi_refuse(r->arena->diag, (koshi_position){r->path, line, 1},
                                    "group %d takes a number, with a point for decimals; export the file again",
                                    group.code);
        }
        KOSHI_TRY(add_group(r, group));
    }
    return KOSHI_OK;
}

static uint64_t little_endian(const char *bytes, int size) {
    uint64_t value = 0;
    for (int b = 0; b < size; b++)
        value |= (uint64_t)(unsigned char)bytes[b] << 8 * b;
    return value;
}

static double binary_number(const char *bytes, int type) {
    const uint64_t bits = little_endian(bytes, abs(type));
    double real;
    memcpy(&real, &bits, sizeof real);
    return type == REAL ? real : type == 2 ? (int16_t)bits : type == 4 ? (int32_t)bits : (double)bits;
}

/* Up to release 12 a code is one byte, or 255 and then two. The bytes end in a zero. */
static koshi_status read_binary(reader *r, const char *at, const char *end) {
    const bool has_short_codes = end - at > 1 && at[1] != 0;
    while (end - at > 3 && !r->has_ended) {
        const bool is_escaped = has_short_codes && (unsigned char)*at == 255;
        const int code_size = has_short_codes && !is_escaped ? 1 : 2;
        koshi_dxf_group group = {(int)little_endian(at + is_escaped, code_size), 0, ""};
        at += is_escaped + code_size;
        const int type = type_of(group.code);
        const ptrdiff_t size = type == TEXT    ? (ptrdiff_t)strlen(at) + 1
                               : type == CHUNK ? 1 + (unsigned char)*at
                                               : abs(type);
        if (size > end - at)
            break;
        if (type == TEXT)
            group.text = at;
        else if (type != CHUNK && !isfinite(group.number = binary_number(at, type)))
            return koshi_refuse(r->arena->diag, (koshi_position){r->path, 0, 0},
                                "a group %d is not a number; export the file again", group.code);
        at += size;
        KOSHI_TRY(add_group(r, group));
    }
    return KOSHI_OK;
}

koshi_status koshi_read_dxf_groups(koshi_arena *arena, const char *path, koshi_position where, koshi_dxf_span *out) {
    reader r = {arena, path};
    koshi_text bytes, text;
    KOSHI_TRY(koshi_read_file(arena, path, MOST_BYTES, where, &bytes));
    if (bytes.length >= sizeof SENTINEL && memcmp(bytes.data, SENTINEL, sizeof SENTINEL) == 0) {
        KOSHI_TRY(read_binary(&r, bytes.data + sizeof SENTINEL, bytes.data + bytes.length));
    } else if (bytes.length > 4 && memcmp(bytes.data, "AC10", 4) == 0) {
        return koshi_refuse(arena->diag, where, "'%s' is a DWG file; export the drawing as DXF", path);
    } else if (bytes.length) {
        KOSHI_TRY(koshi_decode_text(arena, path, bytes.data, bytes.length, &text));
        koshi_free(arena, bytes.data);
        if (text.length)
            KOSHI_TRY(read_text(&r, text.data));
    }
    if (!r.has_ended)
        return koshi_refuse(arena->diag,
                            (koshi_position){path, r.groups.count ? r.groups.items[r.groups.count - 1].line : 0, 1},
                            "the file stops before 'EOF', so it is cut short; export or copy it again");
    *out = (koshi_dxf_span){r.groups.items, r.groups.items + r.groups.count};
    return KOSHI_OK;
}

const koshi_dxf_group *koshi_find_group(koshi_dxf_span span, int code) {
    while (span.first < span.end && span.first->code != code)
        span.first++;
    return span.first;
}

double koshi_dxf_number(koshi_dxf_span span, int code, double otherwise) {
    const koshi_dxf_group *group = koshi_find_group(span, code);
    return group < span.end ? group->number : otherwise;
}

const char *koshi_dxf_text(koshi_dxf_span span, int code, const char *otherwise) {
    const koshi_dxf_group *group = koshi_find_group(span, code);
    return group < span.end ? group->text : otherwise;
}

bool koshi_take_span(koshi_dxf_span *rest, int code, koshi_dxf_span *out) {
    const koshi_dxf_group *first = koshi_find_group(*rest, code);
    if (first == rest->end)
        return false;
    rest->first = koshi_find_group((koshi_dxf_span){first + 1, rest->end}, code);
    *out = (koshi_dxf_span){first, rest->first};
    return true;
}
