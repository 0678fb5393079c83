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

enum class State { READY, AT_WARP, AT_BLOCK, POLLING, DONE };
constexpr size_t STACK_WORDS = 16384 + 40; /* not a power of two, which would make the stacks share cache sets */

struct Fibre {
    std::unique_ptr<void *[]> stack { new void *[STACK_WORDS] };
    void *saved = nullptr;
    State state = State::DONE;
    dim3 index = {};
    uint64_t offered = 0;
};

struct Block {
    std::vector<Fibre> fibres;
    std::vector<float4> shared;
    dim3 index = {};
    bool backwards = false;
};

std::vector<Block> blocks;
Fibre *running, *first_in_warp;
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

/* Runs one warp until all its lanes stand at a block barrier, poll or are done. Returns the state that it is left in.
 */
State run_warp(Fibre *first, int lanes) {
    first_in_warp = first;
    for (;;) {
        int at_warp = 0, at_block = 0, polling = 0;
        for (running = first; running < first + lanes; running++) {
            if (running->state != State::DONE && running->state != State::AT_BLOCK) {
                threadIdx = running->index;
                emulator_switch_stack(&scheduler, running->saved);
            }
            at_warp += running->state == State::AT_WARP;
            at_block += running->state == State::AT_BLOCK;
            polling += running->state == State::POLLING;
        }
        if (at_warp == 0)
            return polling ? State::POLLING : at_block ? State::AT_BLOCK : State::DONE;
        if (at_block + polling > 0) {
            std::fputs("emulator: the lanes of a warp wait at different barriers\n", stderr);
            std::abort();
        }
        for (int lane = 0; lane < 32; lane++)
            gathered[lane] = lane < lanes && first[lane].state == State::AT_WARP ? first[lane].offered : 0;
    }
}

void start_block(Block &block, unsigned number, int count, size_t shared_bytes) {
    block.index = {number % gridDim.x, number / gridDim.x % gridDim.y, number / gridDim.x / gridDim.y};
    block.backwards = false;
    block.shared.resize(shared_bytes / sizeof(float4) + 1);
    std::memset(block.shared.data(), 0xff, shared_bytes); /* NaN, to show reads of what nothing wrote */
    block.fibres.resize(std::max<size_t>(block.fibres.size(), count));
    for (int t = 0; t < count; t++) {
        Fibre &fibre = block.fibres[t];
        void **top = fibre.stack.get() + STACK_WORDS - 2; /* `ret` leaves the stack as a call would */
        top[0] = reinterpret_cast<void *>(fibre_main);
        top[1] = nullptr;
        fibre.saved = top - 6;
        fibre.state = State::READY;
        fibre.index = {t % blockDim.x, t / blockDim.x % blockDim.y, t / blockDim.x / blockDim.y};
    }
}

/* Runs a block until it is done, or else waits for another. Warps take turns in alternating order, so that a missing
 * barrier shows whichever way the data flows. */
bool run_block(Block &block, int count) {
    blockIdx = block.index;
    dynamic_shared = reinterpret_cast<unsigned char *>(block.shared.data());
    for (const int warps = (count + 31) / 32;; block.backwards = !block.backwards) {
        bool alive = false, polls = false;
        for (int turn = 0; turn < warps; turn++) {
            const int first = 32 * (block.backwards ? warps - 1 - turn : turn);
            const State state = run_warp(&block.fibres[first], std::min(32, count - first));
            alive |= state != State::DONE;
            polls |= state == State::POLLING;
        }
        if (polls || !alive)
            return !alive;
        for (int t = 0; t < count; t++)
            block.fibres[t].state = block.fibres[t].state == State::DONE ? State::DONE : State::READY;
    }
}

} // namespace

void wait_for_block() {
    pause_as(State::AT_BLOCK);
}

void let_other_blocks_run() {
    pause_as(State::POLLING);
}

int lane() {
    return static_cast<int>(running - first_in_warp);
}

const uint64_t *gather_warp(uint64_t value) {
    running->offered = value;
    pause_as(State::AT_WARP);
    return gathered;
}

void run_grid(dim3 grid, dim3 threads, size_t shared_bytes, bool together, const std::function<void()> &kernel) {
    const int count = static_cast<int>(threads.x * threads.y * threads.z);
    const unsigned all = grid.x * grid.y * grid.z, at_once = together ? all : 1;
    blocks.resize(std::max<size_t>(blocks.size(), at_once));
    body = &kernel;
    gridDim = grid;
    blockDim = threads;
    for (unsigned first = 0; first < all; first += at_once) {
        for (unsigned b = 0; b < at_once; b++)
            start_block(blocks[b], first + b, count, shared_bytes);
        for (bool done = false; !std::exchange(done, true);)
            for (unsigned b = 0; b < at_once; b++)
                done &= run_block(blocks[b], count);
    }
}

} // namespace emulator
