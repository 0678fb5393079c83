/* What the host and the resident kernel agree on. resident.cu explains the method.
 *
 * A place is the number of a float in a block's shared memory, which holds in turn: the koshi_tile, its rulers, its
 * fields, its halos, the state of its quads and edges, and the skin's terms. */
#ifndef KOSHI_KERNELS_FDTD_CUDA_RESIDENT_STAY_H
#define KOSHI_KERNELS_FDTD_CUDA_RESIDENT_STAY_H

#include "kernels/fdtd/cuda/quad.h"
#include "kernels/fdtd/current.h"

enum {
    KOSHI_RESIDENT_THREADS = 640, /* at most: more would leave each too few registers */
    KOSHI_MOST_PLACES = 65536,
    KOSHI_RULER_BITS = 10,        /* of a ruler's place, counted in quads */
    KOSHI_FREQUENCIES_AT_ONCE = 8 /* by a thread of koshi_transform_taps */
};

/* From the first place of the fields to a component of quad n. These are [group of 32 quads][field][quad][component],
 * so that all offsets are constants and a warp meets each bank equally often. */
KOSHI_INLINE int koshi_field_place(int component, int n) {
    return KOSHI_QUAD * (n / 32 * 192 + component / 3 * 96 + n % 32 * 3 + component % 3);
}

/* One field's update in one quad of a tile. */
typedef struct KOSHI_ALIGNED(16) {
    unsigned word;
    /* The place of the other field's first component one slot along each axis, in the tile or in a halo: of a quad, and
     * for axis 2 of one sample. The other components follow a quad apart. Zero where there is no duty. */
    unsigned short beside[3];
    /* Its state is pairs of quads: one for each layer that it is in, and then those of its poles. A pair that starts at
     * an odd quad runs backwards, which spreads the pairs over the banks. */
    unsigned short state;
    unsigned rulers; /* KOSHI_RULER_BITS for each axis */
} koshi_duty;

/* A tile's lists. Beside each is what its entries hold. */
enum {
    /* Plus the field: the messages that it awaits, whose numbers among all entries are their mailboxes'. */
    KOSHI_LIST_RECEIPTS = 0,  /* the places for two values */
    KOSHI_LIST_POSTS = 2,     /* plus the field: the places of two values, and their mailbox */
    KOSHI_LIST_GHOSTS = 4,    /* the places of a Mur ghost and of h inside it, and the `courant` of struct Ghost */
    KOSHI_LIST_EDGES,         /* the sample's place, its quad, and its number in the plan */
    KOSHI_LIST_SKIN,          /* the sample's place, and its number in the plan */
    KOSHI_LIST_CURRENTS,      /* likewise */
    KOSHI_LIST_TAPS,          /* the place of a sample that a monitor reads, and its number among the taps */
    KOSHI_LIST_GHOST_TAPS,    /* the same, where that sample is a ghost */
    KOSHI_LIST_TAPPED_GHOSTS, /* those ghosts */
    KOSHI_LISTS
};

typedef struct KOSHI_ALIGNED(8) {
    unsigned short places[2];
    union {
        int number;
        float courant;
    };
} koshi_entry;

/* Its quads are numbered along axis 2, then 1, then 0. Along axis 2, `low` and `size` count quads. */
typedef struct KOSHI_ALIGNED(16) {
    int low[3], size[3];
    int rulers[2][3];                         /* [field][axis]: the first one's place */
    int halos[2][3], state, edges, skin, end; /* places; see koshi_halo_place */
    int overrides;                            /* whether any of its edges does */
    int first[KOSHI_LISTS], count[KOSHI_LISTS];
    float spare[2]; /* what an empty message carries, and where it is put */
} koshi_tile;

typedef struct KOSHI_ALIGNED(16) {
    unsigned words[4];
} koshi_mailbox;

/* Duties and messages are [field][tile][room], filled up with zeros, so that a thread finds its own without a search.
 */
typedef struct {
    koshi_quad_model model;
    KOSHI_DEVICE_POINTER(const koshi_tile) tiles;
    KOSHI_DEVICE_POINTER(const koshi_duty) duties;
    KOSHI_DEVICE_POINTER(const koshi_entry) entries;
    KOSHI_DEVICE_POINTER(koshi_mailbox) mail;
    KOSHI_DEVICE_POINTER(float) fields;
    KOSHI_DEVICE_POINTER(koshi_quad) state;
    KOSHI_DEVICE_POINTER(float) taps; /* [sample][tap] */
    KOSHI_DEVICE_POINTER(const koshi_current) currents;
    KOSHI_DEVICE_POINTER(const float) current_table;
    KOSHI_DEVICE_POINTER(const koshi_knots) knots; /* null while the currents are off */
    koshi_index tap_count;
    int duty_room, message_room; /* each at least the number of threads */
    int fields_place;
    int first_step, end_step; /* within the batch */
    int samples, first_sample, sample_interval;
    unsigned tag; /* of step 0 of the batch */
} koshi_stay;

#endif
