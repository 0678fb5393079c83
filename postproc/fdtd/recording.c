#include "postproc/fdtd/recording.h"

#include "common/numbers.h"
#include "kernels/fdtd/sample.h"

#include <math.h>
#include <string.h>

static bool is_at(const koshi_values *list, int place, double frequency) {
    return place >= 0 && place < list->count && fabs(list->values[place] - frequency) <= 1e-9 * frequency;
}

int koshi_find_frequency_near(const koshi_values *list, double frequency, int start) {
    for (int below = start, above = start + 1; below >= 0 || above < list->count; below--, above++) {
        if (is_at(list, below, frequency))
            return below;
        if (is_at(list, above, frequency))
            return above;
    }
    return -1;
}

double complex koshi_incident_phasor(const koshi_recording *recording, int component, const int at[3], bool centred,
                                     double frequency) {
    double point[3];
    for (int a = 0; a < 3; a++)
        point[a] = koshi_position_of(&recording->mesh.axes[a], centred && koshi_is_centred(component, a), at[a]);
    double complex sum = 0;
    for (const koshi_wave *wave = recording->waves; wave < recording->waves + recording->wave_count; wave++)
        if (wave->amplitude[component] != 0)
            sum += wave->amplitude[component] * cexp(-2 * I * KOSHI_PI * frequency * koshi_wave_delay(wave, point));
    return sum;
}

static uint64_t hash_text(uint64_t hash, const char *text) {
    return text ? koshi_hash(hash, text, strlen(text) + 1) : hash;
}

static uint64_t hash_node(uint64_t hash, const koshi_node *node) {
    hash = hash_text(hash, node->kind == KOSHI_NODE_SCALAR ? node->text : "[");
    for (int e = 0; e < node->count; e++)
        hash = hash_node(hash_text(hash, node->entries[e].key), node->entries[e].value);
    return hash_text(hash, "]");
}

uint64_t koshi_fingerprint(const koshi_node *root) {
    static const char *const keys[] = {"units",    "parameters", "mesh",   "boundary",   "pml",   "materials",
                                       "geometry", "ports",      "excite", "plane_wave", "loads", "probes",
                                       "rules",    "symmetry",   "scan",   "board"};
    uint64_t hash = KOSHI_HASH_START;
    for (size_t k = 0; k < KOSHI_COUNT(keys); k++)
        if (koshi_lookup(root, keys[k]))
            hash = hash_node(hash_text(hash, keys[k]), koshi_lookup(root, keys[k]));
    return hash;
}

bool koshi_have_one_mesh(const koshi_recording *a, const koshi_recording *b) {
    const double slack = 1e-6 * koshi_mesh_slack(&a->mesh);
    bool same = fabs(a->mesh.dt / b->mesh.dt - 1) < 1e-9;
    for (const koshi_axis *p = a->mesh.axes, *q = b->mesh.axes; p < a->mesh.axes + 3; p++, q++) {
        same = same && p->cells == q->cells && memcmp(p->wall, q->wall, sizeof p->wall) == 0 &&
               memcmp(p->layers, q->layers, sizeof p->layers) == 0;
        for (int node = 0; same && node <= p->cells; node++)
            same = fabs(p->nodes[node] - q->nodes[node]) <= slack;
    }
    return same;
}

int koshi_port_of_run(const koshi_recording *recording, int run) {
    int port = 0;
    while (port < recording->ports.count && (koshi_is_idle(recording, port) || run-- > 0))
        port++;
    return port;
}

static int runs_before(const koshi_recording *recording, int port) {
    int runs = 0;
    for (int earlier = 0; earlier < port && !recording->together; earlier++)
        runs += !koshi_is_idle(recording, earlier);
    return runs;
}

int koshi_run_of_port(const koshi_recording *recording, int port) {
    return koshi_is_idle(recording, port) ? 0 : runs_before(recording, port);
}

int koshi_runs_in_all(const koshi_recording *recording) {
    const int runs = runs_before(recording, recording->ports.count);
    return runs ? runs : 1;
}
