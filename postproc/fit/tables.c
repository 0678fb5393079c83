#include "postproc/fit/tables.h"

#include "common/decimal.h"
#include "common/numbers.h"
#include "common/parallel.h"
#include "postproc/files/csv.h"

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

/* `end` is just past a comma or a line end. */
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
            if (problem->residual.has_sigma_x)
                end = add_number(end, columns[problem->residual.sigma_x].values[begin + i]);
            end_line(csv, line, end);
        }
    }
    return KOSHI_OK;
}

static koshi_status write_residuals(const koshi_fit_results *results, koshi_folder *folder) {
    const koshi_fit_problem *problem = results->problem;
    char *line;
    KOSHI_NEW(results->arena, line, (problem->variable_count + 8) * (KOSHI_LONGEST_NUMBER + 1));
    const char *const headings[] = {"response",
                                    "model",
                                    "residual",
                                    "model_error",
                                    problem->has_sigma ? "sigma" : NULL,
                                    problem->residual.has_sigma_x ? "sigma_x" : NULL,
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

enum { LINES_AT_ONCE = 2048 };

typedef struct {
    const koshi_fit_results *results;
    int64_t first;
    size_t room; /* for each run of lines */
    char *text;  /* [thread][room] */
    char **ends; /* [thread][line] */
} fit_lines;

static bool has_interval(const koshi_fit_results *results, int estimate) {
    const koshi_fit_problem *problem = results->problem;
    return results->intervals && problem->unknowns[estimate].index >= 0 &&
           (!problem->plan.shared || problem->unknowns[estimate].is_shared);
}

static char *add_word(char *to, const char *word, char after) {
    while (*word)
        *to++ = *word++;
    *to = after;
    return to + 1;
}

/* Without its label, if it has one. */
static char *spell_fit(const koshi_fit_results *results, int64_t curve, char *end) {
    const koshi_fit_problem *problem = results->problem;
    const koshi_fit_outcome *outcome = &results->solution.outcomes[curve];
    const koshi_curve_state state = koshi_state_of_curve(results, curve);
    const double shown = state < KOSHI_CURVE_NOT_FINITE ? 1 : NAN;
    end = add_word(add_number(end, problem->data.labels ? NAN : (double)curve), koshi_curve_state_names[state], ',');
    const double counts[] = {(double)koshi_fit_points(&problem->plan, curve) / koshi_parts(problem),
                             shown * outcome->squares, shown * (double)koshi_curve_dof(&problem->plan, curve),
                             outcome->steps, outcome->evaluations};
    for (size_t c = 0; c < KOSHI_COUNT(counts); c++)
        end = add_number(end, counts[c]);
    for (int e = 0; e < 2 * koshi_estimate_count(problem); e++)
        end = add_number(end, koshi_estimate(results, curve, e / 2, e % 2 ? KOSHI_ERROR : KOSHI_VALUE));
    for (int e = 0; e < 2 * problem->unknown_count; e++)
        if (has_interval(results, e / 2))
            end = add_number(end, koshi_estimate(results, curve, e / 2, e % 2 ? KOSHI_HIGH : KOSHI_LOW));
    return add_word(end, koshi_fit_doubt_names[koshi_doubt_of(results, curve, results->scores[curve])], '\n');
}

static void spell_fits(void *context, int64_t run, int thread) {
    const fit_lines *lines = context;
    char *end = lines->text + (size_t)run * lines->room;
    (void)thread;
    for (int64_t line = run * LINES_AT_ONCE;
         line < (run + 1) * LINES_AT_ONCE && lines->first + line < lines->results->problem->plan.curves; line++)
        end = lines->ends[line] = spell_fit(lines->results, lines->first + line, end);
}

static void write_fit_headings(const koshi_fit_results *results, koshi_csv *csv) {
    static const char *const headings[] = {"doubt", "curve", "status",      "points", "rss",
                                           "dof",   "steps", "evaluations", NULL};
    const koshi_fit_problem *problem = results->problem;
    for (int h = 1; headings[h]; h++)
        koshi_csv_text(csv, headings[h]);
    for (int e = 0; e < 2 * koshi_estimate_count(problem); e++)
        write_heading(csv, koshi_estimate_name(problem, e / 2), e % 2 ? "_error" : "", headings);
    for (int e = 0; e < 2 * problem->unknown_count; e++)
        if (has_interval(results, e / 2))
            write_heading(csv, problem->unknowns[e / 2].name, e % 2 ? "_high" : "_low", headings);
    koshi_csv_text(csv, headings[0]);
    koshi_csv_end_row(csv);
}

/* Runs of lines are spelt on several threads, and written in order. */
static koshi_status write_fits(const koshi_fit_results *results, koshi_folder *folder) {
    const koshi_fit_problem *problem = results->problem;
    const int64_t curves = problem->plan.curves;
    const int runs = (int)fmin(problem->data.threads, (double)koshi_divide_up(curves, LINES_AT_ONCE));
    fit_lines lines = {results, .room = (size_t)(curves < LINES_AT_ONCE ? curves : LINES_AT_ONCE) *
                                        (size_t)(4 * koshi_estimate_count(problem) + 8) * (KOSHI_LONGEST_NUMBER + 1)};
    KOSHI_NEW(results->arena, lines.text, (size_t)runs * lines.room);
    KOSHI_NEW(results->arena, lines.ends, runs * LINES_AT_ONCE);
    koshi_csv csv;
    KOSHI_TRY(koshi_csv_create(folder, "fits.csv", NULL, &csv));
    write_fit_headings(results, &csv);
    for (; lines.first < curves; lines.first += runs * LINES_AT_ONCE) {
        koshi_parallel_for(runs, runs, spell_fits, &lines);
        for (int line = 0; line < runs * LINES_AT_ONCE && lines.first + line < curves;) {
            const char *start =
                line % LINES_AT_ONCE ? lines.ends[line - 1] : lines.text + (size_t)(line / LINES_AT_ONCE) * lines.room;
            if (problem->data.labels)
                koshi_csv_text(&csv, problem->data.labels[lines.first + line]);
            line += problem->data.labels ? 1 : (int)fmin(LINES_AT_ONCE, (double)(curves - lines.first - line));
            end_line(&csv, start, lines.ends[line - 1]);
        }
    }
    return koshi_csv_commit(&csv);
}

koshi_status koshi_write_fit_tables(const koshi_fit_results *results, koshi_folder *folder) {
    return results->problem->data.is_batch ? write_fits(results, folder) : write_residuals(results, folder);
}
