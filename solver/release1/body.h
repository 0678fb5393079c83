/* Shapes that come from files: triangles and voxels. A body answers in its own coordinates, so that copies share it. */
#ifndef KOSHI_SOLVER_RELEASE1_BODY_H
#define KOSHI_SOLVER_RELEASE1_BODY_H

#include "solver/release1/model.h"

#include <string.h>

/* INSIDE and OUTSIDE are certain; CUT may be either. */
typedef enum { R1_OUTSIDE, R1_CUT, R1_INSIDE } r1_relation;

/* A flat piece of surface, normal to an axis, by its bounding box. */
typedef struct {
    int axis;
    double low[3], high[3];
} r1_face;

typedef void r1_face_visitor(void *context, const r1_face *face);

/* The points from + share * run, for shares from 0 to 1. */
typedef struct {
    double from[3], run[3];
} r1_segment;

typedef void r1_crossing_visitor(void *context, double share, const double normal[3]);

static inline double r1_dot(const double a[3], const double b[3]) {
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
}

struct r1_body {
    double low[3], high[3];
    double detail[3]; /* the cell size that follows its form; infinite if its faces say all */
    /* `slack` is how far past the surface still counts as inside; negative to leave the surface out. */
    bool (*contains)(const r1_body *body, const double point[3], double slack);
    r1_relation (*relate)(const r1_body *body, const double low[3], const double high[3]);
    /* Visits the faces that meet a box. False if some surface there is not such a face. */
    bool (*faces)(const r1_body *body, const double low[3], const double high[3], r1_face_visitor *visit,
                  void *context);
    /* Visits the places where a line passes through the surface, with normals of any length. NULL for voxels. */
    void (*cross)(const r1_body *body, const r1_segment *line, r1_crossing_visitor *visit, void *context);
};

/* The path of the file that a shape names; NULL if it has none. */
static inline const char *r1_file_of(const r1_model *model, const r1_shape *shape) {
    for (int n = 0; n < model->attachment_count; n++)
        if (strcmp(model->attachments[n].given, shape->file) == 0)
            return model->attachments[n].path;
    return NULL;
}

#endif
