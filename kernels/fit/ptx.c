/* Slot s is register %s<s>, and sum e is %sum<e>. Arithmetic names its rounding, which keeps the driver from fusing any
 * more of it than the program does. */
#include "kernels/fit/ptx.h"

#include "common/embedded.h"
#include "common/search/triangle.h"
#include "kernels/fit/launch.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

KOSHI_EMBEDDED(fit_solo_double_ptx);
KOSHI_EMBEDDED(fit_solo_float_ptx);
KOSHI_EMBEDDED(fit_team_double_ptx);
KOSHI_EMBEDDED(fit_team_float_ptx);
KOSHI_EMBEDDED(fit_wide_double_ptx);
KOSHI_EMBEDDED(fit_wide_float_ptx);

/* A short program takes several points at a time, so that enough loads are in flight to keep memory busy. */
enum { POINTS_AT_ONCE = 4, LONGEST_SHORT_PROGRAM = 64, STEPS_IN_A_FUNCTION = 20 };

typedef struct {
    koshi_text *out;
    const koshi_fit_plan *plan;
    const char *kernel; /* as nvcc wrote it */
    const koshi_fit_program *program;
    const char *name; /* of the program, for labels */
    int bits;
} writer;

static koshi_label literal(const writer *w, double value) {
    const float narrow = (float)value;
    uint64_t wide_bits;
    uint32_t narrow_bits;
    memcpy(&wide_bits, &value, sizeof value);
    memcpy(&narrow_bits, &narrow, sizeof narrow);
    koshi_label label;
    if (w->bits == 64)
        snprintf(label.text, sizeof label.text, "0d%016" PRIX64, wide_bits);
    else
        snprintf(label.text, sizeof label.text, "0f%08" PRIX32, narrow_bits);
    return label;
}

#define OPERATION_HEAD ".func koshi_fit_operation_"

/* Just past the brace that closes the first one at or after `text`. */
static const char *end_of_block(const char *text) {
    text = strchr(text, '{');
    for (int depth = 1; depth > 0;) {
        text += 1 + strcspn(text + 1, "{}");
        depth += *text == '{' ? 1 : -1;
    }
    return text + 1;
}

/* Pastes in the body that nvcc gave the operation. Its registers and labels are local to its braces. */
static void write_function(const writer *w, const koshi_fit_step *step) {
#define HEAD(operation, name, operands, value) OPERATION_HEAD #operation "(",
    static const char *const heads[] = {KOSHI_OPERATIONS(HEAD)};
    const char *head = strstr(w->kernel, heads[step->operation]);
    if (!head) /* built without CUDA */
        return;
    koshi_append(w->out, "mov.f%d %%a, %%s%d;\nmov.f%d %%b, %%s%d;\n{\n", w->bits, step->from[0], w->bits,
                 step->from[1]);
    const char *body = strchr(head, '{'), *end = end_of_block(head);
    for (const char *ret; (ret = strstr(body, "ret;")) && ret < end; body = ret + strlen("ret;"))
        koshi_append(w->out, "%.*sbra returned;", (int)(ret - body), body);
    koshi_append(w->out, "%.*s\nreturned:\nmov.f%d %%s%d, %%a;\n}\n", (int)(end - body), body, w->bits, step->to);
}

/* The operations that are one instruction. */
static const struct {
    const char *name;
    int operands;
} instructions[] = {
    [KOSHI_OP_ADD] = {"add.rn", 2},    [KOSHI_OP_SUBTRACT] = {"sub.rn", 2},      [KOSHI_OP_MULTIPLY] = {"mul.rn", 2},
    [KOSHI_OP_DIVIDE] = {"div.rn", 2}, [KOSHI_OP_NEGATE] = {"neg", 1},           [KOSHI_OP_SQRT] = {"sqrt.rn", 1},
    [KOSHI_FIT_COPY] = {"mov", 1},     [KOSHI_FIT_MULTIPLY_ADD] = {"fma.rn", 3}, [KOSHI_FIT_CHAIN] = {"mul.rn", 2}};

static void write_step(const writer *w, const koshi_fit_step *step) {
    if (!instructions[step->operation].name) {
        write_function(w, step);
        return;
    }
    koshi_append(w->out, "%s.f%d %%s%d", instructions[step->operation].name, w->bits, step->to);
    for (int side = 0; side < instructions[step->operation].operands; side++)
        koshi_append(w->out, ", %%s%d", step->from[side]);
    koshi_append(w->out, ";\n");
    if (step->operation == KOSHI_FIT_CHAIN)
        koshi_append(w->out, "setp.num.f%d %%p, %%s%d, %%s%d;\nselp.f%d %%s%d, %%s%d, %s, %%p;\n", w->bits, step->to,
                     step->to, w->bits, step->to, step->to, literal(w, 0).text);
}

static void write_point(const writer *w, int point) {
    const koshi_fit_program *program = w->program;
    const int columns = w->plan->column_count, output = program->first_output;
    for (int c = 0; c < columns; c++)
        koshi_append(w->out, "mov.f%d %%s%d, %%datum%d;\n", w->bits, program->first_column + c, point * columns + c);
    for (int s = program->uniform_steps; s < program->step_count; s++)
        write_step(w, &program->steps[s]);
    for (int k = 0, e = 0; k < program->output_count; k++)
        for (int j = k; j < program->output_count; j++, e++)
            if (program->has_deviance && k + 1 == program->output_count)
                koshi_append(w->out, "add.rn.f%d %%sum%d, %%s%d, %%sum%d;\n", w->bits, e, output + k + 1, e);
            else
                koshi_append(w->out, "fma.rn.f%d %%sum%d, %%s%d, %%s%d, %%sum%d;\n", w->bits, e, output + k, output + j,
                             e);
}

