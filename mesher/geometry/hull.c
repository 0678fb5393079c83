#include "mesher/geometry/hull.h"

#include "common/catalogue.h"
#include "common/numbers.h"
#include "mesher/geometry/box_tree.h"

#include <math.h>
#include <string.h>

typedef struct {
    koshi_body body;
    const koshi_triangle *triangles;
    koshi_box_tree tree;
    double size; /* the longest side of its box */
    bool sheet;
} hull;

/* Twice as long as the triangle's area. */
static void normal_of(const koshi_triangle *t, double normal[3]) {
    double sides[2][3];
    for (int n = 0; n < 6; n++)
        sides[n / 3][n % 3] = t->corners[1 + n / 3][n % 3] - t->corners[0][n % 3];
    koshi_cross(sides[0], sides[1], normal);
}

static koshi_bounds bounds_of(const koshi_triangle *t) {
    koshi_bounds box = koshi_bounds_of(t->corners[0], t->corners[0], 0);
    koshi_widen_bounds(&box, t->corners[1], t->corners[1]);
    koshi_widen_bounds(&box, t->corners[2], t->corners[2]);
    return box;
}

/* The axis to which a triangle is normal, to the precision of an STL file; or -1. */
static int normal_axis(const koshi_triangle *t) {
    double normal[3];
    normal_of(t, normal);
    for (int a = 0; a < 3; a++)
        if (fabs(normal[(a + 1) % 3]) + fabs(normal[(a + 2) % 3]) < 1e-5 * fabs(normal[a]))
            return a;
    return -1;
}

/* The separating axis test: two convex things meet unless some direction parts them. */
static bool triangle_meets(const koshi_triangle *t, const double low[3], const double high[3]) {
    double corners[3][3], half[3], direction[3];
    for (int n = 0; n < 9; n++) {
        corners[n / 3][n % 3] = t->corners[n / 3][n % 3] - (low[n % 3] + high[n % 3]) / 2;
        half[n % 3] = (high[n % 3] - low[n % 3]) / 2;
    }
    for (int trial = 0; trial < 13; trial++) {
        double unit[3] = {0, 0, 0}, side[3];
        unit[trial % 3] = 1;
        for (int a = 0; a < 3; a++)
            side[a] = corners[(trial / 3 + 1) % 3][a] - corners[trial / 3 % 3][a];
        if (trial < 3)
            memcpy(direction, unit, sizeof unit);
        else if (trial == 12)
            normal_of(t, direction);
        else
            koshi_cross(unit, side, direction);
        const double reach = fabs(direction[0]) * half[0] + fabs(direction[1]) * half[1] + fabs(direction[2]) * half[2];
        const double p = koshi_dot(direction, corners[0]), q = koshi_dot(direction, corners[1]),
                     r = koshi_dot(direction, corners[2]);
        if ((p > reach && q > reach && r > reach) || (p < -reach && q < -reach && r < -reach))
            return false;
    }
    return true;
}

/* With no visitor, whether the box is clear of triangles; with one, whether all that meet it are faces. */
static bool hull_faces(const koshi_body *body, const double low[3], const double high[3], koshi_face_visitor *visit,
                       void *context) {
    const hull *h = (const hull *)body;
    bool plain = true;
    KOSHI_FOR_NEAR (n, &h->tree, koshi_bounds_of(low, high, 0)) {
        const koshi_triangle *t = &h->triangles[n];
        if (!triangle_meets(t, low, high))
            continue;
        if (!visit)
            return false;
        const koshi_bounds box = bounds_of(t);
        const koshi_face face = {
            normal_axis(t), {box.low[0], box.low[1], box.low[2]}, {box.high[0], box.high[1], box.high[2]}};
        plain = plain && face.axis >= 0;
        if (face.axis >= 0)
            visit(context, &face);
    }
    return plain;
}

/* Whether a line, carried on for ever, passes through a triangle that is `overlap` larger than its size. */
static bool pierces(const koshi_triangle *t, const koshi_segment *line, double overlap, double *share,
                    double normal[3]) {
    double corners[3][3], spanned[3];
    for (int n = 0; n < 9; n++)
        corners[n / 3][n % 3] = t->corners[n / 3][n % 3] - line->from[n % 3];
    normal_of(t, normal);
    const double rate = koshi_dot(normal, line->run);
    for (int n = 0; n < 3; n++) {
        koshi_cross(corners[n], corners[(n + 1) % 3], spanned);
        if (rate == 0 || koshi_dot(spanned, line->run) / rate <= -overlap)
            return false;
    }
    *share = koshi_dot(normal, corners[0]) / rate;
    return true;
}

