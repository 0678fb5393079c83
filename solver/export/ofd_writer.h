/* Writes a model in OpenFDTD's format: writer.c has the solver keys, and the other two files the parts that they name.
 */
#ifndef KOSHI_SOLVER_EXPORT_OFD_WRITER_H
#define KOSHI_SOLVER_EXPORT_OFD_WRITER_H

#include "mesher/plan/problem.h"

/* Refuses what the format cannot express, naming it. Parameters, units and an automatic mesh become plain numbers. */
koshi_status koshi_write_ofd(koshi_arena *arena, const koshi_input *input, koshi_text *out);

typedef struct {
    const koshi_problem *problem;
    const koshi_model *model;
    koshi_text *text;
} ofd_writer;

koshi_status ofd_write_geometry(const ofd_writer *writer);
koshi_status ofd_write_outputs(const ofd_writer *writer);

/* `what` completes "the .ofd format cannot express ...". */
koshi_status ofd_cannot(const ofd_writer *writer, const koshi_origin *record, const char *key, const char *what);

/* Refuses any key of the record that is not in `known`, a list with blanks between. A key that koshi gains is thus
 * refused until this writer learns of it. */
koshi_status ofd_only(const ofd_writer *writer, const koshi_origin *record, const char *known);

/* A whole line: `start`, then the numbers. */
void ofd_line(koshi_text *text, const char *start, const double *numbers, size_t count);
#define OFD_LINE(text, start, ...)                                                                                     \
    ofd_line(text, start, (double[]){__VA_ARGS__}, KOSHI_COUNT(((double[]){__VA_ARGS__})))

/* A whole line: `start`, then a user's text, with blanks for its line ends. */
void ofd_text_line(koshi_text *text, const char *start, const char *words);

#endif
