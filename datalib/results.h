/* A result folder, as the library reads it. */
#ifndef KOSHI_DATALIB_RESULTS_H
#define KOSHI_DATALIB_RESULTS_H

#include "datalib/call.h"
#include "parser/text/schema.h"

/* A table, an array or a network that has been read. */
typedef struct {
    const char *name; /* of its file */
    koshi_column *columns;
    int column_count;
    koshi_ndarray array;
    koshi_network network;
} koshi_reading;

struct koshi_results {
    koshi_arena arena;   /* holds this struct too */
    const char *folder;  /* absolute; NULL if the command wrote none */
    const char *scratch; /* a temporary folder that goes when the results do */
    const char *headline;
    koshi_text summary_bytes; /* to tell when another run has taken the folder over */
    const koshi_node *summary;
    KOSHI_LIST(koshi_reading) readings;
};

/* Any of the texts may be NULL. */
koshi_status koshi_make_results(koshi_call *call, const char *folder, const char *scratch, const char *headline,
                                koshi_results **out);

/* Each reads a file that koshi wrote into `out`, which may point into `bytes`. False if the file is damaged, or if
 * memory ran out. */
typedef bool koshi_decoder(koshi_arena *arena, koshi_text *bytes, koshi_reading *out);
koshi_decoder koshi_decode_table, koshi_decode_array, koshi_decode_network;

#endif
