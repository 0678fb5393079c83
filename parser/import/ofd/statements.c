/* Splits an .ofd file into statements. */
#include "parser/import/ofd/reader.h"

#include "parser/text/value_limit.h"

#include <stdlib.h>
#include <string.h>

// clang-format off
static const char *const keys[] = {
    "title", "xmesh", "ymesh", "zmesh", "material", "geometry", "name", "feed", "rfeed", "waveform", "planewave",
    "point", "load", "abc", "pbc", "frequency", "frequency1", "frequency2", "solver", "timestep", "pulsewidth",
    "plot3dgeom", "matchingloss", "plotfar0d", "plotfar1d", "far1dnorm", "plotfar2d", "plotnear1d", "plotnear2d",
    "near1dnoinc", "near2dnoinc", "near2dzoom", "plotiter", "plotfeed", "plotpoint", "plotsmith", "plotzin", "plotyin",
    "plotref", "plotspara", "plotcoupling", "freqdiv", "far1dstyle", "far1dcomponent", "far2dcomponent", "far1ddb",
    "far2ddb", "near1ddb", "near2ddb", "far1dscale", "near1dscale", "far2dscale", "near2dscale", "far2dobj",
    "near2ddim", "near2dframe", "near2dcontour", "near2dobj", "window2d", "window3d", "marker", "plotfreq",
};
// clang-format on
_Static_assert(KOSHI_COUNT(keys) == OFD_KEYS, "reader.h counts the keys");

int ofd_key_number(const char *word) {
    int number = 0;
    while (number < OFD_KEYS && !koshi_same_word(keys[number], word))
        number++;
    return number;
}

/* Bytes in the blank at `text`: a space, a tab, a no-break space, or the wide space of Japanese text. */
static size_t blank_length(const char *text) {
    return *text == ' ' || *text == '\t'     ? 1
           : strncmp(text, "\u00a0", 2) == 0 ? 2
           : strncmp(text, "\u3000", 3) == 0 ? 3
                                             : 0;
}

static const char *skip_blanks(const char *text) {
    while (blank_length(text))
        text += blank_length(text);
    return text;
}

static const char *word_end(const char *text, const char *stops) {
    while (*text && !blank_length(text) && !strchr(stops, *text))
        text++;
    return text;
}

static koshi_status tokenise(koshi_arena *arena, const char *text, koshi_position where, ofd_statement *line) {
    for (const char *start; start = skip_blanks(text), *start && *start != '#';) {
        where = koshi_advance(where, text, start);
        text = word_end(start, "#");
        const ofd_token token = {koshi_copy_text(arena, start, (size_t)(text - start)), where};
        KOSHI_NEED(token.text);
        KOSHI_APPEND(arena, line->tokens, line->count, token);
        where = koshi_advance(where, start, text);
    }
    return KOSHI_OK;
}

static bool starts_with_word(const char *text, const char *word) {
    char start[16] = "";
    const size_t length = (size_t)(word_end(text, "\n#") - text);
    memcpy(start, text, length < sizeof start ? length : 0);
    return koshi_same_word(start, word);
}

bool koshi_has_ofd_header(const char *text) {
    for (text = skip_blanks(text); *text == '\n' || *text == '#'; text = skip_blanks(text + (*text == '\n')))
        text += strcspn(text, "\n");
    return starts_with_word(text, "OpenFDTD") || starts_with_word(text, "OpenTHFD");
}

static koshi_status read_header(ofd_reader *reader, const char *text, koshi_position where) {
    ofd_statement line = {.key = "OpenFDTD", .where = where};
    if (!koshi_has_ofd_header(text))
        return koshi_refuse(reader->arena->diag, where,
                            "an .ofd file starts with its header; put the line 'OpenFDTD 4 2' first");
    KOSHI_TRY(tokenise(reader->arena, text, where, &line));
    if (line.count < 3)
        return koshi_refuse(reader->arena->diag, where,
                            "the header needs a version of two numbers; write 'OpenFDTD 4 2'");
    reader->header = where;
    reader->is_thfd = starts_with_word(text, "OpenTHFD");
    reader->version =
        10 * ofd_whole(reader, &line, 1, 0, 999, "the version") + ofd_whole(reader, &line, 2, 0, 999, "the version");
    return reader->status;
}

static koshi_status read_statement(ofd_reader *reader, const char *text, koshi_position where) {
    koshi_diagnostics *diag = reader->arena->diag;
    const char *key_end = word_end(text, "="), *equals = skip_blanks(key_end);
    ofd_statement line = {.where = where};
    koshi_speller speller = {.word = koshi_copy_text(reader->arena, text, (size_t)(key_end - text))};
    KOSHI_NEED(speller.word);
    const int number = ofd_key_number(speller.word);
    if (number == OFD_KEYS) {
        for (size_t k = 0; k < KOSHI_COUNT(keys); k++)
            koshi_consider_spelling(&speller, keys[k]);
        if (speller.best && speller.distance <= 2 && *equals == '=')
            return koshi_refuse(diag, where, "unknown key '%.80s'; did you mean '%s'?", speller.word, speller.best);
        if (*equals == '=')
            koshi_warn(diag, where,
                       "'%.80s' is not an OpenFDTD key, so this line has no effect; remove it, or start it with #",
                       speller.word);
        else if (strchr("+-.0123456789", *text))
            return koshi_refuse(diag, where,
                                "this line holds numbers but no key; join it to the line that it continues");
        else
            koshi_warn(diag, where,
                       "this line is not 'key = values', so it has no effect; remove it, or start it with #");
        return KOSHI_OK;
    }
    line.key = keys[number];
    if (*equals != '=')
        return koshi_refuse(diag, koshi_advance(where, text, equals), "'%s' is not followed by =; write '%s = ...'",
                            line.key, line.key);
    line.rest = skip_blanks(equals + 1);
    KOSHI_TRY(tokenise(reader->arena, line.rest, koshi_advance(where, text, line.rest), &line));
    KOSHI_APPEND(reader->arena, reader->statements, reader->count, line);
    return KOSHI_OK;
}

koshi_status ofd_split(ofd_reader *reader, const char *path, const koshi_text *text) {
    KOSHI_TRY(koshi_limit_values(reader->arena->diag, path, text, " \t\n"));
    char *rest = koshi_copy_text(reader->arena, text->data, text->length);
    KOSHI_NEED(rest);
    for (int number = 1; rest; number++) {
        char *line = rest, *end = line + strcspn(line, "\n");
        rest = *end ? end + 1 : NULL;
        for (*end = '\0'; end > line && (end[-1] == ' ' || end[-1] == '\t');)
            *--end = '\0';
        const char *start = skip_blanks(line);
        const koshi_position where = koshi_advance((koshi_position){path, number, 1}, line, start);
        if (starts_with_word(start, "end"))
            break;
        if (*start && *start != '#')
            KOSHI_TRY(reader->header.file ? read_statement(reader, start, where) : read_header(reader, start, where));
    }
    if (!reader->header.file)
        return koshi_refuse(reader->arena->diag, ((koshi_position){path, 1, 1}),
                            "the file is empty; start it with 'OpenFDTD 4 2'");
    for (int s = reader->count - 1; s >= 0; s--) {
        const ofd_statement **first = &reader->first[ofd_key_number(reader->statements[s].key)];
        reader->statements[s].next = *first;
        *first = &reader->statements[s];
    }
    return KOSHI_OK;
}
