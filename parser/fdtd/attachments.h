/* Where the shapes' files are. A result folder holds copies of them, numbered in the order of their first use. */
#ifndef KOSHI_PARSER_FDTD_ATTACHMENTS_H
#define KOSHI_PARSER_FDTD_ATTACHMENTS_H

#include "parser/fdtd/model.h"

enum { KOSHI_MAX_ATTACHMENT_BYTES = 2000000000 };

/* Finds a shape's file, or an earlier shape's use of it. The pointer lasts until the next call. */
koshi_status koshi_attach(koshi_model *model, const koshi_shape *shape, koshi_attachment **out);

/* Replaces `size`, in metres, by that of the shape's `unit`, if it has one. */
koshi_status koshi_read_file_unit(const koshi_model *model, const koshi_shape *shape, double *size);

/* The path of a file that `input` names, or of the copy that stands in for it. NULL when memory runs out. */
const char *koshi_locate_attachment(koshi_arena *arena, const char *input, const char *given, int number);

/* The subfolder of a result folder that holds the board's files. */
#define KOSHI_BOARD_COPY "input_board"

/* Likewise for a board, and for a file whose copy is named `copy`; `given` names it in the model. */
const char *koshi_locate_board(const koshi_model *model, const koshi_node *given);
const char *koshi_locate_copied(const koshi_model *model, const koshi_node *given, const char *copy);

#endif
