/* What the resident kernel and the pipeline share: arithmetic that rounds alike in both, and shared memory. */
#ifndef KOSHI_KERNELS_FDTD_CUDA_BASICS_CUH
#define KOSHI_KERNELS_FDTD_CUDA_BASICS_CUH

#include "kernels/fdtd/sample.h"

#define EACH(index, count) _Pragma("unroll") for (int index = 0; index < (count); index++)

KOSHI_INLINE unsigned char *shared_memory() {
#ifdef KOSHI_EMULATED_CUDA
    return emulator::dynamic_shared;
#else
    extern __shared__ __align__(128) unsigned char memory[];
    return memory;
#endif
}

/* Read afresh at each use. Otherwise the compiler works out every address that depends on it before the first step, and
 * keeps them all in registers that the updates need. */
KOSHI_INLINE unsigned thread() {
    unsigned number = threadIdx.x;
#ifdef __CUDA_ARCH__
    asm volatile("mov.u32 %0, %%tid.x;" : "=r"(number));
#endif
    return number;
}

/* Starts a copy to shared memory, of zeros unless `wanted`. Only one of 16 bytes can pass the cache by. Cards before
 * sm_80 wait for it here. */
template <class T>
KOSHI_INLINE void start_copy(T *to, const float *from, bool wanted = true, [[maybe_unused]] bool through_cache = true) {
#if __CUDA_ARCH__ >= 800
    const unsigned address = __cvta_generic_to_shared(to), bytes = wanted ? sizeof(T) : 0;
    if (sizeof(T) == 16 && !through_cache)
        asm volatile("cp.async.cg.shared.global [%0], [%1], 16, %2;" ::"r"(address), "l"(from), "r"(bytes) : "memory");
    else
        asm volatile("cp.async.ca.shared.global [%0], [%1], %3, %2;" ::"r"(address), "l"(from), "r"(bytes),
                     "n"(sizeof(T))
                     : "memory");
#else
    *to = wanted ? *reinterpret_cast<const T *>(from) : T{};
#endif
}

/* Marks the end of a thread's copies for now. The mark queues behind its loads and stores, so set it early. */
KOSHI_INLINE void close_copies() {
#if __CUDA_ARCH__ >= 800
    asm volatile("cp.async.commit_group;" ::: "memory");
#endif
}

KOSHI_INLINE void wait_for_closed_copies() {
#if __CUDA_ARCH__ >= 800
    asm volatile("cp.async.wait_group 0;" ::: "memory");
#endif
}

/* Waits for all of the warp's copies. */
KOSHI_INLINE void wait_for_copies() {
#if __CUDA_ARCH__ >= 800
    asm volatile("cp.async.wait_all;" ::: "memory");
#endif
    __syncwarp();
}

/* Programmatic dependent launch, from sm_90 on: a kernel is set going while the one before it ends. Every thread waits
 * for that one before it touches fields or state. */
KOSHI_INLINE void let_next_kernel_start() {
#if __CUDA_ARCH__ >= 900
    asm volatile("griddepcontrol.launch_dependents;");
#endif
}

KOSHI_INLINE void await_kernel_before() {
#if __CUDA_ARCH__ >= 900
    asm volatile("griddepcontrol.wait;" ::: "memory");
#endif
}

/* Which code steps a cell depends on the card, on how the grid is split and on timing, and a rerun must give the same
 * bits. So the compiler is not left to choose which products it fuses with sums. */
KOSHI_INLINE float product(float a, float b) {
#ifdef __CUDA_ARCH__
    return __fmul_rn(a, b);
#else
    return a * b;
#endif
}

KOSHI_INLINE float multiply_add(float a, float b, float c) {
#ifdef __CUDA_ARCH__
    return __fmaf_rn(a, b, c);
#else
    return a * b + c;
#endif
}

/* Good to one unit in the last place. */
KOSHI_INLINE float reciprocal(float value) {
#ifdef __CUDA_ARCH__
    asm("rcp.approx.ftz.f32 %0, %0;" : "+f"(value));
    return value;
#else
    return 1 / value;
#endif
}

/* Component a of a curl, from the metrics and differences along the next axis, b, and the one after, c. */
KOSHI_INLINE float curl_from(float metric_b, float difference_b, float metric_c, float difference_c) {
    return multiply_add(metric_b, difference_b, -product(metric_c, difference_c));
}

/* koshi_stretch. `metric` has the sign of its difference in the curl. */
KOSHI_INLINE float stretched(float state, float metric, float difference, float loss, float shift) {
    return product(multiply_add(-product(loss, metric), difference, state), reciprocal(1 + loss + shift));
}

/* A sample of E on a Mur wall takes its curl with the ghost's memory (see general.cl). `courant` is the wall's speed
 * times its metric. */
struct Ghost {
    const float ratio;

    KOSHI_INLINE explicit Ghost(float courant) : ratio(koshi_mur_ratio(courant, 1)) {}

    /* Adds the share of the inner h, which the curl still lacks. */
    KOSHI_INLINE float complete(float curl, float metric, bool adds, float inner) const {
        return multiply_add(product(adds ? ratio : -ratio, metric), inner, curl);
    }

    KOSHI_INLINE float next_memory(float memory, float inner) const {
        return multiply_add(-ratio, multiply_add(ratio, inner, memory), inner);
    }
};

#endif
