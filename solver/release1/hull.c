#include "solver/release1/hull.h"

#include "common/catalogue.h"
#include "common/numbers.h"

enum { LEAF_TRIANGLES = 4, MOST_DEPTH = 60 };

/* A branch's first child follows it; `after` is the first branch that is not below it. */
typedef struct {
    double low[3], high[3];
    int first, count, after; /* only leaves count triangles */
} branch;

typedef struct {
    r1_body body;
    r1_triangle *triangles;
    branch *branches;
    int branch_count;
    bool sheet, leaks, by_parity;
} hull;

static void cross(const double a[3], const double b[3], double out[3]) {
    for (int n = 0; n < 3; n++)
        out[n] = a[(n + 1) % 3] * b[(n + 2) % 3] - a[(n + 2) % 3] * b[(n + 1) % 3];
}

/* Twice as long as the triangle's area. */
static void normal_of(const r1_triangle *t, double normal[3]) {
    double sides[2][3];
    for (int n = 0; n < 6; n++)
        sides[n / 3][n % 3] = t->corners[1 + n / 3][n % 3] - t->corners[0][n % 3];
    cross(sides[0], sides[1], normal);
}

static void bound(const r1_triangle *triangles, int count, double low[3], double high[3]) {
    for (int a = 0; a < 3; a++) {
        low[a] = high[a] = triangles->corners[0][a];
        for (int n = 0; n < 3 * count; n++) {
            const double u = triangles[n / 3].corners[n % 3][a];
            low[a] = u < low[a] ? u : low[a];
            high[a] = u > high[a] ? u : high[a];
        }
    }
}

/* The axis to which a triangle is normal, to the precision of an STL file; or -1. */
static int normal_axis(const r1_triangle *t) {
    double normal[3];
    normal_of(t, normal);
    for (int a = 0; a < 3; a++)
        if (fabs(normal[(a + 1) % 3]) + fabs(normal[(a + 2) % 3]) < 1e-5 * fabs(normal[a]))
            return a;
    return -1;
}

static double middle(const r1_triangle *t, int axis) {
    return t->corners[0][axis] + t->corners[1][axis] + t->corners[2][axis];
}

static void grow_tree(hull *h, int first, int count, int depth) {
    branch *own = &h->branches[h->branch_count++];
    r1_triangle *t = h->triangles + first;
    *own = (branch){.first = first, .count = count <= LEAF_TRIANGLES ? count : 0};
    bound(t, count, own->low, own->high);
    int axis = 0, below = 0;
    double widest = 0, split = 0;
    for (int a = 0; a < 3 && !own->count; a++) {
        double low = INFINITY, high = -INFINITY;
        for (int n = 0; n < count; n++)
            low = fmin(low, middle(&t[n], a)), high = fmax(high, middle(&t[n], a));
        if (high - low > widest)
            widest = high - low, split = (low + high) / 2, axis = a;
    }
    for (int n = 0; n < count && widest > 0 && depth < MOST_DEPTH; n++)
        if (middle(&t[n], axis) < split) {
            const r1_triangle moved = t[n];
            t[n] = t[below];
            t[below++] = moved;
        }
    below = below % count ? below : count / 2;
    if (!own->count) {
        grow_tree(h, first, below, depth + 1);
        grow_tree(h, first + below, count - below, depth + 1);
    }
    own->after = h->branch_count;
}

/* Two convex things meet unless some direction separates them. */
static bool triangle_meets(const r1_triangle *t, const double low[3], const double high[3]) {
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
            cross(unit, side, direction);
        const double reach = fabs(direction[0]) * half[0] + fabs(direction[1]) * half[1] + fabs(direction[2]) * half[2];
        const double p = r1_dot(direction, corners[0]), q = r1_dot(direction, corners[1]),
                     r = r1_dot(direction, corners[2]);
        if ((p > reach && q > reach && r > reach) || (p < -reach && q < -reach && r < -reach))
            return false;
    }
    return true;
}

static bool branch_meets(const branch *b, const double low[3], const double high[3]) {
    bool meets = true;
    for (int a = 0; a < 3; a++)
        meets = meets && low[a] <= b->high[a] && high[a] >= b->low[a];
    return meets;
}

