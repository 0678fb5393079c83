#include "mesher/cells/seal.h"

#include "common/numbers.h"
#include "mesher/geometry/crossings.h"

#include <math.h>

enum { MOST_CROSSINGS = 32 };

/* A wall that is as near one edge as another goes to both, so that a symmetric model stays so. */
static const double HALF_WAY = 0.5 + 1e-6;

/* The cosine of 20 degrees. Faces that close in more slowly than that bound a wall, and not a corner. */
static const double PARALLEL = 0.94;

/* The share of the mesh's slack that is allowed for rounding here, since a film may be thinner than that slack. */
static const double HAIR = 1e-4;

typedef struct {
    double share, normal[3];
    int level; /* of its solid in the stack */
} crossing;

/* A line, cut into `count + 1` stretches by the surfaces that it crosses. */
typedef struct {
    const koshi_stack *stack;
    double slack;
    koshi_segment line;
    int count, level;
    crossing *at; /* in order, with room for MOST_CROSSINGS */
} trace;

static void note_crossing(void *context, double share, const double normal[3]) {
    trace *t = context;
    if (t->count == MOST_CROSSINGS)
        return;
    int place = t->count++;
    for (; place > 0 && t->at[place - 1].share > share; place--)
        t->at[place] = t->at[place - 1];
    t->at[place] = (crossing){share, {normal[0], normal[1], normal[2]}, t->level};
}

static bool misses_bounds(const koshi_solid *solid, const koshi_segment *line, double slack) {
    int apart = 0;
    for (int a = 0; a < 3; a++) {
        const double from = line->from[a], to = from + line->run[a];
        apart |= (koshi_larger(from, to) < solid->low[a] - slack) | (koshi_smaller(from, to) > solid->high[a] + slack);
        apart |= solid->low[a] == solid->high[a] && fabs(line->run[a]) > slack; /* a sheet counts only in its plane */
    }
    return apart;
}

static void follow(trace *t) {
    bool over_metal = false;
    t->count = 0;
    for (t->level = 0; t->level < t->stack->count; t->level++) {
        const koshi_solid *solid = koshi_stacked(t->stack, t->level);
        if ((!over_metal && solid->material != KOSHI_CONDUCTOR) || solid->squashed || solid->shape->voxels ||
            misses_bounds(solid, &t->line, t->slack))
            continue;
        over_metal = true;
        koshi_cross_solid(solid, &t->line, 0, note_crossing, t);
    }
}

/* What is only looked at is not yet painted. */
static bool is_metal(const trace *t, const double point[3]) {
    koshi_stack unmarked = *t->stack;
    unmarked.seen = NULL;
    return koshi_point_is_metal(&unmarked, point, HAIR * t->slack);
}

/* Stretch n ends at crossing n. */
static double middle_of(const trace *t, int stretch) {
    return ((stretch ? t->at[stretch - 1].share : 0) + (stretch < t->count ? t->at[stretch].share : 1)) / 2;
}

static bool stretch_is_metal(const trace *t, int stretch) {
    double point[3];
    koshi_point_on(&t->line, middle_of(t, stretch), point);
    return is_metal(t, point);
}

static bool is_clear(const trace *beside, const double from[3], const double to[3]) {
    crossing room[MOST_CROSSINGS];
    trace t = {beside->stack,
               beside->slack,
               {{from[0], from[1], from[2]}, {to[0] - from[0], to[1] - from[1], to[2] - from[2]}},
               .at = room};
    follow(&t);
    for (int stretch = 0; stretch <= t.count; stretch++)
        if (stretch_is_metal(&t, stretch))
            return false;
    return true;
}

/* Of the angle between the outward normals where the line enters metal and where it leaves. */
static double cosine_between(const trace *t, int in, int out) {
    const double *first = t->at[in].normal, *second = t->at[out].normal;
    const bool alike = (koshi_dot(first, t->line.run) > 0) == (koshi_dot(second, t->line.run) > 0);
    return alike ? -koshi_dot(first, second) : koshi_dot(first, second);
}

/* Whether a way past a corner is open, over where its two faces meet. */
static bool has_way_round(const trace *t, int in, int out) {
    const double *first = t->at[in].normal, *second = t->at[out].normal;
    const double entering = koshi_dot(first, t->line.run), leaving = koshi_dot(second, t->line.run);
    const double through = t->at[out].share - t->at[in].share;
    const double height =
        (through * (koshi_larger(fabs(entering), fabs(leaving)) + 0.1 * koshi_norm(t->line.run)) + t->slack) /
        (1 + cosine_between(t, in, out));
    double before[3], over[3], after[3];
    koshi_point_on(&t->line, middle_of(t, in), before);
    koshi_point_on(&t->line, middle_of(t, out + 1), after);
    koshi_point_on(&t->line, t->at[in].share + through / 2, over);
    for (int a = 0; a < 3; a++)
        over[a] += height * ((entering > 0 ? -first[a] : first[a]) + (leaving > 0 ? second[a] : -second[a]));
    return is_clear(t, before, over) && is_clear(t, over, after);
}

/* Whether a crossing is through the broad face of a solid that lies across an axis and is under a cell thick. Such a
 * sheet is whatever its one plane of nodes holds, so a cut-out there goes right through. */
static bool is_level_face(const trace *t, int n) {
    const koshi_solid *solid = koshi_stacked(t->stack, t->at[n].level);
    const int a = koshi_axis_along(t->at[n].normal);
    return a >= 0 && (solid->flat || solid->material == KOSHI_CONDUCTOR) &&
           solid->high[a] - solid->low[a] < fabs(t->line.run[a]);
}

