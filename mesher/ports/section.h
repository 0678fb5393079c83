/* A window on the cross-section of a line or guide: its samples, its conductors, and the part that the wave fills. */
#ifndef KOSHI_MESHER_PORTS_SECTION_H
#define KOSHI_MESHER_PORTS_SECTION_H

#include "mesher/cells/reader.h"

/* Directions 0 and 1 lie in the plane, in x, y, z order. */
enum { KOSHI_ALONG = 2, KOSHI_NO_METAL = -1 };

/* The nodes from `low` to `high`, both included. */
typedef struct {
    int low[2], high[2];
} koshi_window;

/* Where a section's samples are taken, along its axis. An edge is metal only if it is so on the second plane too, which
 * leaves out vias and irises. */
typedef struct {
    int axis, cell, planes[2];
    int uniform_cells; /* from the port on, as far as they were looked at */
} koshi_cut;

/* One node, with the edges and the face that start there. */
typedef struct {
    uint32_t e[3], h[3];             /* the reader's numbers, by direction */
    bool is_metal[3], is_perfect[3]; /* a film is metal but not perfect */
    bool conducts[3];                /* as metal or a good conductor */
    int conductor;                   /* its first node, or KOSHI_NO_METAL */
    bool is_filled, touches_filled;  /* whether the wave fills the face, or any face round the node */
} koshi_spot;

/* Past an absorbing wall, a window may go on over ever wider cells that repeat the last samples. Where its rim is not
 * metal, it is a magnetic wall. */
typedef struct {
    koshi_cell_reader *cells;
    koshi_cut cut;
    int axes[3];
    koshi_window window;
    int size[2], stride[2], count; /* nodes; neighbours along the shorter side are next to each other */
    double *places[2], *duals[2];  /* of the nodes, and the widths round them */
    koshi_spot *spots;
    bool is_closed;      /* metal and magnetic walls of the mesh bound the filled part */
    koshi_window filled; /* bounds that part */
} koshi_section;

/* `window` widened by `reach` metres each way. With `past_walls`, it goes on through absorbing ones. */
koshi_window koshi_widen_window(const koshi_mesh *mesh, int axis, koshi_window window, double reach, bool past_walls);

/* Nothing is filled yet. */
koshi_status koshi_read_section(koshi_cell_reader *cells, koshi_cut cut, koshi_window window, koshi_arena *arena,
                                koshi_section *out);

/* Names the conductors anew, after an edit of the spots. */
void koshi_name_conductors(koshi_section *section);

/* Fills the space that is open to the edge in `direction` from node `seed`. If that is negative it takes the likeliest
 * space: one with a conductor inside it, else a closed one, else the largest. */
koshi_status koshi_fill_section(koshi_section *section, int seed, int direction, koshi_arena *arena);

static inline int koshi_place_in(const koshi_section *section, int n, int direction) {
    return n / section->stride[direction] % section->size[direction];
}

static inline bool koshi_has_edge(const koshi_section *section, int n, int direction) {
    return koshi_place_in(section, n, direction) + 1 < section->size[direction];
}

static inline double koshi_edge_length(const koshi_section *section, int n, int direction) {
    const double *places = section->places[direction] + koshi_place_in(section, n, direction);
    return places[1] - places[0];
}

/* The face on one side of an edge, or -1 if that is past the rim. */
static inline int koshi_face_beside(const koshi_section *section, int n, int direction, int side) {
    const int place = koshi_place_in(section, n, 1 - direction) + side - 1;
    return place < 0 || place + 1 >= section->size[1 - direction] ? -1
                                                                  : n + (side - 1) * section->stride[1 - direction];
}

/* The section's node in line with one of the mesh, or -1. */
int koshi_section_node(const koshi_section *section, const int at[3]);

/* The mesh's node in line with one of the section, at `place` along the axis. */
void koshi_mesh_node(const koshi_section *section, int n, int place, int at[3]);

/* Whether node `n` names a conductor that the wave meets. */
bool koshi_bounds_wave(const koshi_section *section, int n);

/* The nodes that bound a conductor, and whether it reaches the rim other than at a magnetic wall of the mesh. */
koshi_window koshi_conductor_window(const koshi_section *section, int conductor, bool *reaches_rim);

static inline double koshi_window_span(const koshi_section *section, koshi_window window, int direction) {
    const double *places = section->places[direction];
    const int first = section->window.low[direction];
    return places[window.high[direction] - first] - places[window.low[direction] - first];
}

koshi_window koshi_join_windows(koshi_window a, koshi_window b);
koshi_window koshi_common_window(koshi_window a, koshi_window b);

#endif
