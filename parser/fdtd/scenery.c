/* The mesh and the solids of a problem, on their way to a rank that has neither the input nor its files. Declared in
 * canvas.h. */
#include "parser/fdtd/canvas.h"

typedef struct {
    koshi_archive *archive;
    koshi_catalogue addresses; /* that the bodies have on the leader, which many shapes may share */
    const koshi_body **bodies; /* by those */
    const koshi_body *last_voxels;
} packer;

static koshi_status archive_body(packer *p, koshi_shape *shape) {
    uint32_t number, known = p->addresses.count;
    KOSHI_TRY(koshi_catalogue_add(&p->addresses, &shape->body, &number));
    if (number == known) {
        const bool is_hull = shape->shape == KOSHI_SHAPE_STL;
        const koshi_body *body = is_hull ? koshi_archive_hull(p->archive, shape->body)
                                         : koshi_archive_voxels(p->archive, shape->body, p->last_voxels);
        KOSHI_TRY(p->archive->status);
        p->last_voxels = is_hull ? p->last_voxels : body;
        KOSHI_NEED(p->bodies = koshi_reserve(p->addresses.arena, p->bodies, known + 1, sizeof(koshi_body *)));
        p->bodies[known] = body;
    }
    shape->body = p->bodies ? p->bodies[number] : NULL;
    return KOSHI_OK;
}

static koshi_status archive_solids(packer *p, koshi_problem *problem) {
    koshi_archive *archive = p->archive;
    koshi_model *model = &problem->model;
    KOSHI_ARCHIVE(archive, model->geometry.count);
    const size_t count = (size_t)model->geometry.count;
    model->geometry.items = koshi_archive_array(archive, model->geometry.items, count, sizeof(koshi_shape));
    problem->solids = koshi_archive_array(archive, problem->solids, count, sizeof(koshi_solid));
    for (size_t s = 0; s < count && archive->status == KOSHI_OK; s++) {
        koshi_shape *shape = &model->geometry.items[s];
        koshi_solid *solid = &problem->solids[s];
        solid->shape = shape;
        if (solid->path)
            solid->path = koshi_archive_array(archive, solid->path, (size_t)solid->steps + 1, sizeof *solid->path);
        if (shape->corners)
            shape->corners =
                koshi_archive_array(archive, shape->corners, (size_t)shape->corner_count, sizeof *shape->corners);
        if (shape->body)
            KOSHI_TRY(archive_body(p, shape));
    }
    return archive->status;
}

static void archive_catalogue(koshi_archive *archive, koshi_catalogue *catalogue) {
    KOSHI_ARCHIVE(archive, *catalogue);
    catalogue->keys = koshi_archive_array(archive, catalogue->keys, catalogue->count, catalogue->key_size);
    catalogue->slots = koshi_archive_array(archive, catalogue->slots, catalogue->slot_count, sizeof *catalogue->slots);
}

/* Materials and shapes go as they lie in memory. Of their pointers to the input, only whether they are NULL counts. */
koshi_status koshi_archive_scenery(koshi_archive *archive, koshi_problem *problem) {
    koshi_model *model = &problem->model;
    KOSHI_ARCHIVE(archive, model->rules);
    KOSHI_ARCHIVE(archive, model->walls);
    KOSHI_ARCHIVE(archive, model->materials.count);
    model->materials.items =
        koshi_archive_array(archive, model->materials.items, (size_t)model->materials.count, sizeof(koshi_material));
    KOSHI_ARCHIVE(archive, problem->plan.grid);
    KOSHI_ARCHIVE(archive, problem->mesh);
    for (koshi_axis *axis = problem->mesh.axes; axis < problem->mesh.axes + 3; axis++)
        axis->nodes = koshi_archive_array(archive, axis->nodes, (size_t)axis->cells + 1, sizeof *axis->nodes);
    archive_catalogue(archive, &problem->circuit_edges);

    koshi_arena scratch = {.diag = archive->arena->diag};
    const koshi_status status = archive_solids(&(packer){archive, {&scratch, sizeof(koshi_body *)}}, problem);
    koshi_arena_release(&scratch);
    return status;
}
