/* Expressions with units and named parameters. */
#ifndef KOSHI_PARSER_TEXT_EXPRESSION_H
#define KOSHI_PARSER_TEXT_EXPRESSION_H

#include "common/catalogue.h"
#include "common/formula.h"
#include "parser/text/units.h"

/* A number in the file's units. All powers are zero for a bare number, which fits any key. */
typedef struct {
    double value;
    float power[KOSHI_DIMENSIONS];
} koshi_quantity;

typedef struct {
    const char *name;
    koshi_quantity quantity;
} koshi_parameter;

/* Functions that a command adds to the usual ones. */
enum { KOSHI_MOST_ARGUMENTS = 8 };
typedef struct {
    const char *const *names; /* ends in NULL */
    koshi_status (*call)(void *context, int function, const koshi_quantity *arguments, int count, double *value);
    void *context;
} koshi_functions;

/* What an expression can refer to. */
typedef struct {
    koshi_arena *arena;
    double unit[KOSHI_DIMENSIONS]; /* the SI size of a bare 1, from `units` */
    koshi_parameter *parameters;
    int parameter_count;
    koshi_catalogue parameter_names;  /* by hash */
    const koshi_functions *functions; /* may be NULL; their arguments must be constants */
} koshi_scope;

/* A scope with SI units and no parameters. */
koshi_scope koshi_empty_scope(koshi_arena *arena);

koshi_status koshi_define_parameter(koshi_scope *scope, koshi_parameter parameter);

/* Refuses a result that is not finite. */
koshi_status koshi_evaluate(const koshi_scope *scope, const char *text, koshi_position where, koshi_quantity *out);

/* Ends the message about an unknown name. A caller that knows of other places to define one may write over it. */
#define KOSHI_UNKNOWN_NAME_ADVICE "give a number, or define it earlier under 'parameters'"

/* An expression in `variables`, which hide parameters of the same name. Constant parts are folded. */
koshi_status koshi_compile(const koshi_scope *scope, const char *text, koshi_position where,
                           const char *const *variables, int variable_count, koshi_formula *out);

bool koshi_quantity_fits(const koshi_quantity *quantity, koshi_dimension dimension);

/* Whether an expression could refer to something called `name`. */
bool koshi_is_name(const char *name);

/* Whether `name` stands in the text as a whole word. */
bool koshi_text_mentions(const char *text, const char *name);

#endif
