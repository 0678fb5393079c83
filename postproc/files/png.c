#include "postproc/files/png.h"

#include <png.h>
#include <string.h>
#include <zlib.h>

/* Room for one later frame of an animation, which libpng leaves to its caller to compress. */
typedef struct {
    uint8_t *filtered, *chunk;
    size_t filtered_size, chunk_size;
} frame_buffers;

static void jump_on_error(png_structp png, png_const_charp message) {
    (void)message;
    png_longjmp(png, 1);
}

static void write_frame_control(png_structp png, const koshi_picture *picture, unsigned sequence) {
    png_byte chunk[26] = {0};
    png_save_uint_32(chunk, sequence);
    png_save_uint_32(chunk + 4, (unsigned)picture->width);
    png_save_uint_32(chunk + 8, (unsigned)picture->height);
    png_save_uint_16(chunk + 20, (unsigned)picture->frame_ms);
    png_save_uint_16(chunk + 22, 1000);
    png_write_chunk(png, (png_const_bytep) "fcTL", chunk, sizeof chunk);
}

static void write_later_frame(png_structp png, const koshi_picture *picture, int frame, const frame_buffers *buffers) {
    const size_t width = (size_t)picture->width, height = (size_t)picture->height;
    for (size_t row = 0; row < height; row++) /* each row follows a zero, which means "no filter" */
        memcpy(buffers->filtered + row * (width + 1) + 1, picture->pixels + ((size_t)frame * height + row) * width,
               width);
    uLongf size = buffers->chunk_size - 4;
    if (compress(buffers->chunk + 4, &size, buffers->filtered, buffers->filtered_size) != Z_OK)
        png_error(png, "compression failed");
    write_frame_control(png, picture, 2U * (unsigned)frame - 1);
    png_save_uint_32(buffers->chunk, 2U * (unsigned)frame);
    png_write_chunk(png, (png_const_bytep) "fdAT", buffers->chunk, size + 4);
}

static bool encode(png_structp png, png_infop info, FILE *stream, const koshi_picture *picture,
                   const frame_buffers *buffers) {
    if (setjmp(png_jmpbuf(png)))
        return false;
    png_init_io(png, stream);
    png_set_IHDR(png, info, (unsigned)picture->width, (unsigned)picture->height, 8, PNG_COLOR_TYPE_PALETTE,
                 PNG_INTERLACE_NONE, PNG_COMPRESSION_TYPE_DEFAULT, PNG_FILTER_TYPE_DEFAULT);
    png_set_PLTE(png, info, (png_const_colorp)picture->palette, 256);
    png_write_info(png, info);
    if (picture->frames > 1) {
        png_byte control[8] = {0};
        png_save_uint_32(control, (unsigned)picture->frames);
        png_write_chunk(png, (png_const_bytep) "acTL", control, sizeof control);
        write_frame_control(png, picture, 0);
    }
    for (int row = 0; row < picture->height; row++)
        png_write_row(png, picture->pixels + (size_t)row * (size_t)picture->width);
    for (int frame = 1; frame < picture->frames; frame++)
        write_later_frame(png, picture, frame, buffers);
    png_write_end(png, NULL);
    return true;
}

koshi_status koshi_write_png(koshi_folder *folder, const char *name, const koshi_picture *picture) {
    frame_buffers buffers = {0};
    if (picture->frames > 1) {
        buffers.filtered_size = ((size_t)picture->width + 1) * (size_t)picture->height;
        buffers.chunk_size = compressBound(buffers.filtered_size) + 4;
        KOSHI_NEW(folder->arena, buffers.filtered, buffers.filtered_size);
        KOSHI_NEW(folder->arena, buffers.chunk, buffers.chunk_size);
    }
    koshi_file file;
    KOSHI_TRY(koshi_folder_create(folder, name, &file));
    png_structp png = png_create_write_struct(PNG_LIBPNG_VER_STRING, NULL, jump_on_error, NULL);
    png_infop info = png ? png_create_info_struct(png) : NULL;
    const bool encoded = info && encode(png, info, file.stream, picture, &buffers);
    png_destroy_write_struct(&png, &info);
    koshi_free(folder->arena, buffers.filtered);
    koshi_free(folder->arena, buffers.chunk);
    if (encoded || ferror(file.stream))
        return koshi_file_commit(&file, folder->arena->diag);
    koshi_file_discard(&file);
    return koshi_fail(folder->arena->diag, KOSHI_ENOMEM, KOSHI_NOWHERE,
                      "out of memory drawing '%s'; close other programs", name);
}
