#include "mesher/geometry/rim.h"

#include "common/numbers.h"

#include <math.h>

/* In slacks: how far from a surface a point is surely on one side of it. */
enum { CLEAR = 6 };

/* The cosine of 35 degrees. A surface that turns by less is taken as smooth. */
static const double SMOOTH = 0.82;

typedef struct {
    double at[3];
} place;

static place moved(const double point[3], const double direction[3], double distance) {
    return (place){
        {point[0] + distance * direction[0], point[1] + distance * direction[1], point[2] + distance * direction[2]}};
}

static bool is_solid_metal(const koshi_rim_search *search, place p) {
    const koshi_solid *metal = koshi_metal_at(search->stack, p.at, search->slack);
    return metal && !koshi_is_thin_wire(metal);
}

static double permittivity_at(const koshi_rim_search *search, place p) {
    return search->permittivity[koshi_material_at(search->stack, p.at)];
}

static void set(double to[3], const double from[3], double factor) {
    for (int a = 0; a < 3; a++)
        to[a] = factor * from[a];
}

/* The metal's depth behind the face whose normal is `upward`, just inside the other; infinite if it is no plate. */
static double thickness_under(const koshi_rim_search *search, const double corner[3], const double upward[3],
                              const double outward[3]) {
    const double clear = CLEAR * search->slack;
    const place start = moved(moved(corner, outward, -clear).at, upward, clear);
    koshi_segment line = {{start.at[0], start.at[1], start.at[2]}};
    koshi_trace t;
    set(line.run, upward, -(search->thickest + clear));
    koshi_trace_metal(search->stack, line, -1, search->slack, &t);
    if (t.count == 0) /* a sheet, which the line does not see */
        return t.metal[0] ? INFINITY : 0;
    const int out = !t.metal[0];
    return out < t.count && koshi_dot(t.at[out].normal, upward) < -SMOOTH
               ? t.at[out].share * (search->thickest + clear) - clear
               : INFINITY;
}

/* A square corner whose faces have these normals: the end of a plate, and perhaps on a substrate. */
static void describe_square(const koshi_rim_search *search, const double *normals[2], koshi_rim *rim) {
    const double clear = CLEAR * search->slack;
    const double depths[2] = {thickness_under(search, rim->point, normals[0], normals[1]),
                              thickness_under(search, rim->point, normals[1], normals[0])};
    double beyond[2];
    for (int n = 0; n < 2; n++)
        beyond[n] = permittivity_at(search, moved(moved(rim->point, normals[n], clear).at, normals[1 - n], -clear));
    const bool is_plate = koshi_smaller(depths[0], depths[1]) > 0 &&
                          fabs(depths[0] - depths[1]) > 0.1 * koshi_smaller(depths[0], depths[1]);
    const int top = is_plate ? depths[1] < depths[0] : beyond[1] > beyond[0];
    double under = 0;
    if (is_plate) {
        rim->thickness = depths[top];
        set(rim->upward, normals[top], 1);
        set(rim->outward, normals[1 - top], 1);
        under = permittivity_at(
            search, moved(moved(rim->point, normals[top], -depths[top] - clear).at, normals[1 - top], -clear));
        beyond[1 - top] = permittivity_at(
            search, moved(moved(rim->point, normals[top], -depths[top] / 2).at, normals[1 - top], clear));
    }
    if (koshi_larger(beyond[top], under) <= beyond[1 - top])
        return;
    rim->cover = beyond[1 - top];
    set(rim->base, normals[top], under > beyond[top] ? -1 : 1);
    rim->base_height = under > beyond[top] ? rim->thickness : 0;
}

/* Two faces that meet at the rim's point. False if the space round it is not open. */
static bool describe_wedge(const koshi_rim_search *search, const double first[3], const double second[3],
                           koshi_rim *rim) {
    const double cosine = koshi_dot(first, second), clear = CLEAR * search->slack;
    if (cosine < -0.98 || is_solid_metal(search, moved(rim->point, first, clear)) ||
        is_solid_metal(search, moved(rim->point, second, clear)))
        return false;
    for (int a = 0; a < 3; a++) {
        rim->outward[a] = (first[a] + second[a]) / sqrt(2 + 2 * cosine);
        rim->upward[a] = (first[a] - second[a]) / sqrt(2 - 2 * cosine);
    }
    rim->thickness = INFINITY;
    rim->angle = KOSHI_PI + acos(cosine);
    if (fabs(cosine) < 0.02)
        describe_square(search, (const double *[]){first, second}, rim);
    return true;
}

