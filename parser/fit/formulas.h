/* Compiles a fit's expressions. Names from `define`, complex variables and `j` are written out in place. */
#ifndef KOSHI_PARSER_FIT_FORMULAS_H
#define KOSHI_PARSER_FIT_FORMULAS_H

#include "parser/fit/data.h"

/* What an expression may name besides the data's variables, and how it is to be written out. */
typedef struct {
    const char *const *unknowns; /* the formula's first variables; those of the data follow */
    int unknown_count;
    int definitions;     /* so many of the data's, from the first */
    bool only_measured;  /* generated variables are written out too */
    bool may_be_complex; /* its value; its parts always may */
} koshi_fit_names;

koshi_status koshi_compile_fit_formula(const koshi_fit_data *data, const koshi_fit_names *names, const char *text,
                                       koshi_position where, koshi_formula *out);

/* So that they are loaded. */
void koshi_use_variables(koshi_fit_data *data, const koshi_formula *formula, int unknown_count);

/* Both at once, for a real expression in the data and what `define` makes of them. */
koshi_status koshi_compile_over_data(koshi_fit_data *data, const char *text, koshi_position where, koshi_formula *out);

bool koshi_formula_is_complex(const koshi_formula *formula);

/* Appends `more`, which may be one instruction that works on what is there. */
koshi_status koshi_extend_formula(koshi_arena *arena, koshi_formula *formula, koshi_formula more);
#define KOSHI_CODE(...)                                                                                                \
    ((koshi_formula){(koshi_instruction[]){__VA_ARGS__},                                                               \
                     (int)(sizeof((koshi_instruction[]){__VA_ARGS__}) / sizeof(koshi_instruction))})

#endif
