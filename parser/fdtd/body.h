/* Shapes that come from files: triangles and voxels. A body answers in its own coordinates, so that copies share it. */
#ifndef KOSHI_PARSER_FDTD_BODY_H
#define KOSHI_PARSER_FDTD_BODY_H

#include "common/archive.h"
#include "kernels/fdtd/grid.h"
#include "parser/fdtd/attachments.h"

/* INSIDE and OUTSIDE are certain; CUT may be either. */
typedef enum { KOSHI_OUTSIDE, KOSHI_CUT, KOSHI_INSIDE } koshi_relation;

/* A flat piece of surface, normal to an axis, by its bounding box. */
typedef struct {
    int axis;
    double low[3], high[3];
} koshi_face;

typedef void koshi_face_visitor(void *context, const koshi_face *face);

/* The points from + share * run, for shares from 0 to 1. */
typedef struct {
    double from[3], run[3];
} koshi_segment;

typedef void koshi_crossing_visitor(void *context, double share, const double normal[3]);

static inline double koshi_dot(const double a[3], const double b[3]) {
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
}

struct koshi_body {
    double low[3], high[3];
    double detail[3]; /* the cell size that follows its form; infinite if its faces say all */
    double wall;      /* its mean thickness, or 0 if that is not known */
    /* `slack` is how far past the surface still counts as inside; negative to leave the surface out. */
    bool (*contains)(const koshi_body *body, const double point[3], double slack);
    koshi_relation (*relate)(const koshi_body *body, const double low[3], const double high[3]);
    /* Visits the faces that meet a box. False if some surface there is not such a face. */
    bool (*faces)(const koshi_body *body, const double low[3], const double high[3], koshi_face_visitor *visit,
                  void *context);
    /* Visits the places where a line passes through the surface, with normals of any length. NULL for voxels. */
    void (*cross)(const koshi_body *body, const koshi_segment *line, koshi_crossing_visitor *visit, void *context);
};

typedef struct {
    double corners[3][3];
} koshi_triangle;

/* Reorders and keeps the triangles. Warns of holes, naming the shape. */
koshi_status koshi_make_hull(const koshi_model *model, const koshi_shape *shape, koshi_triangle *triangles, int count,
                             const koshi_body **out);

koshi_status koshi_load_stl(koshi_model *model, koshi_shape *shape);

/* Appends one shape to the model for each material that the array holds. */
koshi_status koshi_add_voxels(koshi_model *model, const koshi_shape *shape);

/* Like koshi_archive_array. Voxels that lie in the array of those before them, which may be NULL, share it. */
const koshi_body *koshi_archive_hull(koshi_archive *archive, const koshi_body *body);
const koshi_body *koshi_archive_voxels(koshi_archive *archive, const koshi_body *body, const koshi_body *before);

#endif