static bool encloses_along(const hull *h, const double from[3], const double direction[3]) {
    koshi_segment ray;
    for (int a = 0; a < 3; a++)
        ray.from[a] = from[a];
    const double length = 2 * (koshi_distance(from, h->body.low) + 2 * h->size);
    for (int a = 0; a < 3; a++)
        ray.run[a] = length * direction[a];
    int winding = 0;
    KOSHI_FOR_NEAR (n, &h->tree, koshi_bounds_of_segment(&ray, 0), &ray) {
        double share, normal[3];
        if (pierces(&h->triangles[n], &ray, 0, &share, normal) && share > 0)
            winding += koshi_dot(normal, direction) > 0 ? 1 : -1;
    }
    return h->body.has_inward_normals ? winding % 2 != 0 : winding != 0;
}

/* The rays are skew, so that they graze no edge of an ordinary model. If the surface leaks, they vote. */
static bool encloses(const hull *h, const double point[3]) {
    static const double rays[5][3] = {{0.8191725, 0.6710436, 0.5497005},
                                      {-0.7548777, -0.5698403, 0.4301597},
                                      {0.4655712, -0.6823278, -0.8566749},
                                      {-0.6180340, 0.8812715, -0.3247180},
                                      {0.1673040, -0.9115923, 0.2207441}};
    int votes = 0;
    for (int r = 0; r < (h->body.open_sides ? 5 : 1) && !h->sheet; r++)
        votes += encloses_along(h, point, rays[r]) ? 1 : -1;
    return votes > 0;
}

static bool hull_contains(const koshi_body *body, const double point[3], double slack) {
    const koshi_bounds near = koshi_bounds_of(point, point, fabs(slack));
    if (slack != 0 && !hull_faces(body, near.low, near.high, NULL, NULL))
        return slack > 0;
    return encloses((const hull *)body, point);
}

static koshi_relation hull_relate(const koshi_body *body, const double low[3], const double high[3]) {
    if (!hull_faces(body, low, high, NULL, NULL))
        return KOSHI_CUT;
    const double centre[3] = {(low[0] + high[0]) / 2, (low[1] + high[1]) / 2, (low[2] + high[2]) / 2};
    for (int a = 0; a < 3 && body->open_sides; a++) /* a box can reach out through a hole */
        if (low[a] < body->low[a] || high[a] > body->high[a])
            return KOSHI_CUT;
    return encloses((const hull *)body, centre) ? KOSHI_INSIDE : KOSHI_OUTSIDE;
}

/* A line that lies in a triangle's plane may leave the body at any of its sides. */
static void cross_sides(const koshi_triangle *t, const koshi_segment *line, double slack, const double normal[3],
                        koshi_crossing_visitor *visit, void *context) {
    double left[3], places[3][2];
    koshi_cross(normal, line->run, left);
    const double width = sqrt(koshi_dot(left, left)), square = koshi_dot(line->run, line->run);
    for (int n = 0; n < 3; n++) {
        const double *p = t->corners[n], offset[3] = {p[0] - line->from[0], p[1] - line->from[1], p[2] - line->from[2]};
        places[n][0] = koshi_dot(offset, line->run) / square;
        places[n][1] = koshi_dot(offset, left) / width;
    }
    for (int n = 0; n < 3; n++) {
        const double *p = places[n], *q = places[(n + 1) % 3];
        if (koshi_smaller(p[1], q[1]) > slack || koshi_larger(p[1], q[1]) < -slack || fabs(p[1] - q[1]) <= slack)
            continue;
        double side[3], outward[3];
        for (int a = 0; a < 3; a++)
            side[a] = t->corners[(n + 1) % 3][a] - t->corners[n][a];
        koshi_cross(side, normal, outward);
        visit(context, p[0] + (q[0] - p[0]) * koshi_larger(0, koshi_smaller(1, p[1] / (p[1] - q[1]))), outward);
    }
}

static bool lies_in_plane(const koshi_triangle *t, const koshi_segment *line, const double normal[3], double slack) {
    const double *p = t->corners[0], offset[3] = {line->from[0] - p[0], line->from[1] - p[1], line->from[2] - p[2]};
    const double near = slack * sqrt(koshi_dot(normal, normal));
    return fabs(koshi_dot(normal, offset)) <= near && fabs(koshi_dot(normal, line->run)) <= near;
}

/* A line through a side that two triangles share crosses both, rather than neither. An open surface is a wall by
 * itself, so it is both entered and left. */
