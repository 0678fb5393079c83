/* The keys of `kind: fit`, as they stand in the file. */
#ifndef KOSHI_PARSER_FIT_KEYS_H
#define KOSHI_PARSER_FIT_KEYS_H

#include "kernels/fit/plan.h"
#include "parser/fit/moments.h"
#include "parser/text/input.h"

typedef struct {
    koshi_origin origin;
    const char *file, *group, *starts, *where;
    const koshi_node *columns, *curves, *generate;
    int separator, decimal; /* indices into the two strings below */
    int skip_lines;
    koshi_date_order dates;
} koshi_data_keys;

#define KOSHI_SEPARATORS "\0,;\t |"
#define KOSHI_DECIMAL_MARKS "\0.,"

typedef struct {
    koshi_origin origin;
    const char *start, *min, *max, *step;
    bool fixed, shared;
} koshi_unknown_keys;

typedef enum { KOSHI_DEBYE, KOSHI_DRUDE, KOSHI_LORENTZ, KOSHI_POLE_KINDS } koshi_fitted_pole_kind;
enum { KOSHI_MAX_FITTED_POLES = 8 };

typedef struct {
    koshi_origin origin;
    const char *name;
    int poles[KOSHI_POLE_KINDS];
    bool conductivity;
    int max_poles;
    double accuracy;
} koshi_material_keys;

typedef struct {
    koshi_origin origin;
    int steps, restarts;
    double tolerance;
} koshi_fit_run_keys;

typedef struct {
    koshi_origin origin;
    koshi_data_keys data;
    const char *model, *response, *sigma, *sigma_x;
    const koshi_node *define, *derive;
    koshi_fit_likelihood likelihood;
    bool profile;
    double confidence;
    KOSHI_LIST(koshi_unknown_keys) unknowns;
    koshi_material_keys material;
    koshi_fit_loss loss;
    double loss_scale;
    koshi_fit_method method;
    koshi_fit_precision precision;
    koshi_fit_run_keys run;
} koshi_fit_keys;

extern const koshi_table koshi_fit_table;
extern const char *const koshi_fit_method_names[], *const koshi_fit_loss_names[], *const koshi_fit_precision_names[];
extern const char *const koshi_fit_likelihood_names[], *const koshi_fitted_pole_names[];

#endif