static bool any_thin(const koshi_stack *stack) {
    for (int level = 0; level < stack->count; level++)
        if (koshi_stacked(stack, level)->thin)
            return true;
    return false;
}

/* What a cut-out leaves where it lies flush with the metal is rounding error. A thick body's corner is part of a wall
 * where a thin one joins it. */
static bool is_wall(const trace *t, int in, int out) {
    const koshi_solid *first = koshi_stacked(t->stack, t->at[in].level),
                      *second = koshi_stacked(t->stack, t->at[out].level);
    const double through = t->at[out].share - t->at[in].share;
    const bool is_cut = first->material != KOSHI_CONDUCTOR || second->material != KOSHI_CONDUCTOR;
    if (is_cut && through * fabs(koshi_dot(t->at[in].normal, t->line.run)) <= t->slack)
        return false;
    if (cosine_between(t, in, out) < -PARALLEL)
        return (is_cut || first->thin || second->thin) && !is_level_face(t, in) && !is_level_face(t, out);
    const bool only_touches = through * koshi_norm(t->line.run) < HAIR * t->slack;
    return !only_touches && (is_cut || any_thin(t->stack)) && !has_way_round(t, in, out);
}

/* Whether the line goes right through a wall that is nearer its start than its end. */
static bool meets_wall(const trace *t) {
    for (int in = 0; in + 1 < t->count && t->at[in].share <= HALF_WAY; in++) {
        if (!stretch_is_metal(t, in + 1) || stretch_is_metal(t, in))
            continue;
        int out = in + 1;
        while (out < t->count && stretch_is_metal(t, out + 1))
            out++;
        if (out == t->count || t->at[in].share + t->at[out].share > 2 * HALF_WAY || !is_wall(t, in, out))
            continue;
        double point[3];
        koshi_point_on(&t->line, middle_of(t, in + 1), point);
        koshi_point_is_metal(t->stack, point, HAIR * t->slack); /* marks the metal as seen */
        return true;
    }
    return false;
}

/* From an edge's midpoint across one of its four faces, to that of the edge opposite. False past the mesh. */
static bool line_across(const koshi_mesh *mesh, int axis, const int at[3], int face, koshi_segment *line) {
    const int across = (axis + 1 + face / 2) % 3, opposite = at[across] + (face % 2 ? 1 : -1);
    if (opposite < 0 || opposite > mesh->axes[across].cells)
        return false;
    for (int a = 0; a < 3; a++) {
        line->from[a] = koshi_position_of(&mesh->axes[a], a == axis, at[a]);
        line->run[a] = a == across ? mesh->axes[a].nodes[opposite] - line->from[a] : 0;
    }
    return true;
}

/* Whether the first half of the line comes within the bounds of any metal. Most do not. */
static bool arm_nears_metal(const trace *t) {
    koshi_segment arm = t->line;
    for (int a = 0; a < 3; a++)
        arm.run[a] *= HALF_WAY;
    for (int level = 0; level < t->stack->count; level++) {
        const koshi_solid *solid = koshi_stacked(t->stack, level);
        if (solid->material == KOSHI_CONDUCTOR && !misses_bounds(solid, &arm, t->slack))
            return true;
    }
    return false;
}

bool koshi_may_need_sealing(const koshi_stack *stack) {
    bool any_hollowed = false;
    for (int level = 0; level < stack->count; level++) {
        const koshi_solid *solid = koshi_stacked(stack, level);
        if (solid->thin || (any_hollowed && solid->material != KOSHI_CONDUCTOR))
            return true;
        any_hollowed = any_hollowed || solid->hollowed;
    }
    return false;
}

/* A wall between two adjoining edges also parts one of them from the face's centre, and so is met on the way across.
 * Only if the centre is in metal must the line between the two be followed. */
bool koshi_edge_seals(const koshi_stack *stack, const koshi_mesh *mesh, int axis, const int at[3]) {
    crossing room[MOST_CROSSINGS];
    trace t = {stack, koshi_mesh_slack(mesh), .at = room};
    for (int face = 0; face < 4; face++) {
        if (!line_across(mesh, axis, at, face, &t.line) || !arm_nears_metal(&t))
            continue;
        follow(&t);
        if (t.count == 0 || t.at[0].share > HALF_WAY)
            continue;
        if (meets_wall(&t))
            return true;
        double centre[3];
        koshi_point_on(&t.line, 0.5, centre);
        t.line.run[(axis + 1 + face / 2) % 3] /= 2;
        for (int end = 0; end < 2; end++) {
            t.line.run[axis] = mesh->axes[axis].nodes[at[axis] + end] - t.line.from[axis];
            follow(&t);
            if (t.count > 1 && is_metal(&t, centre) && meets_wall(&t))
                return true;
        }
    }
    return false;
}

bool koshi_may_seal(const koshi_solid *solid, const koshi_mesh *mesh, int axis, const int at[3]) {
    const koshi_stack alone = {solid, (int[]){0}, 1};
    if (!solid->hollowed)
        return solid->thin && koshi_edge_seals(&alone, mesh, axis, at);
    crossing room[MOST_CROSSINGS];
    trace t = {&alone, koshi_mesh_slack(mesh), .at = room};
    for (int face = 0; face < 4; face++) {
        if (!line_across(mesh, axis, at, face, &t.line))
            continue;
        follow(&t);
        for (int in = 0; in < t.count && t.at[in].share <= HALF_WAY; in++)
            if (stretch_is_metal(&t, in + 1))
                return true;
    }
    return false;
}
