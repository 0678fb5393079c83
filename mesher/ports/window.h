/* Where a mode port lies: its plane, the window that it drives, and the section that stands for its line. */
#ifndef KOSHI_MESHER_PORTS_WINDOW_H
#define KOSHI_MESHER_PORTS_WINDOW_H

#include "mesher/ports/branch.h"
#include "mesher/ports/line_modes.h"

/* The ports that share one window. */
typedef struct {
    koshi_cell_reader *cells;
    const koshi_model *model;
    koshi_arena *scratch;
    koshi_branch *branches; /* of all the model's ports */
    int count, ports[KOSHI_MOST_MODES];
    koshi_section driven;
    koshi_section wide;        /* of an open line, far enough out for its own L and C; otherwise it has no spots */
    koshi_terminals terminals; /* none in a guide */
    /* Microstrip ports are each a terminal, and terminate the part of the window that is nearest to their own strip.
     * These bound the strips, and then any other metal that must not be loaded. */
    KOSHI_LIST(koshi_window) strips;
    bool loads_gaps_only; /* the resistance lies straight between strips and grounds, where no stray field heats it */
} koshi_port_site;

static inline const koshi_feed *koshi_feed_of(const koshi_port_site *site) {
    return &site->branches[site->ports[0]].feed;
}

#define KOSHI_TELL_PORT(tell, model, port, format, ...)                                                                \
    tell(koshi_diagnostics_of(model), (model)->ports.items[port].origin.node->where, "%s " format,                     \
         koshi_name_of("port", (model)->ports.items[port].name, port).text, __VA_ARGS__)
#define KOSHI_REFUSE_PORT(...) KOSHI_TELL_PORT(koshi_refuse, __VA_ARGS__)
#define KOSHI_WARN_PORT(...) KOSHI_TELL_PORT(koshi_warn, __VA_ARGS__)

/* Fills in the feed of a port that is not lumped. A microstrip's branch has its edges already; any other gets a row
 * across the middle of its window. */
koshi_status koshi_place_feed(const koshi_model *model, const koshi_mesh *mesh, int port, koshi_branch *branch);

koshi_window koshi_window_of(const koshi_feed *feed);

/* The place along the line whose samples are most nearly those of an endless one: past the singular field at its end,
 * and well short of the next change within the window. Metal across the line is a change only if `irises_count`. */
koshi_cut koshi_choose_cut(koshi_cell_reader *cells, const koshi_feed *feed, koshi_window window, bool irises_count);

/* Reads and fills the wide section, which reaches less far if it would hold too many conductors. `seed` is an edge in
 * the filled part. */
koshi_status koshi_read_wide_section(koshi_port_site *site, koshi_cut cut, koshi_window window, double reach,
                                     const koshi_edge_row *seed);

/* Reads and fills the driven section. Without a `seed`, it takes the likeliest space in the window. */
koshi_status koshi_read_driven_section(koshi_port_site *site, koshi_cut cut, koshi_window window,
                                       const koshi_edge_row *seed);

/* For a port of type mode or waveguide. Start from {cells, model, scratch, branches}. */
koshi_status koshi_survey_window(koshi_port_site *site, int port);

#endif
