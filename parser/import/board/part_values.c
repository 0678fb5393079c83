#include "parser/import/board/part_values.h"

#include "common/linear_algebra.h"
#include "common/numbers.h"
#include "parser/fit/touchstone.h"

#include <ctype.h>
#include <string.h>

#define SEPARATORS " /_;(-"

/* A part acts through its reflection in a circuit of about this impedance, so that is what the fit matches. */
static const double CIRCUIT_OHMS = 50, WORST_MISFIT = 0.02;

char koshi_kind_of_part(const char *reference) {
    return (char)(*reference && strchr("RLC", *reference) && isdigit((unsigned char)reference[1]) ? *reference : 0);
}

/* Passes over one of the words, whatever its case. */
static bool skip_word(const char **at, const char *words) {
    for (size_t length; *words; words += length + (words[length] != 0)) {
        size_t n = 0;
        length = strcspn(words, " ");
        while (n < length &&
               ((*at)[n] == words[n] || ((*at)[n] >= 'A' && (*at)[n] <= 'Z' && (*at)[n] + 32 == words[n])))
            n++;
        if (n == length) {
            *at += length;
            return true;
        }
    }
    return false;
}

bool koshi_says_not_fitted(const char *value) {
    for (const char *at = value, *word = at; *at; word = at += strspn(at, SEPARATORS ",")) {
        if (skip_word(&word, "dnp dnf dni dnm nc n.c. nm n.m. np nofit open") && !isalnum((unsigned char)*word))
            return true;
        at += strcspn(at, SEPARATORS ",");
    }
    return false;
}

static double read_prefix(const char **at) {
    static const char letters[] = "pnumkKMGPNU";
    static const double sizes[] = {1e-12, 1e-9, 1e-6, 1e-3, 1e3, 1e3, 1e6, 1e9, 1e-12, 1e-9, 1e-6};
    if (skip_word(at, "meg"))
        return 1e6;
    if (skip_word(at, "\u00b5 \u03bc"))
        return 1e-6;
    const char *letter = **at ? strchr(letters, **at) : NULL;
    *at += letter != NULL;
    return letter ? sizes[letter - letters] : 1;
}

static double read_fraction(const char **at) {
    double fraction = 0;
    for (int place = 1; isdigit((unsigned char)**at); place++)
        fraction += (*(*at)++ - '0') * pow(10, -place);
    return fraction;
}

char koshi_read_part_value(const char *value, char kind, koshi_lumped *load) {
    const char *at = value + strspn(value, " ");
    double number = 0;
    if (!isdigit((unsigned char)at[*at == '.' || *at == 'R']) || (*at == '0' && isdigit((unsigned char)at[1])))
        return 0;
    while (isdigit((unsigned char)*at))
        number = 10 * number + (*at++ - '0');
    const bool has_point =
        *at == '.' || (*at == ',' && isdigit((unsigned char)at[1]) && strspn(at + 1, "0123456789") != 3);
    at += has_point;
    number += read_fraction(&at);
    at += isdigit((unsigned char)at[strspn(at, " ")]) ? 0 : strspn(at, " ");
    const double scale = read_prefix(&at);
    const bool has_letter_r = scale == 1 && (*at == 'R' || *at == 'r'); /* on an inductor, 4R7 means microhenries */
    at += has_letter_r;
    number += has_point || (scale == 1 && !has_letter_r) ? 0 : read_fraction(&at);
    const char unit = (char)(skip_word(&at, "ohms ohm \u03a9 \u2126 r") ? 'R'
                             : skip_word(&at, "h")                      ? 'L'
                             : skip_word(&at, "f")                      ? 'C'
                             : has_letter_r                             ? 'R'
                                                                        : 0);
    const bool is_diode = strstr(value, "N") == value + 1 && strspn(value + 2, "0123456789") > 2; /* such as 1N4148 */
    const bool is_clear = unit || (kind == 'R' ? scale >= 1e-3 : scale < 1e-3 && !is_diode);
    const bool is_bead = unit == 'R' && kind == 'L' && number > 0; /* whose impedance holds at one frequency only */
    kind = (char)(unit ? unit : kind);
    number *= scale;
    if ((*at && !strchr(SEPARATORS, *at) && !(*at == ',' && (unit || scale != 1))) || !is_clear || is_bead || !kind ||
        !(number < 1e15) || (number == 0 && kind != 'R'))
        return 0;
    *(kind == 'R' ? &load->resistance : kind == 'L' ? &load->inductance : &load->capacitance) = number;
    return kind;
}

typedef struct {
    double omega;
    double complex impedance;
} sample;

/* A part of two ports is measured in series, where S11 + S21 = 1, or as a shunt, where S21 - S11 = 1. */
static double complex impedance_in(const koshi_table_file *table, const double *row, bool is_shunt) {
    const double complex p11 = row[1] + I * row[2];
    const double z0 = table->resistance;
    if (table->width == 3)
        return *table->names[1] == 's' ? z0 * (1 + p11) / (1 - p11) : *table->names[1] == 'z' ? p11 : 1 / p11;
    const double complex p12 = row[3] + I * row[4], p21 = row[5] + I * row[6], p22 = row[7] + I * row[8];
    if (*table->names[1] != 's')
        return *table->names[1] == 'z' ? p21 : -1 / p21;
    return is_shunt ? 2 * z0 * p21 / ((1 - p11) * (1 - p22) - p12 * p21)
                    : z0 * ((1 + p11) * (1 + p22) - p12 * p21) / (2 * p21);
}

