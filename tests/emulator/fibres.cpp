#include "tests/emulator/fibres.h"

#include <cstdio>
#include <cstdlib>
#include <memory>
#include <vector>

dim3 threadIdx, blockIdx, blockDim, gridDim;

/* Saves the x86-64 callee-saved registers on this stack and resumes another. swapcontext would make a system call. */
extern "C" void emulator_switch_stack(void **saved, void *resumed);
asm(".text\n.globl emulator_switch_stack\n.hidden emulator_switch_stack\nemulator_switch_stack:\n"
    "push %rbp; push %rbx; push %r12; push %r13; push %r14; push %r15\n"
    "mov %rsp, (%rdi); mov %rsi, %rsp\n"
    "pop %r15; pop %r14; pop %r13; pop %r12; pop %rbx; pop %rbp; ret\n");

namespace emulator {

unsigned char *dynamic_shared;

namespace {

enum class State { READY, AT_WARP, AT_BLOCK, DONE };
constexpr size_t STACK_WORDS = 16384 + 40; /* not a power of two, which would make the stacks share cache sets */

struct Fibre {
    std::unique_ptr<void *[]> stack { new void *[STACK_WORDS] };
    void *saved = nullptr;
    State state = State::DONE;
    dim3 index = {};
    uint64_t offered = 0;
};

std::vector<Fibre> fibres;
Fibre *running;
void *scheduler;
const std::function<void()> *body;
uint64_t gathered[32];

void pause_as(State state) {
    running->state = state;
    emulator_switch_stack(&running->saved, scheduler);
}

void fibre_main() {
    (*body)();
    pause_as(State::DONE);
}

/* Runs one warp until all its lanes stand at a block barrier or are done. Returns whether any is left. */
bool run_warp(Fibre *first, int lanes) {
    for (;;) {
        int at_warp = 0, at_block = 0;
        for (running = first; running < first + lanes; running++) {
            if (running->state == State::DONE)
                continue;
            threadIdx = running->index;
            emulator_switch_stack(&scheduler, running->saved);
            at_warp += running->state == State::AT_WARP;
            at_block += running->state == State::AT_BLOCK;
        }
        if (at_warp == 0)
            return at_block > 0;
        if (at_block > 0) {
            std::fputs("emulator: the lanes of a warp wait at different barriers\n", stderr);
            std::abort();
        }
        for (int lane = 0; lane < 32; lane++)
            gathered[lane] = lane < lanes && first[lane].state == State::AT_WARP ? first[lane].offered : 0;
    }
}

void run_block(int count) {
    for (int t = 0; t < count; t++) {
        Fibre &fibre = fibres[t];
        void **top = fibre.stack.get() + STACK_WORDS - 2; /* `ret` leaves the stack as a call would */
        top[0] = reinterpret_cast<void *>(fibre_main);
        top[1] = nullptr;
        fibre.saved = top - 6;
        fibre.state = State::READY;
        fibre.index = {t % blockDim.x, t / blockDim.x % blockDim.y, t / blockDim.x / blockDim.y};
    }
    /* Warps take turns in alternating order, so that a missing barrier shows whichever way the data flows. */
    const int warps = (count + 31) / 32;
    for (bool alive = true, backwards = false; alive; backwards = !backwards) {
        alive = false;
        for (int turn = 0; turn < warps; turn++) {
            const int first = 32 * (backwards ? warps - 1 - turn : turn);
            alive |= run_warp(&fibres[first], std::min(32, count - first));
        }
    }
}

} // namespace

void wait_for_block() {
    pause_as(State::AT_BLOCK);
}

int lane() {
    return static_cast<int>(running - fibres.data()) % 32;
}

const uint64_t *gather_warp(uint64_t value) {
    running->offered = value;
    pause_as(State::AT_WARP);
    return gathered;
}

void run_grid(dim3 blocks, dim3 threads, size_t shared_bytes, const std::function<void()> &kernel) {
    const int count = static_cast<int>(threads.x * threads.y * threads.z);
    fibres.resize(std::max<size_t>(fibres.size(), count));
    std::vector<float4> shared(shared_bytes / sizeof(float4) + 1);
    dynamic_shared = reinterpret_cast<unsigned char *>(shared.data());
    body = &kernel;
    gridDim = blocks;
    blockDim = threads;
    for (blockIdx.z = 0; blockIdx.z < blocks.z; blockIdx.z++)
        for (blockIdx.y = 0; blockIdx.y < blocks.y; blockIdx.y++)
            for (blockIdx.x = 0; blockIdx.x < blocks.x; blockIdx.x++) {
                std::memset(dynamic_shared, 0xff, shared_bytes); /* NaN, to show reads of what nothing wrote */
                run_block(count);
            }
}

} // namespace emulator
