#include "solver/release1/reader.h"

#include "solver/release1/keys.h"
#include "solver/release1/materials.h"
#include "solver/release1/moves.h"
#include "solver/release1/stl.h"
#include "solver/release1/voxels.h"

/* A face that is not named has a Mur wall. */
static koshi_status read_walls(r1_model *model) {
    static const char *const names[] = {"mur", "pml", "pec", "pmc", "periodic", NULL};
    static const koshi_wall walls[] = {KOSHI_WALL_MUR, KOSHI_WALL_PML, KOSHI_WALL_PEC, KOSHI_WALL_PMC,
                                       KOSHI_WALL_PERIODIC};
    for (int face = 0; face < 6; face++) {
        const koshi_node *node = model->boundary;
        int word = 0;
        if (node && node->kind != KOSHI_NODE_SCALAR)
            node = koshi_lookup(node, koshi_axis_names[face / 2]);
        if (node && node->kind == KOSHI_NODE_LIST && node->count == 2)
            node = node->entries[face % 2].value;
        if (node)
            KOSHI_TRY(
                koshi_read_value(&model->scope, &(koshi_key){"boundary", KOSHI_KEY_WORD, .words = names}, node, &word));
        model->walls[face / 2][face % 2] = walls[word];
    }
    return KOSHI_OK;
}

koshi_status r1_read_model(const koshi_node *root, r1_model *model) {
    koshi_arena *arena = model->scope.arena;
    koshi_node *known;
    KOSHI_NEW(arena, known, 1);
    *known = (koshi_node){KOSHI_NODE_MAP, root->where};
    for (const koshi_key *key = r1_schema.keys; key < r1_schema.keys + r1_schema.key_count; key++)
        if (koshi_lookup(root, key->name))
            KOSHI_APPEND(arena, known->entries, known->count,
                         (koshi_entry){key->name, root->where, koshi_lookup(root, key->name)});
    KOSHI_TRY(koshi_read_record(&model->scope, &r1_schema, known, model));
    KOSHI_TRY(read_walls(model));
    KOSHI_TRY(r1_move_lumped(arena, &model->ports.items, &model->ports.count));
    KOSHI_TRY(r1_move_lumped(arena, &model->loads.items, &model->loads.count));
    return r1_move_lumped(arena, &model->probes.items, &model->probes.count);
}

static koshi_status add_shape(r1_model *model, r1_shape *shape) {
    static const koshi_key corner = {"points", KOSHI_KEY_PAIR, .dimension = KOSHI_LENGTH};
    if (shape->shape == R1_SHAPE_VOXELS)
        return r1_add_voxels(model, shape);
    KOSHI_TRY(r1_assign_material(model, shape->material, shape));
    if (shape->shape == R1_SHAPE_STL)
        KOSHI_TRY(r1_load_stl(model, shape));
    if (shape->shape == R1_SHAPE_PRISM) {
        shape->corner_count = shape->points->count;
        KOSHI_NEW(model->scope.arena, shape->corners, shape->corner_count);
        for (int c = 0; c < shape->corner_count; c++)
            KOSHI_TRY(koshi_read_value(&model->scope, &corner, shape->points->entries[c].value, shape->corners[c]));
    }
    return r1_move_shape(model, shape);
}

koshi_status r1_complete_geometry(r1_model *model) {
    r1_shape *given = model->geometry.items;
    const int count = model->geometry.count;
    model->geometry.items = NULL;
    model->geometry.count = 0;
    KOSHI_TRY(r1_complete_materials(model));
    for (int s = 0; s < count; s++)
        KOSHI_TRY(add_shape(model, &given[s]));
    return KOSHI_OK;
}
