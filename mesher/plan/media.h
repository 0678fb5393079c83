/* The table of media that ids stand for. A sample's physics is rounded as finely as a table allows: one of 256 media
 * for each field if that costs less than the mesh's own error, and otherwise one of up to 65536. */
#ifndef KOSHI_MESHER_PLAN_MEDIA_H
#define KOSHI_MESHER_PLAN_MEDIA_H

#include "common/catalogue.h"
#include "mesher/cells/scene.h"

/* Compared as bytes. */
typedef struct {
    koshi_blend blend;
    float scale, wall;
    uint32_t surface;
} koshi_medium_key;

/* A sample's medium at the finest precision. Materials that have no poles are summed into the plain part. */
koshi_medium_key koshi_medium_of(const koshi_scene *scene, int field, const koshi_sample *sample);

/* The ids below the number of materials are those materials. */
typedef struct {
    const koshi_model *model;
    int precision;           /* 0 is the finest */
    koshi_catalogue keys[2]; /* by field and id */
    uint32_t fixed[2];       /* how many came before any was painted */
} koshi_media;

/* Holds the materials, and whatever else has an id of its own in any case. */
koshi_status koshi_start_media(koshi_arena *arena, const koshi_scene *scene, int precision, koshi_media *out);

/* Whether no more were added than its precision has ids for. The coarsest always fits. */
bool koshi_media_fit(const koshi_media *media);

/* Rounds a medium of the finest precision, and adds it unless the table is already too full. */
koshi_status koshi_add_medium(koshi_media *media, int field, koshi_medium_key key);

/* Puts the media into an order that does not depend on who found them. */
koshi_status koshi_sort_media(koshi_media *media);

/* Of a medium that was added. */
int koshi_id_of(const koshi_media *media, int field, koshi_medium_key key);

/* As the grid has it. */
int koshi_id_count(const koshi_media *media);

#endif
