/* Writes indented JSON. Inside an array, pass NULL as the key. */
#ifndef KOSHI_POSTPROC_FILES_JSON_H
#define KOSHI_POSTPROC_FILES_JSON_H

#include "common/text.h"

/* Start from {.text.arena = ...}. */
typedef struct {
    koshi_text text;
    int depth;
    bool after_value;
} koshi_json;

/* `bracket` is '{' or '[' to open, and '}' or ']' to close. */
void koshi_json_open(koshi_json *json, const char *key, char bracket);
void koshi_json_close(koshi_json *json, char bracket);

void koshi_json_text(koshi_json *json, const char *key, const char *text);
void koshi_json_number(koshi_json *json, const char *key, double value); /* null if not finite */
void koshi_json_numbers(koshi_json *json, const char *key, const double *values, size_t count);
void koshi_json_flag(koshi_json *json, const char *key, bool value);

#endif
