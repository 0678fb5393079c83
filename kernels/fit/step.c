#include "kernels/fit/step.h"

#include <math.h>

double koshi_fit_apply(int operation, double a, double b, double c) {
    switch (operation) {
    case KOSHI_FIT_COPY:
        return a;
    case KOSHI_FIT_MULTIPLY_ADD:
        return a * b + c;
    case KOSHI_FIT_CHAIN:
        return isnan(a * b) ? 0 : a * b;
    default:
        return koshi_apply((koshi_operation)operation, a, b);
    }
}
