/* Chains that run together, and the back ends that run them. */
#ifndef KOSHI_KERNELS_ISING_PLAN_H
#define KOSHI_KERNELS_ISING_PLAN_H

#include "kernels/device/gpu.h"
#include "kernels/ising/wolff.h"

/* All that fixes a chain. */
typedef struct {
    int size[3];
    koshi_ising_boundary boundary;
    double beta, coupling, field;
    koshi_ising_algorithm algorithm;
    bool cold;
    int64_t warmup, steps; /* `steps` excludes the warm-up, of which Wolff needs some */
    int64_t seed;
    int replica;
    bool turns;          /* local updates only: each step ends with a heat-bath choice of the sign of all spins */
    bool unpacked;       /* takes a byte a site rather than have seams, which gives other random numbers */
    int harmonic;        /* of the measured mode: k = 2 pi harmonic / L along the longest axis; 0 stands for 1 */
    const int8_t *saved; /* NULL, or the first spins, as 1 and -1 */
} koshi_ising_setting;

/* beta J at the transition of the infinite lattice: exact in two dimensions, and from Ferrenberg, Xu and Landau (2018)
 * in three. Infinite in fewer. */
double koshi_ising_critical_coupling(int dimensions);

/* Indices are 32 bits wide. */
#define KOSHI_ISING_MAX_BYTE_SITES 2000000000.0
#define KOSHI_ISING_MAX_PLANE_WORDS 2000000000.0

bool koshi_ising_is_packed(const koshi_ising_setting *setting);
bool koshi_ising_fits_indices(const koshi_ising_setting *setting);
double koshi_ising_spin_bytes(const koshi_ising_setting *setting);
double koshi_ising_chain_bytes(const koshi_ising_setting *setting); /* spins and work space */

/* False if every flip would be certain, so that the chain would only swing between two states. */
bool koshi_ising_is_ergodic(const koshi_ising_setting *setting);

/* The setting must fit the indices. */
koshi_ising_lattice koshi_ising_make_lattice(const koshi_ising_setting *setting);

/* The k of the measured mode, and the steps from one measurement of it to the next. */
double koshi_ising_wavenumber(const koshi_ising_setting *setting, const koshi_ising_lattice *lattice);
int koshi_ising_mode_interval(const koshi_ising_setting *setting);

enum { KOSHI_ISING_MAX_CHAINS = 16384 }; /* in one plan */

typedef struct {
    const koshi_ising_setting *settings;
    koshi_ising_chain *chains;
    koshi_ising_wolff *wolff; /* one for each chain, which `advance` keeps up to date */
    int chain_count;
    size_t pool_bytes;
    int longest_batch; /* steps */
    int threads;
    koshi_gpu *gpu; /* for the CUDA back end: open, and the caller's to close */
} koshi_ising_plan;

/* Back ends are quickest when like chains follow one another, largest first. Keeps `settings`. */
koshi_status koshi_ising_make_plan(koshi_arena *arena, const koshi_ising_setting *settings, int count, int threads,
                                   koshi_ising_plan *plan);

/* Between batches: a chain takes the beta and the field that its setting now has, or two chains of one lattice exchange
 * their spins. The back end's `reload` must follow. */
void koshi_ising_retune(koshi_ising_plan *plan, int chain);
void koshi_ising_exchange(koshi_ising_plan *plan, int first, int second);

/* Corrects the samples of a batch that were taken before the lattice turned over. */
void koshi_ising_turn_samples(const koshi_ising_plan *plan, int64_t first, int count, koshi_ising_sample *samples);

/* Returns how many it wrote, which is at most KOSHI_ISING_MOST_PHASES. */
int koshi_ising_write_phases(const koshi_ising_plan *plan, int chain, koshi_ising_phase *phases);

/* Writes a chain's first state into zeroed memory of koshi_ising_spin_bytes. */
void koshi_ising_write_start(const koshi_ising_plan *plan, int chain, void *spins);

/* Colours the sites of a lattice of bytes, or the seam sites of a packed one, so that no bond joins two of one colour,
 * and lists them colour by colour. Chains of one lattice that follow one another share the list, so it is written only
 * if this returns true. */
bool koshi_ising_owns_order(const koshi_ising_plan *plan, int chain);
double koshi_ising_order_bytes(const koshi_ising_setting *setting);
koshi_status koshi_ising_write_order(koshi_arena *arena, koshi_ising_plan *plan, int chain, const uint8_t *spins,
                                     void *order);

/* Allocates the pool in host memory, with every chain's start, phases and order in it. */
koshi_status koshi_ising_make_pool(koshi_arena *arena, koshi_ising_plan *plan, char **pool);

/* The spins of one chain, as a back end stores them. */
typedef struct {
    const koshi_ising_lattice *lattice;
    bool packed;
    const void *spins;
} koshi_ising_state;

bool koshi_ising_is_up(const koshi_ising_state *state, int64_t site);
void koshi_ising_set_spin(const koshi_ising_chain *chain, void *spins, int64_t site, bool up);

typedef struct {
    /* Host memory comes from `arena`. Call `close` whatever the outcome. */
    koshi_status (*open)(koshi_arena *arena, koshi_ising_plan *plan, void **engine);
    /* Takes the steps from `first` on, in each chain as far as it goes. `samples` is [chain][count]. */
    koshi_status (*advance)(void *engine, int64_t first, int count, koshi_ising_sample *samples);
    /* The state stays valid until the next call. */
    koshi_status (*read)(void *engine, int chain, koshi_ising_state *state);
    void (*close)(void *engine); /* NULL if releasing the arena is enough; accepts NULL */
    /* Copies a chain's spins out or in, laid out as in the pool. Inwards, it also takes the plan's `wolff`. */
    koshi_status (*move)(void *engine, int chain, void *spins, bool inward);
    koshi_status (*reload)(void *engine); /* takes up changes to the plan's chains; NULL if it reads them as it goes */
    /* Adds up `count` chains of one lattice, each into its own zeroed sums, as koshi_ising_sums_before lays them out.
     */
    koshi_status (*correlate)(void *engine, int first, int count, int reach, int64_t *sums);
} koshi_ising_backend;

extern const koshi_ising_backend koshi_ising_reference, koshi_ising_cpu, koshi_ising_cuda;

#endif
