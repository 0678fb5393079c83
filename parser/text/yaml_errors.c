#include "parser/text/yaml_errors.h"

#include <string.h>

static bool is_indented_with_tab(const koshi_text *text, size_t line) {
    const char *start = text->data;
    while (line-- > 0 && (start = strchr(start, '\n')))
        start++;
    return start && start[strspn(start, " -")] == '\t';
}

/* The name of the character at `text`, if it looks like a space but is none to YAML. */
static const char *false_space(const char *text) {
    return strncmp(text, "\u00a0", 2) == 0   ? "a no-break space (U+00A0)"
           : strncmp(text, "\u3000", 3) == 0 ? "an ideographic space (U+3000)"
                                             : NULL;
}

const char *koshi_find_false_space(const char *line) {
    const char *at = line + strspn(line, " -");
    for (bool in_braces = false; !false_space(at); at++) {
        const size_t length = strcspn(at, "{:#\"'\n");
        in_braces = in_braces || at[length] == '{';
        at += length;
        if ((*at != '{' && *at != ':') || (!in_braces && at[1] == ' '))
            return NULL;
    }
    return at;
}

/* libyaml often stumbles over these only on a later line. */
koshi_status koshi_refuse_pasted_marks(koshi_diagnostics *diag, const koshi_text *text, koshi_position last) {
    const char *line = text->data;
    for (koshi_position where = {last.file, 1, 1}; *line && where.line <= last.line; where.line++) {
        const char *start = line + strspn(line, " \t"), *space = koshi_find_false_space(line);
        if (strncmp(start, "```", 3) == 0 || strncmp(start, "~~~", 3) == 0)
            return koshi_refuse(diag, where,
                                "this line is a Markdown code fence, not YAML; remove the %.3s lines round the text",
                                start);
        if (start[0] == '/' && start[1] == '/')
            return koshi_refuse(diag, where, "// starts no comment in YAML or JSON; start the line with # instead");
        if (space)
            return koshi_refuse(diag, koshi_advance(where, line, space),
                                "this is %s, which YAML does not take for a space; replace each by an ordinary space",
                                false_space(space));
        line += strcspn(line, "\n");
        line += *line != '\0';
    }
    return KOSHI_OK;
}

koshi_status koshi_explain_yaml_error(koshi_diagnostics *diag, const char *path, const koshi_text *text,
                                      const yaml_parser_t *parser) {
    koshi_position where = koshi_yaml_position(path, parser->problem_mark);
    const koshi_position opening = koshi_yaml_position(path, parser->context_mark);
    if (parser->error == YAML_MEMORY_ERROR || !parser->problem)
        return koshi_fail(diag, KOSHI_ENOMEM, where, "out of memory while reading; use a smaller file");
    if (parser->error == YAML_READER_ERROR) { /* which has an offset in bytes, and no mark */
        const size_t offset = parser->problem_offset < text->length ? parser->problem_offset : text->length;
        where = koshi_advance(where, text->data, text->data + offset);
        return koshi_refuse(diag, where, "%s; remove the invisible character here", parser->problem);
    }
    KOSHI_TRY(koshi_refuse_pasted_marks(diag, text, where));
    const char *context = parser->context ? parser->context : "";
    if (strstr(context, "parsing a quoted scalar"))
        return koshi_refuse(diag, where, "%s; " KOSHI_BACKSLASH_ADVICE, parser->problem);
    if (strstr(context, "scanning a quoted scalar"))
        return koshi_refuse(diag, opening, "this quote is never closed; add the closing one");
    if (is_indented_with_tab(text, parser->problem_mark.line))
        return koshi_refuse(diag, where, "this line is indented with a tab, which YAML forbids; indent with spaces");
    if (strstr(context, "flow"))
        return koshi_refuse(diag, where, "%s; check the brackets and commas from line %d on", parser->problem,
                            opening.line);
    if (strstr(parser->problem, "could not find expected ':'"))
        return koshi_refuse(diag, opening, "this line is not 'key: value'; put a colon and a space after the key");
    return koshi_refuse(diag, where,
                        "%s; check the indentation, that each key is followed by ': ', and that text holding ': ' or "
                        "starting with a symbol is in quotes",
                        parser->problem);
}
