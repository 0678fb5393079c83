/* Shapes that come from files: triangles and voxels. A body answers in its own coordinates, so that copies share it. */
#ifndef KOSHI_MESHER_GEOMETRY_BODY_H
#define KOSHI_MESHER_GEOMETRY_BODY_H

#include "mesher/geometry/space.h"

typedef struct koshi_body koshi_body;
struct koshi_body {
    double low[3], high[3];
    double detail[3]; /* the cell size that follows its form; infinite if its faces say all */
    double wall;      /* its mean thickness, or 0 if that is not known */
    /* Faults of a surface: how many sides border no other triangle, and the place of one; and whether normals clash. */
    int open_sides;
    double hole[3];
    bool has_inward_normals;
    /* `slack` is how far past the surface still counts as inside; negative to leave the surface out. */
    bool (*contains)(const koshi_body *body, const double point[3], double slack);
    koshi_relation (*relate)(const koshi_body *body, const double low[3], const double high[3]);
    /* Visits the faces that meet a box. False if some surface there is not such a face. */
    bool (*faces)(const koshi_body *body, const double low[3], const double high[3], koshi_face_visitor *visit,
                  void *context);
    /* Visits the places where a line passes through the surface or, within `slack`, may. Normals have any length. */
    void (*cross)(const koshi_body *body, const koshi_segment *line, double slack, koshi_crossing_visitor *visit,
                  void *context);
};

#endif