/* With no visitor, whether the box is clear of triangles; with one, whether all that meet it are faces. */
static bool hull_faces(const r1_body *body, const double low[3], const double high[3], r1_face_visitor *visit,
                       void *context) {
    const hull *h = (const hull *)body;
    bool plain = true;
    for (int n = 0; n < h->branch_count;) {
        const branch *b = &h->branches[n];
        const bool meets = branch_meets(b, low, high);
        for (const r1_triangle *t = h->triangles + b->first; meets && t < h->triangles + b->first + b->count; t++) {
            if (!triangle_meets(t, low, high))
                continue;
            if (!visit)
                return false;
            r1_face face = {normal_axis(t)};
            bound(t, 1, face.low, face.high);
            plain = plain && face.axis >= 0;
            if (face.axis >= 0)
                visit(context, &face);
        }
        n = meets ? n + 1 : b->after;
    }
    return plain;
}

/* 1 if the ray leaves the body through this triangle, -1 if it enters, and 0 if it misses. */
static int crossing(const r1_triangle *t, const double from[3], const double direction[3]) {
    double corners[3][3], spanned[3], turn[3];
    for (int n = 0; n < 9; n++)
        corners[n / 3][n % 3] = t->corners[n / 3][n % 3] - from[n % 3];
    for (int n = 0; n < 3; n++) {
        cross(corners[n], corners[(n + 1) % 3], spanned);
        turn[n] = r1_dot(spanned, direction);
    }
    const double volume = r1_dot(spanned, corners[1]);
    return (turn[0] > 0 && turn[1] > 0 && turn[2] > 0 && volume > 0) -
           (turn[0] < 0 && turn[1] < 0 && turn[2] < 0 && volume < 0);
}

static bool encloses_along(const hull *h, const double from[3], const double direction[3]) {
    const double inverse[3] = {1 / direction[0], 1 / direction[1], 1 / direction[2]};
    int winding = 0;
    for (int n = 0; n < h->branch_count;) {
        const branch *b = &h->branches[n];
        double enters = 0, leaves = INFINITY;
        for (int a = 0; a < 3; a++) {
            const double first = ((inverse[a] > 0 ? b->low : b->high)[a] - from[a]) * inverse[a],
                         last = ((inverse[a] > 0 ? b->high : b->low)[a] - from[a]) * inverse[a];
            enters = first > enters ? first : enters;
            leaves = last < leaves ? last : leaves;
        }
        const bool meets = enters <= leaves * (1 + 1e-12);
        for (int t = 0; meets && t < b->count; t++)
            winding += crossing(&h->triangles[b->first + t], from, direction);
        n = meets ? n + 1 : b->after;
    }
    return h->by_parity ? winding % 2 != 0 : winding != 0;
}

/* The rays are skew, so that they graze no edge of an ordinary model. If the surface leaks, they vote. */
static bool encloses(const hull *h, const double point[3]) {
    static const double rays[5][3] = {{0.8191725, 0.6710436, 0.5497005},
                                      {-0.7548777, -0.5698403, 0.4301597},
                                      {0.4655712, -0.6823278, -0.8566749},
                                      {-0.6180340, 0.8812715, -0.3247180},
                                      {0.1673040, -0.9115923, 0.2207441}};
    int votes = 0;
    for (int r = 0; r < (h->leaks ? 5 : 1) && !h->sheet; r++)
        votes += encloses_along(h, point, rays[r]) ? 1 : -1;
    return votes > 0;
}

static bool hull_contains(const r1_body *body, const double point[3], double slack) {
    const double reach = fabs(slack), low[3] = {point[0] - reach, point[1] - reach, point[2] - reach},
                 high[3] = {point[0] + reach, point[1] + reach, point[2] + reach};
    if (reach > 0 && !hull_faces(body, low, high, NULL, NULL))
        return slack > 0;
    return encloses((const hull *)body, point);
}

static r1_relation hull_relate(const r1_body *body, const double low[3], const double high[3]) {
    if (!hull_faces(body, low, high, NULL, NULL))
        return R1_CUT;
    const double centre[3] = {(low[0] + high[0]) / 2, (low[1] + high[1]) / 2, (low[2] + high[2]) / 2};
    for (int a = 0; a < 3 && ((const hull *)body)->leaks; a++) /* a box can reach out through a hole */
        if (low[a] < body->low[a] || high[a] > body->high[a])
            return R1_CUT;
    return encloses((const hull *)body, centre) ? R1_INSIDE : R1_OUTSIDE;
}

/* A line through a side that two triangles share crosses both, rather than neither. An open surface is a wall
 * by itself, so it is both entered and left. */
