#include "solver/team/scene_message.h"

#include "common/catalogue.h"

#define ARCHIVE_ARRAY(archive, items, count)                                                                           \
    ((items) = koshi_archive_array(archive, items, (size_t)(count), sizeof *(items)))

/* Arrays that many shapes may share, by the addresses that they have on the leader. */
typedef struct {
    koshi_archive *archive;
    koshi_catalogue addresses;
    void **copies;
} sharing;

/* NULL stays so. `is_new` may be NULL. */
static void *archive_once(sharing *s, const void *items, size_t count, size_t size, bool *is_new) {
    uint32_t number = 0;
    const uint32_t known = s->addresses.count;
    if (!items || s->archive->status != KOSHI_OK)
        return NULL;
    s->copies = koshi_reserve(s->addresses.arena, s->copies, known + 1, sizeof *s->copies);
    if (!s->copies || koshi_catalogue_add(&s->addresses, &items, &number) != KOSHI_OK) {
        s->archive->status = KOSHI_ENOMEM;
        return NULL;
    }
    if (number == known)
        s->copies[number] = koshi_archive_array(s->archive, items, count, size);
    if (is_new)
        *is_new = number == known;
    return s->copies[number];
}

static void archive_shape(sharing *s, koshi_shape *shape) {
    koshi_shape copy = *shape;
    bool is_new = false;
    copy.pose = archive_once(s, shape->pose, 1, sizeof *shape->pose, NULL);
    copy.corners = archive_once(s, shape->corners, (size_t)shape->corner_count, sizeof *shape->corners, NULL);
    copy.hole_starts = archive_once(s, shape->hole_starts, (size_t)shape->hole_count, sizeof(int), NULL);
    copy.triangles = archive_once(s, shape->triangles, (size_t)shape->triangle_count, sizeof(koshi_triangle), NULL);
    koshi_voxels *voxels = archive_once(s, shape->voxels, 1, sizeof *voxels, &is_new);
    if (voxels && is_new)
        ARCHIVE_ARRAY(s->archive, voxels->numbers, (size_t)voxels->size[0] * voxels->size[1] * voxels->size[2]);
    copy.voxels = voxels;
    if (s->archive->reading)
        *shape = copy;
}

koshi_status koshi_archive_scene(koshi_archive *archive, koshi_scene_message *message) {
    koshi_model *model = &message->model;
    KOSHI_ARCHIVE(archive, *message);
    model->scope.arena = archive->reading ? archive->arena : model->scope.arena;
    for (koshi_axis *axis = message->mesh.axes; axis < message->mesh.axes + 3; axis++)
        ARCHIVE_ARRAY(archive, axis->nodes, axis->cells + 1);
    ARCHIVE_ARRAY(archive, message->fixtures.gaps.items, message->fixtures.gaps.count);
    ARCHIVE_ARRAY(archive, message->fixtures.closures.items, message->fixtures.closures.count);
    ARCHIVE_ARRAY(archive, message->fixtures.stamps.items, message->fixtures.stamps.count);
    ARCHIVE_ARRAY(archive, model->materials.items, model->materials.count);
    for (int m = 0; m < model->materials.count && archive->status == KOSHI_OK; m++) {
        koshi_material *material = &model->materials.items[m];
        ARCHIVE_ARRAY(archive, material->debye.items, material->debye.count);
        ARCHIVE_ARRAY(archive, material->drude.items, material->drude.count);
        ARCHIVE_ARRAY(archive, material->lorentz.items, material->lorentz.count);
    }
    ARCHIVE_ARRAY(archive, model->geometry.items, model->geometry.count);
    koshi_arena scratch = {.diag = archive->arena->diag};
    sharing shared = {archive, {&scratch, sizeof(void *)}};
    for (int n = 0; n < model->geometry.count && archive->status == KOSHI_OK; n++)
        archive_shape(&shared, &model->geometry.items[n]);
    koshi_arena_release(&scratch);
    return archive->status;
}
