/* A document tree to YAML in the style of the examples. */
#include "parser/text/document.h"

#include <string.h>

static bool needs_quotes(const char *text) {
    const size_t length = strlen(text);
    if (length == 0 || strchr(" !&*|>%@`'\"", text[0]) || text[length - 1] == ' ' || strcmp(text, "-") == 0 ||
        strncmp(text, "- ", 2) == 0)
        return true;
    for (const char *c = text; *c; c++)
        if ((unsigned char)*c < ' ' || (unsigned char)*c >= 0x7f || strchr(":#?,[]{}", *c))
            return true;
    return false;
}

static void put(koshi_text *out, const char *text) {
    koshi_append_bytes(out, text, strlen(text));
}

unsigned koshi_unprintable(const char *text) {
    const unsigned char *c = (const unsigned char *)text;
    const int length = koshi_utf8_length(text);
    const unsigned code = length == 1   ? c[0]
                          : length == 2 ? (c[0] & 0x1fU) << 6 | (c[1] & 0x3fU)
                          : length == 3 ? (c[0] & 0x0fU) << 12 | (c[1] & 0x3fU) << 6 | (c[2] & 0x3fU)
                                        : 0;
    const bool is_control = code < ' ' || (code >= 0x7f && code < 0xa0);
    return is_control || code == 0x2028 || code == 0x2029 || code == 0xfeff || code >= 0xfffe ? code : 0;
}

void koshi_write_quoted(koshi_text *out, const char *text) {
    put(out, "\"");
    while (*text) {
        const unsigned code = koshi_unprintable(text);
        if (code) {
            koshi_append(out, code < 0x100 ? "\\x%02x" : "\\u%04x", code);
            text += koshi_utf8_length(text);
        } else {
            put(out, *text == '"' || *text == '\\' ? "\\" : "");
            koshi_append_bytes(out, text++, 1);
        }
    }
    put(out, "\"");
}

static void write_scalar(koshi_text *out, const char *text) {
    (needs_quotes(text) ? koshi_write_quoted : put)(out, text);
}

static void write_inline(koshi_text *out, const koshi_node *node) {
    if (node->kind == KOSHI_NODE_SCALAR) {
        write_scalar(out, node->text);
        return;
    }
    put(out, node->kind == KOSHI_NODE_MAP ? "{" : "[");
    for (int e = 0; e < node->count; e++) {
        put(out, e ? ", " : "");
        if (node->entries[e].key) {
            write_scalar(out, node->entries[e].key);
            put(out, ": ");
        }
        write_inline(out, node->entries[e].value);
    }
    put(out, node->kind == KOSHI_NODE_MAP ? "}" : "]");
}

static bool holds_a_map(const koshi_node *node) {
    for (int e = 0; e < node->count; e++)
        if (node->entries[e].value->kind == KOSHI_NODE_MAP)
            return true;
    return false;
}

void koshi_write_yaml(koshi_text *out, const koshi_node *root) {
    for (int e = 0; e < root->count; e++) {
        const koshi_node *value = root->entries[e].value;
        if (!holds_a_map(value)) {
            koshi_append(out, "%s%s: ", e && holds_a_map(root->entries[e - 1].value) ? "\n" : "", root->entries[e].key);
            write_inline(out, value);
            koshi_append(out, "\n");
            continue;
        }
        koshi_append(out, "\n%s:\n", root->entries[e].key);
        for (int item = 0; item < value->count; item++) {
            koshi_append(out, "  ");
            if (value->entries[item].key)
                write_scalar(out, value->entries[item].key);
            koshi_append(out, value->entries[item].key ? ": " : "- ");
            write_inline(out, value->entries[item].value);
            koshi_append(out, "\n");
        }
    }
}