/* A sheet that ends, or that is bent into another. */
static int describe_sheet(const koshi_rim_search *search, const double normal[3], int across, koshi_rim *rim) {
    double upward[3] = {across == 0, across == 1, across == 2};
    const bool above = is_solid_metal(search, moved(rim->point, upward, CLEAR * search->slack)),
               below = is_solid_metal(search, moved(rim->point, upward, -CLEAR * search->slack));
    if (above || below) {
        upward[across] = above ? -1 : 1;
        return above != below && describe_wedge(search, normal, upward, rim);
    }
    set(rim->outward, normal, 1);
    set(rim->upward, upward, 1);
    return 1;
}

/* Walks just under the surface, both ways along a direction, to where the metal ends. */
static int walk(const koshi_rim_search *search, place under, const double normal[3], const double direction[3],
                koshi_rim *rims) {
    double reach = INFINITY;
    for (int a = 0; a < 3; a++)
        reach = direction[a] == 0 ? reach : koshi_smaller(reach, search->reach[a] / fabs(direction[a]));
    const place start = moved(under.at, direction, -reach);
    koshi_segment line = {{start.at[0], start.at[1], start.at[2]}};
    koshi_trace t;
    set(line.run, direction, 2 * reach);
    koshi_trace_metal(search->stack, line, -1, search->slack, &t);
    const double near = search->slack / reach;
    int count = 0;
    for (int stretch = 0; stretch <= t.count && count == 0; stretch++) {
        if (!t.metal[stretch] || koshi_start_of(&t, stretch) > 0.5 + near || koshi_end_of(&t, stretch) < 0.5 - near)
            continue;
        for (int n = koshi_max(0, stretch - 1); n <= stretch && n < t.count; n++) {
            const double *other = t.at[n].normal, cosine = koshi_dot(normal, other);
            if (fabs(cosine) > 0.98 || cosine > SMOOTH)
                continue;
            koshi_rim *rim = &rims[count];
            *rim = (koshi_rim){.metal = t.metal[stretch]};
            koshi_point_on(&line, t.at[n].share, rim->point);
            for (int a = 0; a < 3; a++) /* back up to the first face, within the second */
                rim->point[a] += CLEAR * search->slack * (normal[a] - cosine * other[a]) / (1 - cosine * cosine);
            count += describe_wedge(search, normal, other, rim);
        }
    }
    return count;
}

/* The side of a round rod that is so slender that the field changes much within a cell of it. */
static bool describe_rod(const koshi_rim_search *search, const double normal[3], koshi_rim *rim) {
    const koshi_solid *rod = rim->metal;
    const double radius = rod->half[0][1];
    if (rod->kind != KOSHI_SOLID_CONE || rod->half[0][2] != radius || rod->half[1][1] != radius ||
        rod->half[1][2] != radius || radius > search->thickest || rod->length < radius ||
        fabs(koshi_dot(normal, rod->frame[0])) > 1e-3)
        return false;
    double from_axis[3];
    for (int a = 0; a < 3; a++)
        from_axis[a] = rim->point[a] - rod->origin[a];
    if (fabs(koshi_dot(from_axis, normal) - radius) > CLEAR * search->slack) /* the wall of a hole in it */
        return false;
    set(rim->outward, normal, 1);
    koshi_cross(rod->frame[0], normal, rim->upward);
    rim->thickness = INFINITY;
    rim->angle = KOSHI_PI;
    rim->radius = radius;
    return true;
}

int koshi_find_rims(const koshi_rim_search *search, const double point[3], const double normal[3],
                    koshi_rim rims[KOSHI_MOST_RIMS]) {
    const place under = moved(point, normal, -CLEAR * search->slack);
    const koshi_solid *metal = koshi_metal_at(search->stack, under.at, search->slack);
    if (!metal || koshi_is_thin_wire(metal))
        return 0;
    for (int a = 0; a < 3; a++) {
        const double axis[3] = {a == 0, a == 1, a == 2};
        if (metal->high[a] - metal->low[a] > CLEAR * search->slack || fabs(normal[a]) > 0.1 ||
            is_solid_metal(search, moved(under.at, axis, 2 * CLEAR * search->slack)) ||
            is_solid_metal(search, moved(under.at, axis, -2 * CLEAR * search->slack)))
            continue;
        *rims = (koshi_rim){{point[0], point[1], point[2]}, .metal = metal};
        return describe_sheet(search, normal, a, rims);
    }
    *rims = (koshi_rim){{point[0], point[1], point[2]}, .metal = metal};
    int most = 0, count = describe_rod(search, normal, rims);
    for (int a = 1; a < 3; a++)
        most = fabs(normal[a]) > fabs(normal[most]) ? a : most;
    for (int turn = 1; turn < 3; turn++) {
        const int a = (most + turn) % 3;
        double direction[3];
        for (int b = 0; b < 3; b++)
            direction[b] = ((a == b) - normal[a] * normal[b]) / sqrt(1 - normal[a] * normal[a]);
        count += walk(search, under, normal, direction, rims + count);
    }
    return count;
}