/* Takes `points` at a time for as long as that many are left. */
static void write_loop(const writer *w, int points) {
    const int columns = w->plan->column_count;
    koshi_append(w->out, "%s_%d:\n.pragma \"nounroll\";\nmad.lo.s64 %%last, %%stride, %d, %%begin;\n", w->name, points,
                 points - 1);
    koshi_append(w->out, "setp.ge.s64 %%p, %%last, %%end;\n@%%p bra %s_%d_done;\n", w->name, points);
    for (int datum = 0; datum < points * columns; datum++) {
        const int c = datum % columns;
        koshi_append(w->out, "ld.global.nc.f%d %%datum%d, [%%column%d];\n", w->bits, datum, c);
        koshi_append(w->out, "add.s64 %%column%d, %%column%d, %%stride_bytes;\n", c, c);
    }
    for (int point = 0; point < points; point++)
        write_point(w, point);
    koshi_append(w->out, "add.s64 %%begin, %%last, %%stride;\nbra %s_%d;\n%s_%d_done:\n", w->name, points, w->name,
                 points);
}

static void write_program(writer *w, const koshi_fit_program *program, const char *name) {
    w->program = program;
    w->name = name;
    const int bits = w->bits, sums = KOSHI_TRIANGLE_SIZE(program->output_count - 1);
    koshi_append(w->out, "{\n.reg .f%d %%s<%d>, %%sum<%d>;\n", bits, program->slot_count, sums);
    for (int k = 0; k < program->unknowns; k++)
        koshi_append(w->out, "ld.f%d %%s%d, [%%unknowns+%d];\n", bits, k, k * bits / 8);
    for (int c = 0; c < program->constant_count; c++)
        koshi_append(w->out, "mov.f%d %%s%d, %s;\n", bits, program->unknowns + c,
                     literal(w, program->constants[c]).text);
    for (int s = 0; s < program->uniform_steps; s++)
        write_step(w, &program->steps[s]);
    for (int e = 0; e < sums; e++)
        koshi_append(w->out, "mov.f%d %%sum%d, %s;\n", bits, e, literal(w, 0).text);
    int length = sums;
    for (int s = program->uniform_steps; s < program->step_count; s++)
        length += instructions[program->steps[s].operation].name ? 1 : STEPS_IN_A_FUNCTION;
    if (length <= LONGEST_SHORT_PROGRAM)
        write_loop(w, POINTS_AT_ONCE);
    write_loop(w, 1);
    for (int e = 0; e < sums; e++)
        koshi_append(w->out, "st.f%d [%%sums+%d], %%sum%d;\n", bits, e * bits / 8, e);
    koshi_append(w->out, "ret;\n}\n");
}

static void write_sums(koshi_text *out, const koshi_fit_plan *plan, const char *kernel) {
    static const char *const parameters[] = {"columns", "origin",           "begin",    "end",
                                             "stride",  "with_derivatives", "unknowns", "sums"};
    writer w = {out, plan, kernel, .bits = plan->precision == KOSHI_FLOAT32 ? 32 : 64};
    koshi_append(out, ".func koshi_fit_sums(");
    for (size_t p = 0; p < KOSHI_COUNT(parameters); p++)
        koshi_append(out, "%s.param .b64 given_%s", p ? ", " : "", parameters[p]);
    koshi_append(out, ")\n{\n.reg .pred %%p;\n.reg .b64 %%last, %%stride_bytes, %%column<%d>;\n", plan->column_count);
    koshi_append(out, ".reg .f%d %%a, %%b, %%datum<%d>;\n", w.bits, POINTS_AT_ONCE * plan->column_count);
    for (size_t p = 0; p < KOSHI_COUNT(parameters); p++)
        koshi_append(out, ".reg .b64 %%%s;\nld.param.b64 %%%s, [given_%s];\n", parameters[p], parameters[p],
                     parameters[p]);
    koshi_append(out, "mul.lo.s64 %%stride_bytes, %%stride, %d;\nadd.s64 %%origin, %%origin, %%begin;\n", w.bits / 8);
    for (int c = 0; c < plan->column_count; c++) {
        koshi_append(out, "ld.global.nc.b64 %%column%d, [%%columns+%d];\n", c, c * (int)sizeof(koshi_fit_gpu_column));
        koshi_append(out, "mad.lo.s64 %%column%d, %%%s, %d, %%column%d;\n", c,
                     plan->columns[c].shared ? "begin" : "origin", w.bits / 8, c);
    }
    if (plan->method == KOSHI_NELDER_MEAD) {
        koshi_append(out, "setp.ne.s64 %%p, %%with_derivatives, 0;\n@%%p bra derivatives;\n");
        write_program(&w, &plan->value, "value");
        koshi_append(out, "derivatives:\n");
    }
    write_program(&w, &plan->gradient, "gradient");
    koshi_append(out, "}\n");
}

void koshi_fit_write_module(koshi_text *out, const koshi_fit_plan *plan, koshi_fit_shape shape) {
    static const char *const kernels[][2] = {{koshi_embedded_fit_solo_double_ptx, koshi_embedded_fit_solo_float_ptx},
                                             {koshi_embedded_fit_team_double_ptx, koshi_embedded_fit_team_float_ptx},
                                             {koshi_embedded_fit_wide_double_ptx, koshi_embedded_fit_wide_float_ptx}};
    const char *kernel = kernels[shape][plan->precision], *rest = kernel;
    for (const char *head; (head = strstr(rest, OPERATION_HEAD)); rest = end_of_block(head))
        koshi_append_bytes(out, rest, (size_t)(head - rest));
    koshi_append_bytes(out, rest, strlen(rest));
    write_sums(out, plan, kernel);
}
