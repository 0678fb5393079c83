#!/bin/sh
# probe_cuda.sh NVCC FOLDER: tries the CUDA Toolkit on a small kernel, in FOLDER, and prints what it finds for make.
# nvcc names its own headers, since it may be a link, a wrapper or the system's /usr/bin/nvcc.
mkdir -p "$2" || exit
cat >"$2/probe.cu" <<'END'
#include <cuda.h>
#include <type_traits>
#if CUDA_VERSION < 11070
#error koshi needs CUDA 11.7 or later
#endif
__global__ void probe(const __grid_constant__ int value, int *out) {
    if constexpr (std::is_integral_v<int>)
        *out = value;
}
END
# shellcheck disable=SC2086 # NVCC may carry flags, such as -ccbin
if $1 -std=c++17 -arch=sm_75 -MD -MF "$2/probe.deps" --cubin -o "$2/probe.cubin" "$2/probe.cu" >"$2/probe.log" 2>&1; then
    header=$(tr ' ' '\n' <"$2/probe.deps" | grep '/cuda\.h$' | head -n 1)
    echo "CUDA_HEADERS := $(cd "${header%/*}" && pwd -P)"
    # shellcheck disable=SC2086
    echo "CUDA_KNOWN_ARCHS := $($1 --list-gpu-code | sed -n 's/^sm_\([0-9]*\)$/\1/p' | sort -n | xargs)"
else
    reason=$({ grep -i -m 1 'error\|fatal' "$2/probe.log" || head -n 1 "$2/probe.log"; } |
        sed 's/^.*\(error\|fatal\) *:* *//' | tr -d '\\#$' | cut -c 1-160)
    echo "CUDA_FAULT := nvcc cannot compile a kernel (${reason:-it gave no reason})"
fi
