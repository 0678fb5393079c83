#include "solver/team/checksum.h"

#include <zlib.h>

/* Polynomials modulo the CRC's, whose highest bit is the constant term. */
#define ONE UINT32_C(0x80000000)
#define MODULUS UINT32_C(0xedb88320)

static uint32_t times(uint32_t a, uint32_t b) {
    uint32_t product = 0;
    for (; a; a <<= 1, b = b >> 1 ^ (b & 1 ? MODULUS : 0))
        product ^= a & ONE ? b : 0;
    return product;
}

/* What so many bytes of zeros multiply a remainder by. */
static uint32_t factor_of_zeros(koshi_index bytes) {
    uint32_t factor = ONE;
    for (uint32_t square = ONE >> 8; bytes; bytes >>= 1, square = times(square, square))
        factor = bytes & 1 ? times(factor, square) : factor;
    return factor;
}

uint32_t koshi_checksum_part(const koshi_canvas *canvas) {
    const koshi_mesh *mesh = canvas->mesh;
    const int slow = koshi_model_axis(mesh, 0), middle = koshi_model_axis(mesh, 1), fast = koshi_model_axis(mesh, 2);
    const koshi_canvas_axis *axes = canvas->axes;
    const int length = axes[fast].high - axes[fast].low;
    uint32_t remainder = 0, factor = ONE;
    koshi_index done = 0, last_gap = 0;
    int at[3];
    at[fast] = axes[fast].low;
    for (int c = 0; c < 6; c++)
        for (at[slow] = axes[slow].low; at[slow] < axes[slow].high; at[slow]++)
            for (at[middle] = axes[middle].low; at[middle] < axes[middle].high; at[middle]++) {
                const int component = c / 3 * 3 + koshi_model_axis(mesh, c % 3);
                const koshi_index gap = koshi_id_index(mesh, component, at) - done;
                factor = gap == last_gap ? factor : factor_of_zeros(gap);
                last_gap = gap;
                /* zlib inverts the remainder on its way in and out. */
                remainder = ~(uint32_t)crc32_z(~times(factor, remainder),
                                               canvas->ids + koshi_canvas_index(canvas, component, at), (size_t)length);
                done += gap + length;
            }
    return times(factor_of_zeros(6 * mesh->volume - done), remainder);
}

uint32_t koshi_checksum_of_length(const koshi_mesh *mesh) {
    return ~times(factor_of_zeros(6 * mesh->volume), UINT32_MAX);
}
