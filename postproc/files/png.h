/* Writes indexed-colour PNG pictures, still or animated. */
#ifndef KOSHI_POSTPROC_FILES_PNG_H
#define KOSHI_POSTPROC_FILES_PNG_H

#include "postproc/files/folder.h"

#include <stdint.h>

typedef struct {
    int width, height;
    int frames;            /* more than one makes a looping animation, which browsers play */
    int frame_ms;          /* how long each frame of an animation shows */
    const uint8_t *pixels; /* [frame][row from the top][column] */
    uint8_t palette[256][3];
} koshi_picture;

koshi_status koshi_write_png(koshi_folder *folder, const char *name, const koshi_picture *picture);

#endif
