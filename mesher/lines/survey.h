/* What an automatic mesh must follow: the places that need a line, and the stretches that need small cells. */
#ifndef KOSHI_MESHER_LINES_SURVEY_H
#define KOSHI_MESHER_LINES_SURVEY_H

#include "mesher/geometry/geometry.h"

/* In cells. A wire with a larger radius is painted as a cylinder. Along an axis, scaling serves until the wire all but
 * reaches the next lines. */
#define KOSHI_THICKEST_STRAIGHT_WIRE 0.85
#define KOSHI_THICKEST_OBLIQUE_WIRE 0.5

/* As a share of the largest cell. Thinner metal gets one line, and not one on each face. */
#define KOSHI_THICKEST_SHEET (1.0 / 25)

/* In the order in which they get their lines. */
typedef enum {
    KOSHI_FEATURE_LAYER, /* of a board's copper */
    KOSHI_FEATURE_FACE,  /* of metal; also a sheet's own plane */
    KOSHI_FEATURE_RIM,   /* a sheet's edge, where the field is singular */
    KOSHI_FEATURE_WIRE,  /* the axis of a wire, port or load */
    KOSHI_FEATURE_END,   /* of one of those */
    KOSHI_FEATURE_SOFT   /* a dielectric's face, which averaging serves nearly as well without a line */
} koshi_feature_kind;

typedef struct {
    koshi_feature_kind kind;
    koshi_face face; /* its line is at face.low[face.axis] */
    int outward;     /* the side on which the metal is not: -1 or 1; 0 for both */
    int normal;      /* of a rim's sheet */
    double level;    /* of that sheet */
    double size;     /* of the cells beside it */
    double least;    /* below which a wire's cells must not go */
    int solid;       /* its index, or -1 */
    int strand;      /* the index of a wire's */
} koshi_feature;

typedef struct {
    int axis;
    double low, high, size;
    bool is_vital; /* across a sloping gap or strip, which larger cells would close or break */
} koshi_stretch;

/* A wire, port, load or probe, with its features and its three stretches. */
typedef struct {
    double from[3], to[3];
    double radius, least; /* the second as its features' */
    bool oblique;
    int first_feature, feature_count, first_stretch;
} koshi_strand;

typedef struct {
    koshi_feature *features;
    koshi_stretch *stretches;
    koshi_strand *strands;
    int feature_count, stretch_count, strand_count;
    double low[3], high[3];   /* round everything in the model */
    double largest, smallest; /* cell */
    double refinement;        /* already applied to all sizes */
} koshi_survey;

/* Where the mesh ends. */
double koshi_wall_position(const koshi_model *model, const koshi_survey *survey, int axis, int side);

#endif
