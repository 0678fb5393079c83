#include "postproc/files/json.h"

#include "parser/text/document.h"

#include <math.h>

/* '<' is escaped too, so that the text can stand inside a page's script element; and so are the characters that a YAML
 * reader would refuse. */
static void quote(koshi_text *out, const char *text) {
    koshi_append(out, "\"");
    while (*text) {
        const int length = koshi_utf8_length(text);
        if (length == 0)
            koshi_append(out, "\\ufffd");
        else if (*text == '"' || *text == '\\')
            koshi_append(out, "\\%c", *text);
        else if (*text == '<' || koshi_unprintable(text))
            koshi_append(out, "\\u%04x", *text == '<' ? '<' : koshi_unprintable(text));
        else
            koshi_append_bytes(out, text, (size_t)length);
        text += length ? length : 1;
    }
    koshi_append(out, "\"");
}

static void begin_value(koshi_json *json, const char *key) {
    if (json->depth > 0)
        koshi_append(&json->text, "%s\n%*s", json->after_value ? "," : "", 2 * json->depth, "");
    if (key) {
        quote(&json->text, key);
        koshi_append(&json->text, ": ");
    }
    json->after_value = true;
}

void koshi_json_open(koshi_json *json, const char *key, char bracket) {
    begin_value(json, key);
    koshi_append(&json->text, "%c", bracket);
    json->depth++;
    json->after_value = false;
}

void koshi_json_close(koshi_json *json, char bracket) {
    json->depth--;
    if (json->after_value)
        koshi_append(&json->text, "\n%*s", 2 * json->depth, "");
    koshi_append(&json->text, "%c%s", bracket, json->depth ? "" : "\n");
    json->after_value = true;
}

void koshi_json_text(koshi_json *json, const char *key, const char *text) {
    begin_value(json, key);
    quote(&json->text, text);
}

static void append_number(koshi_text *out, double value) {
    koshi_append(out, "%s", isfinite(value) ? koshi_shortest_number(value).text : "null");
}

void koshi_json_number(koshi_json *json, const char *key, double value) {
    begin_value(json, key);
    append_number(&json->text, value);
}

void koshi_json_numbers(koshi_json *json, const char *key, const double *values, size_t count) {
    begin_value(json, key);
    koshi_append(&json->text, "[");
    for (size_t v = 0; v < count; v++) {
        koshi_append(&json->text, "%s", v ? ", " : "");
        append_number(&json->text, values[v]);
    }
    koshi_append(&json->text, "]");
}

void koshi_json_flag(koshi_json *json, const char *key, bool value) {
    begin_value(json, key);
    koshi_append(&json->text, value ? "true" : "false");
}
