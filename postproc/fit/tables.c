#include "common/decimal.h"
#include "postproc/files/csv.h"
#include "postproc/fit/results.h"

#include <math.h>
#include <string.h>

/* A user's name that is also one of koshi's headings gets an underscore after it. */
static void write_heading(koshi_csv *csv, const char *name, const char *ending, const char *const *taken) {
    bool clashes = false;
    for (; *taken; taken++)
        clashes = clashes || strcmp(*taken, name) == 0;
    char heading[200];
    snprintf(heading, sizeof heading, "%.150s%s%s", name, clashes ? "_" : "", ending);
    koshi_csv_text(csv, heading);
}

static char *add_number(char *to, double value) {
    to = koshi_write_number(to, value);
    *to = ',';
    return to + 1;
}

/* `end` is just past a comma. */
static void end_line(koshi_csv *csv, const char *line, char *end) {
    end[-1] = '\n';
    fwrite(line, 1, (size_t)(end - line), csv->file.stream);
    csv->in_row = false;
}

static koshi_status write_residual_rows(const koshi_fit_results *results, koshi_csv *csv, char *line) {
    const koshi_fit_problem *problem = results->problem;
    const koshi_fit_column *columns = problem->plan.columns;
    const int64_t points = problem->plan.first[1];
    for (int64_t begin = 0; begin < points; begin += KOSHI_PREDICTION_POINTS) {
        const int64_t count = points - begin < KOSHI_PREDICTION_POINTS ? points - begin : KOSHI_PREDICTION_POINTS;
        double model[KOSHI_PREDICTION_POINTS], errors[KOSHI_PREDICTION_POINTS];
        KOSHI_TRY(koshi_predict(results, 0, columns, begin, count, model, errors));
        for (int64_t i = 0; i < count; i++) {
            const double response = columns[problem->residual.response].values[begin + i];
            char *end = line;
            for (int v = 0; v < problem->variable_count; v++)
                end = add_number(end, columns[v].values[begin + i]);
            end = add_number(add_number(end, response), model[i]);
            end = add_number(add_number(end, response - model[i]), errors[i]);
            if (problem->has_sigma)
                end = add_number(end, 1 / columns[problem->residual.weight].values[begin + i]);
            end_line(csv, line, end);
        }
    }
    return KOSHI_OK;
}

static koshi_status write_residuals(const koshi_fit_results *results, koshi_folder *folder, char *line) {
    const koshi_fit_problem *problem = results->problem;
    const char *const headings[] = {"response", "model", "residual", "model_error", problem->has_sigma ? "sigma" : NULL,
                                    NULL};
    koshi_csv csv;
    KOSHI_TRY(koshi_csv_create(folder, "residuals.csv", NULL, &csv));
    for (int v = 0; v < problem->variable_count; v++)
        write_heading(&csv, problem->variable_names[v], "", headings);
    for (int h = 0; headings[h]; h++)
        koshi_csv_text(&csv, headings[h]);
    koshi_csv_end_row(&csv);
    const koshi_status status = write_residual_rows(results, &csv, line);
    if (status != KOSHI_OK)
        koshi_file_discard(&csv.file);
    return status == KOSHI_OK ? koshi_csv_commit(&csv) : status;
}

static koshi_status write_fits(const koshi_fit_results *results, koshi_folder *folder, char *line) {
    static const char *const headings[] = {"curve", "status", "points", "rss", "dof", "steps", "evaluations", NULL};
    const koshi_fit_problem *problem = results->problem;
    const koshi_fit_plan *plan = &problem->plan;
    koshi_csv csv;
    KOSHI_TRY(koshi_csv_create(folder, "fits.csv", NULL, &csv));
    for (int h = 0; headings[h]; h++)
        koshi_csv_text(&csv, headings[h]);
    for (int u = 0; u < 2 * problem->unknown_count; u++)
        write_heading(&csv, problem->unknowns[u / 2].name, u % 2 ? "_error" : "", headings);
    koshi_csv_end_row(&csv);
    for (int64_t curve = 0; curve < plan->curves; curve++) {
        const koshi_fit_outcome *outcome = &results->solution.outcomes[curve];
        const koshi_curve_state state = koshi_state_of_curve(results, curve);
        const double points = (double)koshi_fit_points(plan, curve), scale = koshi_variance_scale(results, curve);
        const double shown = state < KOSHI_CURVE_NOT_FINITE ? 1 : NAN;
        if (problem->data.labels)
            koshi_csv_text(&csv, problem->data.labels[curve]);
        char *end = add_number(line, problem->data.labels ? NAN : (double)curve);
        for (const char *c = koshi_curve_state_names[state]; *c; c++)
            *end++ = *c;
        *end++ = ',';
        const double counts[] = {points, shown * outcome->squares, shown * (points - plan->unknowns), outcome->steps,
                                 outcome->evaluations};
        for (size_t c = 0; c < KOSHI_COUNT(counts); c++)
            end = add_number(end, counts[c]);
        for (const koshi_fit_unknown *u = problem->unknowns; u < problem->unknowns + problem->unknown_count; u++) {
            const int64_t at = curve * plan->unknowns + u->index;
            end = add_number(end, shown * (u->index < 0 ? u->start : results->solution.values[at]));
            end = add_number(end, shown * (u->index < 0 ? 0 : sqrt(results->solution.variances[at] * scale)));
        }
        end_line(&csv, line, end);
    }
    return koshi_csv_commit(&csv);
}

koshi_status koshi_write_fit_tables(const koshi_fit_results *results, koshi_folder *folder) {
    const koshi_fit_problem *problem = results->problem;
    char *line;
    KOSHI_NEW(results->arena, line,
              (problem->variable_count + 2 * problem->unknown_count + 8) * (KOSHI_LONGEST_NUMBER + 1));
    return problem->data.is_batch ? write_fits(results, folder, line) : write_residuals(results, folder, line);
}
