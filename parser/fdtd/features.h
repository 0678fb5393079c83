/* What an automatic mesh must follow: the places that need a line, and the stretches that need small cells. */
#ifndef KOSHI_PARSER_FDTD_FEATURES_H
#define KOSHI_PARSER_FDTD_FEATURES_H

#include "parser/fdtd/solid.h"

/* In the order in which they get their lines. */
typedef enum {
    KOSHI_FEATURE_FACE, /* of metal; also a sheet's own plane */
    KOSHI_FEATURE_RIM,  /* a sheet's edge, where the field is singular */
    KOSHI_FEATURE_WIRE, /* the axis of a wire, port or load */
    KOSHI_FEATURE_END,  /* of one of those */
    KOSHI_FEATURE_SOFT  /* a dielectric's face, which averaging serves nearly as well without a line */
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
} koshi_stretch;

/* A wire, port, load or probe, with its features and its three stretches. */
typedef struct {
    double from[3], to[3];
    double least; /* as its features' */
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

/* The survey lives in `arena`. Sets each shape's `cuts_metal`. */
koshi_status koshi_survey_model(koshi_arena *arena, koshi_model *model, koshi_survey *out);

/* Shrinks the cells at features that have others close by. In clearances.c. */
koshi_status koshi_fit_clearances(const koshi_model *model, koshi_survey *survey);

/* The thinnest wall, thicker than `touch`, that a hollow leaves in a solid of its own kind. In clearances.c. */
double koshi_wall_between(const koshi_solid *outer, const koshi_solid *hollow, double touch);

/* Where the mesh ends. In automatic_mesh.c. */
double koshi_wall_position(const koshi_model *model, const koshi_survey *survey, int axis, int side);

/* Past this many shapes or features, each is judged alone, because comparing all pairs would take too long. */
enum { KOSHI_MOST_COMPARED = 4000 };

#endif
