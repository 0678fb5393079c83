#include "postproc/fdtd/product.h"

enum { LANES = KOSHI_VECTOR_BYTES / sizeof(float), VECTORS = 2 };
typedef float vector __attribute__((vector_size(KOSHI_VECTOR_BYTES), aligned(4)));

void KOSHI_SIMD_NAME(koshi_product)(koshi_matrix out, koshi_matrix left, koshi_matrix right, int rows, int inner,
                                    int columns) {
    for (int column = 0; column < columns; column += VECTORS * LANES)
        for (int row = 0; row < rows; row += KOSHI_PRODUCT_ROWS) {
            vector sums[KOSHI_PRODUCT_ROWS][VECTORS] = {{{0}}};
            for (int k = 0; k < inner; k++) {
                const vector *from = (const vector *)(right.values + k * right.stride + column);
                for (int r = 0; r < KOSHI_PRODUCT_ROWS; r++)
                    for (int v = 0; v < VECTORS; v++)
                        sums[r][v] += left.values[(row + r) * left.stride + k] * from[v];
            }
            for (int r = 0; r < KOSHI_PRODUCT_ROWS; r++)
                for (int v = 0; v < VECTORS; v++)
                    ((vector *)(out.values + (row + r) * out.stride + column))[v] = sums[r][v];
        }
}
