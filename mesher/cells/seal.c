#include "mesher/cells/seal.h"

#include "common/numbers.h"
#include "mesher/geometry/trace.h"

#include <math.h>

/* A wall that is as near one edge as another goes to both, so that a symmetric model stays so. */
static const double HALF_WAY = 0.5 + 1e-6;

/* The cosine of 20 degrees. Faces that close in more slowly than that bound a wall, and not a corner. */
static const double PARALLEL = 0.94;

/* The share of the mesh's slack that is allowed for rounding here, since a film may be thinner than that slack. */
static const double HAIR = 1e-4;

/* What is only looked at is not yet painted. */
static bool is_metal(const koshi_trace *t, const double point[3]) {
    koshi_stack unmarked = *t->stack;
    unmarked.seen = NULL;
    return koshi_point_is_metal(&unmarked, point, HAIR * t->slack);
}

static bool stretch_is_metal(const koshi_trace *t, int stretch) {
    double point[3];
    koshi_point_on(&t->line, koshi_middle_of(t, stretch), point);
    return is_metal(t, point);
}

static koshi_segment between(const double from[3], const double to[3]) {
    return (koshi_segment){{from[0], from[1], from[2]}, {to[0] - from[0], to[1] - from[1], to[2] - from[2]}};
}

static bool is_clear(const koshi_trace *beside, const double from[3], const double to[3]) {
    koshi_trace t;
    koshi_follow_line(beside->stack, between(from, to), beside->slack, &t);
    for (int stretch = 0; stretch <= t.count; stretch++)
        if (stretch_is_metal(&t, stretch))
            return false;
    return true;
}

/* Of the angle between the outward normals where the line enters metal and where it leaves. */
static double cosine_between(const koshi_trace *t, int in, int out) {
    const double *first = t->at[in].normal, *second = t->at[out].normal;
    const bool alike = (koshi_dot(first, t->line.run) > 0) == (koshi_dot(second, t->line.run) > 0);
    return alike ? -koshi_dot(first, second) : koshi_dot(first, second);
}

/* Whether a way past a corner is open, over where its two faces meet. */
static bool has_way_round(const koshi_trace *t, int in, int out) {
    const double *first = t->at[in].normal, *second = t->at[out].normal;
    const double entering = koshi_dot(first, t->line.run), leaving = koshi_dot(second, t->line.run);
    const double through = t->at[out].share - t->at[in].share;
    const double height =
        (through * (koshi_larger(fabs(entering), fabs(leaving)) + 0.1 * koshi_norm(t->line.run)) + t->slack) /
        (1 + cosine_between(t, in, out));
    double before[3], over[3], after[3];
    koshi_point_on(&t->line, koshi_middle_of(t, in), before);
    koshi_point_on(&t->line, koshi_middle_of(t, out + 1), after);
    koshi_point_on(&t->line, t->at[in].share + through / 2, over);
    for (int a = 0; a < 3; a++)
        over[a] += height * ((entering > 0 ? -first[a] : first[a]) + (leaving > 0 ? second[a] : -second[a]));
    return is_clear(t, before, over) && is_clear(t, over, after);
}

/* Whether a crossing is through the broad face of a solid that lies across an axis and is under a cell thick. Such a
 * sheet is whatever its one plane of nodes holds, so a cut-out there goes right through. */
static bool is_level_face(const koshi_trace *t, int n) {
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
static bool is_wall(const koshi_trace *t, int in, int out) {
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

/* Whether the line goes right through a wall whose middle lies within a share of it. */
static bool meets_wall(const koshi_trace *t, double within) {
    for (int in = 0; in + 1 < t->count && t->at[in].share <= within; in++) {
        if (!stretch_is_metal(t, in + 1) || stretch_is_metal(t, in))
            continue;
        int out = in + 1;
        while (out < t->count && stretch_is_metal(t, out + 1))
            out++;
        if (out == t->count || t->at[in].share + t->at[out].share > 2 * within || !is_wall(t, in, out))
            continue;
        double point[3];
        koshi_point_on(&t->line, koshi_middle_of(t, in + 1), point);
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

bool koshi_may_need_sealing(const koshi_stack *stack) {
    bool any_hollowed = false;
    for (int level = 0; level < stack->count; level++) {
        const koshi_solid *solid = koshi_stacked(stack, level);
        if (solid->thin || (any_hollowed && solid->cuts_metal))
            return true;
        any_hollowed = any_hollowed || solid->hollowed;
    }
    return false;
}

/* A wall between two adjoining edges also parts one of them from the face's centre, and so is met on the way across.
 * Only if the centre is in metal must the line between the two be followed. */
bool koshi_edge_seals(const koshi_stack *stack, const koshi_mesh *mesh, int axis, const int at[3]) {
    const double slack = koshi_mesh_slack(mesh);
    koshi_segment line;
    koshi_trace t;
    for (int face = 0; face < 4; face++) {
        if (!line_across(mesh, axis, at, face, &line))
            continue;
        koshi_follow_line(stack, line, slack, &t);
        if (t.count == 0 || t.at[0].share > HALF_WAY)
            continue;
        if (meets_wall(&t, HALF_WAY))
            return true;
        double centre[3];
        koshi_point_on(&line, 0.5, centre);
        line.run[(axis + 1 + face / 2) % 3] /= 2;
        for (int end = 0; end < 2; end++) {
            line.run[axis] = mesh->axes[axis].nodes[at[axis] + end] - line.from[axis];
            koshi_follow_line(stack, line, slack, &t);
            if (t.count > 1 && is_metal(&t, centre) && meets_wall(&t, HALF_WAY))
                return true;
        }
    }
    return false;
}

bool koshi_wall_parts(const koshi_stack *stack, const double from[3], const double to[3], double slack) {
    koshi_trace t;
    koshi_follow_line(stack, between(from, to), slack, &t);
    return meets_wall(&t, 1);
}

bool koshi_may_seal(const koshi_solid *solid, const koshi_mesh *mesh, int axis, const int at[3]) {
    const koshi_stack alone = {solid, (int[]){0}, 1};
    if (!solid->hollowed)
        return solid->thin && koshi_edge_seals(&alone, mesh, axis, at);
    koshi_segment line;
    koshi_trace t;
    for (int face = 0; face < 4; face++) {
        if (!line_across(mesh, axis, at, face, &line))
            continue;
        koshi_follow_line(&alone, line, koshi_mesh_slack(mesh), &t);
        for (int in = 0; in < t.count && t.at[in].share <= HALF_WAY; in++)
            if (stretch_is_metal(&t, in + 1))
                return true;
    }
    return false;
}
