/* What an automatic mesh must follow: the places that need a line, and the stretches that need small cells. */
#ifndef KOSHI_SOLVER_RELEASE1_SURVEY_H
#define KOSHI_SOLVER_RELEASE1_SURVEY_H

#include "common/numbers.h"
#include "solver/release1/solid.h"

/* In the order in which they get their lines. */
typedef enum {
    R1_FEATURE_FACE, /* of metal; also a sheet's own plane */
    R1_FEATURE_RIM,  /* a sheet's edge, where the field is singular */
    R1_FEATURE_WIRE, /* the axis of a wire, port or load */
    R1_FEATURE_END,  /* of one of those */
    R1_FEATURE_SOFT  /* a dielectric's face, which averaging serves nearly as well without a line */
} r1_feature_kind;

typedef struct {
    r1_feature_kind kind;
    r1_face face; /* its line is at face.low[face.axis] */
    int outward;  /* the side on which the metal is not: -1 or 1; 0 for both */
    int normal;   /* of a rim's sheet */
    double level; /* of that sheet */
    double size;  /* of the cells beside it */
    double least; /* below which a wire's cells must not go */
    int solid;    /* its index, or -1 */
    int strand;   /* the index of a wire's */
} r1_feature;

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
} r1_strand;

typedef struct {
    r1_feature *features;
    koshi_stretch *stretches;
    r1_strand *strands;
    int feature_count, stretch_count, strand_count;
    double low[3], high[3];   /* round everything in the model */
    double largest, smallest; /* cell */
    double refinement;        /* already applied to all sizes */
} r1_survey;

/* Past this many shapes or features, each is judged alone, because comparing all pairs would take too long. */
enum { R1_MOST_COMPARED = 4000 };

/* Where the mesh ends. */
static inline double r1_wall_position(const r1_model *model, const r1_survey *survey, int axis, int side) {
    const r1_mesh_axis *given = &model->mesh.axes[axis];
    if (given->lines.count)
        return given->lines.values[side ? given->lines.count - 1 : 0];
    if (koshi_given(&given->origin, "range"))
        return given->range[side];
    const koshi_wall wall = model->walls[axis][side];
    const double wavelength = KOSHI_C0 / r1_band_centre(model), cell = survey->largest * survey->refinement;
    double margin = wall == KOSHI_WALL_MUR ? fmin(wavelength / 2, 40 * cell) : fmin(wavelength / 4, 12 * cell);
    margin = wall > KOSHI_WALL_PML ? 0 : koshi_given(&model->mesh.origin, "margin") ? model->mesh.margin : margin;
    return side ? survey->high[axis] + margin : survey->low[axis] - margin;
}

#endif