static double complex reflection_of(double complex impedance) {
    return (impedance - CIRCUIT_OHMS) / (impedance + CIRCUIT_OHMS);
}

/* In series Z = a + j omega b + c / (j omega), and in parallel Y is the same. Least squares over the terms that
 * `terms` has as bits, weighted so that errors count as those of the reflection do. Gives the worst of these, or
 * infinity if a term comes out negative. */
static koshi_status fit_terms(koshi_arena *arena, const sample *samples, int count, bool is_parallel, unsigned terms,
                              double found[3], double *misfit) {
    const double middle = samples[count / 2].omega;
    const int rows = 2 * count;
    double *matrix, *sides;
    int columns = 0;
    KOSHI_NEW(arena, matrix, 3 * rows);
    KOSHI_NEW(arena, sides, rows);
    for (int n = 0; n < count; n++) {
        const double complex z = samples[n].impedance / CIRCUIT_OHMS, v = is_parallel ? 1 / z : z;
        const double weight = 1 / pow(cabs(1 + v), 2), w = samples[n].omega / middle, basis[3] = {1, w, -1 / w};
        sides[n] = weight * creal(v);
        sides[count + n] = weight * cimag(v);
        columns = 0;
        for (int t = 0; t < 3; t++)
            if (terms >> t & 1)
                matrix[rows * columns++ + (t ? count : 0) + n] = weight * basis[t];
    }
    KOSHI_TRY(koshi_least_squares(arena, rows, columns, matrix, 1, sides));
    *misfit = 0;
    for (int t = 0, column = 0; t < 3; t++) {
        found[t] = terms >> t & 1 ? sides[column++] * (is_parallel ? 1 / CIRCUIT_OHMS : CIRCUIT_OHMS) : 0;
        *misfit = found[t] >= 0 ? *misfit : INFINITY;
    }
    found[1] /= middle;
    found[2] *= middle;
    for (int n = 0; n < count; n++) {
        const double complex v = found[0] + I * (samples[n].omega * found[1] - found[2] / samples[n].omega);
        const double error = cabs(reflection_of(is_parallel ? 1 / v : v) - reflection_of(samples[n].impedance));
        *misfit = isnan(error) ? INFINITY : fmax(*misfit, error);
    }
    return KOSHI_OK;
}

static double reciprocal(double value) {
    return value > 0 ? 1 / value : 0;
}

koshi_status koshi_fit_part(const koshi_model *model, koshi_arena *scratch, const char *path, koshi_position where,
                            koshi_lumped *load) {
    const double *band = model->variation.band;
    koshi_diagnostics *diag = scratch->diag;
    koshi_table_file table;
    sample *samples;
    KOSHI_TRY(koshi_open_touchstone(scratch, path, where, 1, &table));
    if (table.width != 3 && table.width != 9)
        return koshi_refuse(diag, where, "a part has one port or two, and '%s' has more", path);
    const double *first = table.array.values, *last = first + (table.array.rows - 1) * table.width;
    double shunt = 0, best = INFINITY;
    int count = 0;
    KOSHI_NEW(scratch, samples, table.array.rows);
    for (const double *row = first; row <= last && table.width == 9; row += table.width)
        shunt += hypot(row[5] + row[1] - 1, row[6] + row[2]) - hypot(row[5] - row[1] - 1, row[6] - row[2]);
    for (const double *row = first; row <= last; row += table.width) {
        const double complex impedance = impedance_in(&table, row, shunt > 0);
        const bool is_below =
            row < last && row[table.width]<band[0], is_above = row> first && row[-table.width] > band[1];
        if (!is_below && !is_above && row[0] > 0 && isfinite(cabs(impedance)) && impedance != 0)
            samples[count++] = (sample){2 * KOSHI_PI * row[0], impedance};
    }
    for (unsigned trial = 2; trial < 16 && count > 1; trial++) {
        const bool is_parallel = trial % 2;
        double t[3], misfit;
        KOSHI_TRY(fit_terms(scratch, samples, count, is_parallel, trial / 2, t, &misfit));
        if (!(misfit < 0.99 * best))
            continue;
        best = misfit;
        load->parallel = is_parallel;
        load->resistance = is_parallel ? reciprocal(t[0]) : t[0];
        load->inductance = is_parallel ? reciprocal(t[2]) : t[1];
        load->capacitance = is_parallel ? t[1] : reciprocal(t[2]);
    }
    if (!isfinite(best))
        return koshi_refuse(diag, where, "'%s' does not describe a passive part near the model's frequencies", path);
    if (first[0] > 1.01 * band[0] || last[0] < 0.99 * band[1])
        koshi_warn(diag, where, "'%s' reaches from %s to %s only; beyond that the part's circuit is a guess", path,
                   koshi_with_prefix(first[0], "Hz").text, koshi_with_prefix(last[0], "Hz").text);
    if (best > WORST_MISFIT)
        koshi_warn(diag, where,
                   "no circuit of one R, L and C follows '%s' across the band: its reflection is off by up to %.2g; "
                   "narrow the band",
                   path, best);
    return KOSHI_OK;
}
