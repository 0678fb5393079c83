#include "parser/fit/keys.h"

#include "parser/text/sweep.h"

const char *const koshi_fit_method_names[] = {"levenberg_marquardt", "nelder_mead", NULL};
const char *const koshi_fit_loss_names[] = {"squares", "huber", "soft_l1", "cauchy", NULL};
const char *const koshi_fit_precision_names[] = {"float64", "float32", NULL};
const char *const koshi_fitted_pole_names[] = {"debye", "drude", "lorentz", NULL};
const char *const koshi_fit_likelihood_names[] = {"gaussian", "poisson", NULL};
static const char *const date_orders[] = {"auto", "day_first", "month_first", NULL};
static const char *const separators[] = {"auto", "comma", "semicolon", "tab", "blank", "bar", NULL};
static const char *const decimal_marks[] = {"auto", "point", "comma", NULL};

static const koshi_key data_keys[] = {
    {KOSHI_KEY(koshi_data_keys, file, TEXT),
     "a text table, a `.npy` array with a point in each row, or a Touchstone file, relative to this file"},
    {KOSHI_KEY(koshi_data_keys, columns, CUSTOM),
     "each variable's column, by header name or by number from 1; by default the header's names, or `x` and `y`",
     .form = "named columns"},
    {KOSHI_KEY(koshi_data_keys, group, TEXT), "a column; the rows that share a value in it are one curve of a batch"},
    {KOSHI_KEY(koshi_data_keys, curves, CUSTOM),
     "in place of `file`: each variable's `.npy` array, with a curve in each row, or with one axis if all curves share "
     "it",
     .form = "named files"},
    {KOSHI_KEY(koshi_data_keys, generate, CUSTOM),
     "further variables: a list, `{from, to, points}`, or an expression of the variables before it",
     .form = "named values"},
    {KOSHI_KEY(koshi_data_keys, where, TEXT), "a condition in the variables; only the points that meet it are fitted",
     .form = "expression"},
    {KOSHI_KEY(koshi_data_keys, starts, TEXT),
     "a table with a row for each curve; its columns are headed by unknowns, or follow their order"},
    {KOSHI_KEY(koshi_data_keys, separator, WORD), "between the cells of `file`", .words = separators,
     .fallback = "auto"},
    {KOSHI_KEY(koshi_data_keys, decimal, WORD), "the decimal mark; the other may then separate thousands",
     .words = decimal_marks, .fallback = "auto"},
    {KOSHI_KEY(koshi_data_keys, dates, WORD), "how to read 01/02/2024, where no date in the file shows it",
     .words = date_orders, .fallback = "auto"},
    {KOSHI_KEY(koshi_data_keys, skip_lines, INTEGER), "lines to ignore at the top, where titles look like data",
     .range = KOSHI_NOT_NEGATIVE, .fallback = "0"},
};
static const koshi_table data_table = {"'data'", sizeof(koshi_data_keys), data_keys, KOSHI_COUNT(data_keys), "file"};

static const koshi_key unknown_keys[] = {
    {KOSHI_KEY(koshi_unknown_keys, start, TEXT),
     "for a variable `x` it may use each curve's first `x`, `x_min`, `x_max`, `x_mean`, and `x_at_min` and `x_at_max`, "
     "where the response is least and greatest",
     .form = "expression", .fallback = "1"},
    {KOSHI_KEY(koshi_unknown_keys, min, TEXT), "lower bound", .form = "number"},
    {KOSHI_KEY(koshi_unknown_keys, max, TEXT), "upper bound", .form = "number"},
    {KOSHI_KEY(koshi_unknown_keys, fixed, FLAG), "keeps it at its start", .fallback = "false"},
    {KOSHI_KEY(koshi_unknown_keys, shared, FLAG), "gives it one value for all the curves of a batch",
     .fallback = "false"},
    {KOSHI_KEY(koshi_unknown_keys, step, TEXT),
     "`nelder_mead`: its edge of the first simplex; by default a tenth of the start, or 0.1", .form = "number"},
};
static const koshi_table unknown_table = {"an unknown", sizeof(koshi_unknown_keys), unknown_keys,
                                          KOSHI_COUNT(unknown_keys), "start"};

#define POLE_COUNT .range = KOSHI_BETWEEN, .max = KOSHI_MAX_FITTED_POLES
static const koshi_key material_keys[] = {
    {KOSHI_KEY(koshi_material_keys, name, TEXT), "of the entry in `materials.yaml`", .fallback = "fitted"},
    {KOSHI_KEY_AS("debye", koshi_material_keys, poles[KOSHI_DEBYE], INTEGER),
     "number of Debye poles; if no kind has a number, koshi chooses the poles", POLE_COUNT},
    {KOSHI_KEY_AS("drude", koshi_material_keys, poles[KOSHI_DRUDE], INTEGER), "number of Drude poles", POLE_COUNT},
    {KOSHI_KEY_AS("lorentz", koshi_material_keys, poles[KOSHI_LORENTZ], INTEGER), "number of Lorentz poles",
     POLE_COUNT},
    {KOSHI_KEY(koshi_material_keys, conductivity, FLAG),
     "fits a static conductivity; by default only if koshi chooses the poles and it helps"},
    {KOSHI_KEY(koshi_material_keys, max_poles, INTEGER), "the most that koshi may choose", POLE_COUNT, .min = 1,
     .fallback = "4"},
    {KOSHI_KEY(koshi_material_keys, accuracy, NUMBER), "relative RMS error at which koshi stops adding poles",
     .range = KOSHI_POSITIVE, .fallback = "0.001"},
};
static const koshi_table material_table = {"'material'", sizeof(koshi_material_keys), material_keys,
                                           KOSHI_COUNT(material_keys), "name"};