static void cross_triangle(const hull *h, const r1_triangle *t, const r1_segment *line, r1_crossing_visitor *visit,
                           void *context) {
    double corners[3][3], spanned[3], normal[3];
    for (int n = 0; n < 9; n++)
        corners[n / 3][n % 3] = t->corners[n / 3][n % 3] - line->from[n % 3];
    normal_of(t, normal);
    const double rate = r1_dot(normal, line->run);
    for (int n = 0; n < 3; n++) {
        cross(corners[n], corners[(n + 1) % 3], spanned);
        if (rate == 0 || r1_dot(spanned, line->run) / rate < -1e-9)
            return;
    }
    const double share = r1_dot(normal, corners[0]) / rate;
    visit(context, share, normal);
    if (h->sheet || h->leaks)
        visit(context, share + 1e-12, normal);
}

static void hull_cross(const r1_body *body, const r1_segment *line, r1_crossing_visitor *visit, void *context) {
    const hull *h = (const hull *)body;
    double low[3], high[3];
    for (int a = 0; a < 3; a++) {
        low[a] = line->from[a] + fmin(0, line->run[a]);
        high[a] = line->from[a] + fmax(0, line->run[a]);
    }
    for (int n = 0; n < h->branch_count;) {
        const branch *b = &h->branches[n];
        const bool meets = branch_meets(b, low, high);
        for (int t = 0; meets && t < b->count; t++)
            cross_triangle(h, &h->triangles[b->first + t], line, visit, context);
        n = meets ? n + 1 : b->after;
    }
}

typedef struct {
    int ends[2][3]; /* in millionths of the body's size */
} side_key;

/* On a closed surface, every side is run along as often one way as the other. */
static koshi_status find_holes(hull *h, int count, double size, koshi_arena *scratch) {
    koshi_catalogue sides = {.arena = scratch, .key_size = sizeof(side_key)};
    int *balance;
    KOSHI_NEW(scratch, balance, 3 * (size_t)count);
    for (int n = 0; n < 3 * count; n++) {
        side_key forth, back;
        for (int k = 0; k < 6; k++)
            forth.ends[k / 3][k % 3] = back.ends[1 - k / 3][k % 3] = (int)floor(
                (h->triangles[n / 3].corners[(n + k / 3) % 3][k % 3] - h->body.low[k % 3]) / size * 1e6 + 0.37);
        const int order = memcmp(&forth, &back, sizeof forth);
        uint32_t number;
        KOSHI_TRY(koshi_catalogue_add(&sides, order < 0 ? &forth : &back, &number));
        balance[number] += (order > 0) - (order < 0);
    }
    for (uint32_t number = 0; number < sides.count; number++) {
        h->by_parity = h->by_parity || (balance[number] != 0 && balance[number] % 2 == 0);
        h->leaks = h->leaks || balance[number] % 2 != 0;
    }
    return KOSHI_OK;
}

koshi_status r1_make_hull(koshi_arena *arena, r1_triangle *triangles, int count, const r1_body **out) {
    hull *h;
    KOSHI_NEW(arena, h, 1);
    h->body = (r1_body){.contains = hull_contains, .relate = hull_relate, .faces = hull_faces, .cross = hull_cross};
    h->triangles = triangles;
    *out = &h->body;
    int kept = 0;
    double area = 0, volume = 0, normal[3];
    bool curved = false;
    for (int t = 0; t < count; t++) {
        normal_of(&triangles[t], normal);
        if (r1_dot(normal, normal) == 0)
            continue;
        area += sqrt(r1_dot(normal, normal)) / 2;
        volume += r1_dot(normal, triangles[t].corners[0]) / 6;
        curved = curved || normal_axis(&triangles[t]) < 0;
        triangles[kept++] = triangles[t];
    }
    if (kept == 0 || !isfinite(area))
        return KOSHI_EINPUT;
    KOSHI_NEW(arena, h->branches, 2 * (size_t)kept);
    grow_tree(h, 0, kept, 0);
    double size = 0, thinnest = INFINITY;
    for (int a = 0; a < 3; a++) {
        h->body.low[a] = h->branches->low[a];
        h->body.high[a] = h->branches->high[a];
        size = fmax(size, h->body.high[a] - h->body.low[a]);
        thinnest = fmin(thinnest, h->body.high[a] - h->body.low[a]);
    }
    const bool sheet = h->sheet = thinnest < 1e-6 * size;
    KOSHI_TRY(sheet ? KOSHI_OK : find_holes(h, kept, size, arena));
    const double wall = sheet || h->leaks || h->by_parity ? 0 : 2 * fabs(volume) / area;
    for (int a = 0; a < 3; a++)
        h->body.detail[a] = sheet || curved ? fmin(size / 12, wall > 0 ? wall / 1.5 : INFINITY) : INFINITY;
    return KOSHI_OK;
}