static void hull_cross(const koshi_body *body, const koshi_segment *line, double slack, koshi_crossing_visitor *visit,
                       void *context) {
    const hull *h = (const hull *)body;
    KOSHI_FOR_NEAR (n, &h->tree, koshi_bounds_of_segment(line, slack)) {
        const koshi_triangle *t = &h->triangles[n];
        double share = 0, normal[3];
        const bool is_pierced = pierces(t, line, 1e-9, &share, normal);
        if (lies_in_plane(t, line, normal, slack)) {
            cross_sides(t, line, slack, normal, visit, context);
        } else if (is_pierced) {
            visit(context, share, normal);
            if (h->sheet || body->open_sides)
                visit(context, share + 1e-12, normal);
        }
    }
}

typedef struct {
    int ends[2][3]; /* in millionths of the body's size */
} side_key;

/* On a closed surface, every side is run along as often one way as the other. */
static koshi_status find_holes(hull *h, int count, koshi_arena *scratch) {
    koshi_body *body = &h->body;
    koshi_catalogue sides = {.arena = scratch, .key_size = sizeof(side_key)};
    int *balance;
    KOSHI_NEW(scratch, balance, 3 * (size_t)count);
    for (int n = 0; n < 3 * count; n++) {
        side_key forth, back;
        for (int k = 0; k < 6; k++)
            forth.ends[k / 3][k % 3] = back.ends[1 - k / 3][k % 3] = (int)floor(
                (h->triangles[n / 3].corners[(n + k / 3) % 3][k % 3] - body->low[k % 3]) / h->size * 1e6 + 0.37);
        const int order = memcmp(&forth, &back, sizeof forth);
        uint32_t number;
        KOSHI_TRY(koshi_catalogue_add(&sides, order < 0 ? &forth : &back, &number));
        balance[number] += (order > 0) - (order < 0);
    }
    for (uint32_t number = 0; number < sides.count; number++) {
        const side_key *side = koshi_catalogue_key(&sides, number);
        body->has_inward_normals = body->has_inward_normals || (balance[number] != 0 && balance[number] % 2 == 0);
        body->open_sides += balance[number] % 2 != 0;
        for (int a = 0; a < 3 && balance[number] % 2; a++)
            body->hole[a] = body->low[a] + side->ends[0][a] * 1e-6 * h->size;
    }
    return KOSHI_OK;
}

static koshi_status index_triangles(koshi_arena *arena, hull *h, int count, koshi_arena *scratch) {
    koshi_bounds *boxes;
    KOSHI_NEW(scratch, boxes, count);
    for (int t = 0; t < count; t++)
        boxes[t] = bounds_of(&h->triangles[t]);
    KOSHI_TRY(koshi_grow_tree(arena, boxes, count, &h->tree));
    double thinnest = INFINITY;
    for (int a = 0; a < 3; a++) {
        h->body.low[a] = h->tree.nodes->bounds.low[a];
        h->body.high[a] = h->tree.nodes->bounds.high[a];
        h->size = fmax(h->size, h->body.high[a] - h->body.low[a]);
        thinnest = fmin(thinnest, h->body.high[a] - h->body.low[a]);
    }
    h->sheet = thinnest < 1e-6 * h->size;
    return h->sheet ? KOSHI_OK : find_holes(h, count, scratch);
}

koshi_status koshi_make_hull(koshi_arena *arena, const koshi_shape *shape, const koshi_body **out) {
    /* Cells across a curved body, and across its mean wall. */
    const double across_body = 12, across_wall = 1.5;
    hull *h;
    KOSHI_NEW(arena, h, 1);
    *h = (hull){{.contains = hull_contains, .relate = hull_relate, .faces = hull_faces, .cross = hull_cross},
                shape->triangles};
    *out = &h->body;
    koshi_arena scratch = {.diag = arena->diag};
    const koshi_status status = index_triangles(arena, h, shape->triangle_count, &scratch);
    koshi_arena_release(&scratch);
    double area = 0, volume = 0, normal[3];
    bool curved = false;
    for (const koshi_triangle *t = h->triangles; t < h->triangles + shape->triangle_count; t++) {
        normal_of(t, normal);
        area += sqrt(koshi_dot(normal, normal)) / 2;
        volume += koshi_dot(normal, t->corners[0]) / 6;
        curved = curved || normal_axis(t) < 0;
    }
    const double wall = h->sheet || h->body.open_sides || h->body.has_inward_normals ? 0 : 2 * fabs(volume) / area;
    h->body.wall = wall;
    for (int a = 0; a < 3; a++)
        h->body.detail[a] =
            h->sheet || curved ? fmin(h->size / across_body, wall > 0 ? wall / across_wall : INFINITY) : INFINITY;
    return status;
}