static const koshi_key run_keys[] = {
    {KOSHI_KEY(koshi_fit_run_keys, steps, INTEGER),
     "the most for each curve; by default 2000, or for `nelder_mead` 5000 for each unknown", .range = KOSHI_BETWEEN,
     .max = 1e7},
    {KOSHI_KEY(koshi_fit_run_keys, tolerance, NUMBER),
     "relative change in the unknowns that counts as converged; by default 1e-10, or 1e-6 in `float32`; 0 makes "
     "`nelder_mead` take every step",
     .range = KOSHI_BETWEEN, .max = 0.1},
    {KOSHI_KEY(koshi_fit_run_keys, restarts, INTEGER),
     "the most other starts to try when a single fit is in doubt; by default 400, or fewer if they would take over a "
     "few seconds; 0 keeps the minimum that the given start leads to",
     .range = KOSHI_BETWEEN, .max = 1e7},
};
static const koshi_table run_table = KOSHI_TABLE("'run'", koshi_fit_run_keys, run_keys);

static const koshi_key fit_keys[] = {
    KOSHI_ENVELOPE_KEYS,
    KOSHI_SWEEP_KEY,
    {KOSHI_KEY(koshi_fit_keys, data, RECORD), "the points; a bare path stands for `file`", .required = true,
     .table = &data_table},
    {KOSHI_KEY(koshi_fit_keys, define, CUSTOM), "names for parts of the model; each may use those before it",
     .form = "named expressions"},
    {KOSHI_KEY(koshi_fit_keys, model, TEXT), "in the variables and the unknowns; required unless there is `material`",
     .form = "expression"},
    {KOSHI_KEY(koshi_fit_keys, unknowns, NAMED), "what to fit; a bare value stands for `start`",
     .table = &unknown_table},
    {KOSHI_KEY(koshi_fit_keys, response, TEXT), "what the model is compared with, in the variables",
     .form = "expression", .fallback = "y"},
    {KOSHI_KEY(koshi_fit_keys, sigma, TEXT),
     "standard error of the response, in the variables; by default the variable `sigma`, if there is one",
     .form = "expression"},
    {KOSHI_KEY(koshi_fit_keys, sigma_x, TEXT),
     "standard error of `x`, or of the model's only variable; by default the variable `sigma_x`, if there is one",
     .form = "expression"},
    {KOSHI_KEY(koshi_fit_keys, likelihood, WORD), "`poisson` is for counts, and takes the place of `sigma`",
     .words = koshi_fit_likelihood_names, .fallback = "gaussian"},
    {KOSHI_KEY(koshi_fit_keys, derive, CUSTOM),
     "quantities that follow from the unknowns, reported with propagated errors", .form = "named expressions"},
    {KOSHI_KEY(koshi_fit_keys, profile, FLAG), "also finds each unknown's profile-likelihood interval",
     .fallback = "false"},
    {KOSHI_KEY(koshi_fit_keys, confidence, NUMBER), "of the profile intervals", .range = KOSHI_BETWEEN, .min = 0.1,
     .max = 0.9999999, .fallback = "0.95"},
    {KOSHI_KEY(koshi_fit_keys, loss, WORD), "all but `squares` resist outliers", .words = koshi_fit_loss_names,
     .fallback = "squares"},
    {KOSHI_KEY(koshi_fit_keys, loss_scale, NUMBER),
     "the residual at which a robust loss parts from the square: in units of `sigma` (default 1), or else of the "
     "response (required)",
     .range = KOSHI_POSITIVE},
    {KOSHI_KEY(koshi_fit_keys, method, WORD), "the search", .words = koshi_fit_method_names,
     .fallback = "levenberg_marquardt"},
    {KOSHI_KEY(koshi_fit_keys, precision, WORD), "of the residuals", .words = koshi_fit_precision_names,
     .fallback = "float64"},
    {KOSHI_KEY(koshi_fit_keys, run, RECORD), "when to stop", .table = &run_table},
    {KOSHI_KEY(koshi_fit_keys, material, RECORD),
     "in place of `model` and `unknowns`: fits poles to the variables `frequency`, `real`, and `imaginary` or "
     "`loss_tangent`",
     .table = &material_table},
};
const koshi_table koshi_fit_table = KOSHI_TABLE("a fit", koshi_fit_keys, fit_keys);
