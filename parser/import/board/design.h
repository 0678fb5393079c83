/* A circuit board as its files describe it: in millimetres, seen from the top, with y upwards. */
#ifndef KOSHI_PARSER_IMPORT_BOARD_DESIGN_H
#define KOSHI_PARSER_IMPORT_BOARD_DESIGN_H

#include "parser/import/pen.h"

enum { KOSHI_MAX_BOARD_BYTES = 256 << 20, KOSHI_MOST_HOLES = 200000 };

/* The drawings. The copper layers come first, from the top. A mask's marks are its openings. */
enum { KOSHI_MOST_COPPER = 32, KOSHI_TOP_MASK = KOSHI_MOST_COPPER, KOSHI_BOTTOM_MASK, KOSHI_OUTLINE, KOSHI_DRAWINGS };

/* The pen that draws the outline, whose pieces join if their ends are this near. */
#define KOSHI_OUTLINE_PEN 0.05

/* A dielectric, or one ply of it. What is not known is 0. */
typedef struct {
    int under; /* the copper layer above it */
    double thickness, epsilon, loss_tangent;
    const char *material; /* of the model, in place of those two numbers */
} koshi_laminate;

typedef enum { KOSHI_UNPLATED, KOSHI_PLATED, KOSHI_PLATED_IN_COPPER } koshi_plating;

typedef struct {
    koshi_xy from, to; /* they differ in a slot */
    double diameter;
    koshi_plating plating;
    int first, last; /* copper layers */
} koshi_hole;

typedef struct {
    const char *reference, *number, *net; /* the last may be NULL */
    koshi_xy at, size;                    /* its centre, and its extent along x and y */
    uint32_t layers;                      /* copper, as bits */
} koshi_pad;

typedef struct {
    const char *reference, *value;
    bool is_left_off;
} koshi_component;

/* Copper that the file holds and that cannot be drawn. */
typedef struct {
    const char *what, *remedy;
    koshi_position where;
    koshi_xy low, high;
    bool is_fatal;
} koshi_omission;

/* The ring of a via or pad, which is there only if other copper reaches `at`. */
typedef struct {
    int layer;
    koshi_xy at;
    koshi_drawing marks;
} koshi_optional_ring;

typedef struct {
    koshi_position where;
    int y_sign; /* -1 if the CAD program shows y downwards */
    int copper_count;
    double thickness; /* of the whole board */
    double copper_thickness[KOSHI_MOST_COPPER];
    KOSHI_LIST(koshi_laminate) laminates; /* from the top */
    koshi_laminate masks[2];
    koshi_drawing drawings[KOSHI_DRAWINGS];
    bool is_negative[KOSHI_DRAWINGS], has_mask[2];
    KOSHI_LIST(koshi_hole) holes;
    KOSHI_LIST(koshi_pad) pads;
    KOSHI_LIST(koshi_component) components;
    KOSHI_LIST(koshi_optional_ring) rings;
    KOSHI_LIST(koshi_omission) omissions;
} koshi_design;

/* F.Cu, In1.Cu ... B.Cu, F.Mask, B.Mask and Edge.Cuts. */
koshi_label koshi_drawing_name(int copper_count, int drawing);

/* By one of those names; or -1. */
int koshi_find_drawing(int copper_count, const char *name);

koshi_status koshi_add_hole(koshi_arena *arena, koshi_position where, koshi_hole hole, koshi_design *design);

/* Sets the pad's place and size to those of the marks from `first` on. */
void koshi_fit_pad(const koshi_drawing *drawing, int first, koshi_pad *pad);

#endif
