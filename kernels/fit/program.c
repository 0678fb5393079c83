/* From a graph to steps: drops what no output needs, fuses products into sums, and reuses slots. */
#include "kernels/fit/program.h"

#include "kernels/fit/residual.h"

enum { NO_SLOT = -1 };

typedef struct {
    koshi_graph_node node;
    int uses; /* that are still to come */
    int slot;
    bool varies; /* from point to point */
} placed_node;

typedef struct {
    koshi_arena *arena;
    placed_node *nodes;
    int node_count;
    koshi_fit_program *program;
    koshi_fit_step *steps;
    int *spare_slots, spare_count;
    const placed_node *sole_feeder; /* the last step's node, if it has one use */
} layout;

static int result_count(const koshi_fit_program *program) {
    return program->output_count + program->has_deviance;
}

static void count_uses(layout *l, const int *outputs) {
    for (int o = 0; o < result_count(l->program); o++)
        l->nodes[outputs[o]].uses++;
    for (placed_node *user = l->nodes + l->node_count; user-- > l->nodes;)
        for (int side = 0; user->uses > 0 && side < 3 && user->node.operand[side] >= 0; side++)
            l->nodes[user->node.operand[side]].uses++;
}

static void fuse_products(layout *l) {
    for (placed_node *sum = l->nodes; sum < l->nodes + l->node_count; sum++)
        for (int side = 0; sum->uses > 0 && sum->node.operation == KOSHI_OP_ADD && side < 2; side++) {
            placed_node *product = &l->nodes[sum->node.operand[side]];
            if (product->node.operation != KOSHI_OP_MULTIPLY || product->uses != 1 || !product->varies)
                continue;
            sum->node =
                (koshi_graph_node){0,
                                   KOSHI_FIT_MULTIPLY_ADD,
                                   {product->node.operand[0], product->node.operand[1], sum->node.operand[!side]}};
            product->uses = 0;
        }
}

static bool is_computed(const placed_node *placed) {
    return placed->uses > 0 && placed->node.operand[0] >= 0;
}

/* A step may write the slot of an operand that it is the last to use. */
static void emit(layout *l, placed_node *placed) {
    koshi_fit_program *program = l->program;
    koshi_fit_step step = {placed->node.operation};
    for (int side = 0; side < 3; side++) {
        const bool present = placed->node.operand[side] >= 0;
        placed_node *operand = &l->nodes[placed->node.operand[present ? side : 0]];
        step.from[side] = operand->slot;
        if (present && operand == l->sole_feeder)
            l->steps[program->step_count - 1].handed_to = 1 + side;
        if (present && placed->varies && --operand->uses == 0 &&
            operand->slot >= program->first_output + result_count(program))
            l->spare_slots[l->spare_count++] = operand->slot;
    }
    if (placed->slot == NO_SLOT)
        placed->slot = l->spare_count > 0 ? l->spare_slots[--l->spare_count] : program->slot_count++;
    step.to = placed->slot;
    l->steps[program->step_count++] = step;
    l->sole_feeder = placed->varies && placed->uses == 1 ? placed : NULL;
}

static koshi_status place_uniform_nodes(layout *l) {
    koshi_fit_program *program = l->program;
    double *constants = NULL;
    for (placed_node *placed = l->nodes; placed < l->nodes + l->node_count; placed++)
        if (placed->node.operation == KOSHI_OP_VARIABLE && !placed->varies) {
            placed->slot = (int)placed->node.value;
        } else if (placed->node.operation == KOSHI_OP_CONSTANT && placed->uses > 0) {
            placed->slot = program->unknowns + program->constant_count;
            KOSHI_APPEND(l->arena, constants, program->constant_count, placed->node.value);
        }
    program->constants = constants;
    program->slot_count = program->unknowns + program->constant_count;
    for (placed_node *placed = l->nodes; placed < l->nodes + l->node_count; placed++)
        if (is_computed(placed) && !placed->varies)
            emit(l, placed);
    program->uniform_steps = program->step_count;
    return KOSHI_OK;
}

static void place_varying_nodes(layout *l, int columns, const int *outputs) {
    koshi_fit_program *program = l->program;
    program->first_column = program->slot_count;
    program->first_output = program->first_column + columns;
    program->slot_count = program->first_output + result_count(program);
    for (int o = 0; o < result_count(program); o++)
        if (is_computed(&l->nodes[outputs[o]]) && l->nodes[outputs[o]].varies)
            l->nodes[outputs[o]].slot = program->first_output + o;
    for (placed_node *placed = l->nodes; placed < l->nodes + l->node_count; placed++)
        if (placed->varies && placed->node.operation == KOSHI_OP_VARIABLE)
            placed->slot = program->first_column + (int)placed->node.value - program->unknowns;
        else if (placed->varies && is_computed(placed))
            emit(l, placed);
    for (int o = 0; o < result_count(program); o++) {
        const int from = l->nodes[outputs[o]].slot, to = program->first_output + o;
        if (from != to)
            l->steps[program->step_count++] = (koshi_fit_step){KOSHI_FIT_COPY, to, {from, from, from}};
    }
}

koshi_status koshi_fit_translate(koshi_arena *arena, const koshi_fit_residual *residual, bool with_derivatives,
                                 koshi_fit_program *out) {
    *out = (koshi_fit_program){.unknowns = residual->unknowns,
                               .output_count = with_derivatives ? residual->unknowns + 1 : 1,
                               .has_deviance = residual->likelihood == KOSHI_POISSON};
    koshi_graph graph;
    int *outputs;
    KOSHI_NEW(arena, outputs, result_count(out));
    KOSHI_TRY(koshi_graph_of_residual(arena, residual, with_derivatives, &graph, outputs));

    layout l = {.arena = arena, .node_count = (int)graph.nodes.count, .program = out};
    KOSHI_NEW(arena, l.nodes, l.node_count);
    KOSHI_NEW(arena, l.spare_slots, l.node_count);
    KOSHI_NEW(arena, l.steps, l.node_count + result_count(out));
    out->steps = l.steps;
    out->has_jumps = graph.has_jumps;
    for (int v = 0; v < l.node_count; v++)
        l.nodes[v] = (placed_node){koshi_graph_at(&graph, v), 0, NO_SLOT, graph.traits[v] & KOSHI_NEEDS_COLUMN};
    count_uses(&l, outputs);
    if (!graph.literal)
        fuse_products(&l);
    KOSHI_TRY(place_uniform_nodes(&l));
    place_varying_nodes(&l, residual->columns, outputs);
    return KOSHI_OK;
}

void koshi_fit_run_program(const koshi_fit_program *program, double *slots) {
    for (int c = 0; c < program->constant_count; c++)
        slots[program->unknowns + c] = program->constants[c];
    for (const koshi_fit_step *step = program->steps; step < program->steps + program->step_count; step++)
        slots[step->to] =
            koshi_fit_apply(step->operation, slots[step->from[0]], slots[step->from[1]], slots[step->from[2]]);
}
