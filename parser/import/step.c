#include "parser/import/step.h"

#include "common/files.h"
#include "common/numbers.h"
#include "common/process.h"
#include "parser/fdtd/attachments.h"
#include "parser/fdtd/materials.h"
#include "parser/fdtd/moves.h"
#include "parser/import/stl.h"

#include <errno.h>
#include <math.h>
#include <string.h>

enum { MOST_BYTES = 256 << 20, MOST_SOLIDS = 10000 };

/* Each script reads part.step, and writes solid_1.stl and so on in millimetres, and then the file `done`. Nothing of
 * the user's goes into a script or a command line. */
static const char DRAW_SCRIPT[] =
    "pload MODELING XSDRAW\n"
    "testreadstep part.step part\n"
    "set solids [explode part so]\n"
    "if {[llength $solids] == 0} { set solids part }\n"
    "set n 0\n"
    "foreach solid $solids {\n"
    "  bounding $solid -save x0 y0 z0 x1 y1 z1\n"
    "  incmesh $solid [dval 3e-4*sqrt((x1-x0)*(x1-x0)+(y1-y0)*(y1-y0)+(z1-z0)*(z1-z0))] -a 15\n"
    "  writestl $solid solid_[incr n].stl 0\n"
    "}\n"
    "close [open done w]\n";

/* Gmsh's triangles are about as long as they are wide, so a long, thin rod takes minutes. Its quick export without a
 * mesh cuts each face alone, and leaves cracks between them. */
static const char GMSH_SCRIPT[] = "SetFactory(\"OpenCASCADE\");\n"
                                  "Geometry.OCCTargetUnit = \"MM\";\n"
                                  "solids() = ShapeFromFile(\"part.step\");\n"
                                  "Mesh.MeshSizeFromCurvature = 48;\n"
                                  "Mesh.MeshSizeExtendFromBoundary = 0;\n"
                                  "Mesh 2;\n"
                                  "For n In {0:#solids()-1}\n"
                                  "  Delete Physicals;\n"
                                  "  Physical Surface(1) = Abs(Boundary{Volume{solids(n)};});\n"
                                  "  Save Sprintf(\"solid_%g.stl\", n + 1);\n"
                                  "EndFor\n"
                                  "Printf(\"\") > \"done\";\n";

static const struct tessellator {
    const char *arguments[7], *script_name, *script;
} TESSELLATORS[] = {{{"occt-draw", "-b", "-f", "part.tcl"}, "part.tcl", DRAW_SCRIPT},
                    {{"DRAWEXE", "-b", "-f", "part.tcl"}, "part.tcl", DRAW_SCRIPT},
                    {{"gmsh", "part.geo", "-parse_and_exit", "-v", "2"}, "part.geo", GMSH_SCRIPT}};

/* Only their triangles are set. */
typedef KOSHI_LIST(koshi_shape) solid_list;

typedef struct {
    koshi_arena *arena, scratch;
    const char *path;
    koshi_position where;
    double time_limit;
    char folder[KOSHI_PATH_SIZE];
} converter;

static koshi_status write_into(converter *c, const char *name, const char *bytes, size_t size) {
    const char *path = koshi_format(&c->scratch, "%s/%s", c->folder, name);
    koshi_file file;
    KOSHI_NEED(path);
    KOSHI_TRY(koshi_file_create(path, &file, c->arena->diag));
    fwrite(bytes, 1, size, file.stream);
    return koshi_file_commit(&file, c->arena->diag);
}

/* The text from the first word on, which is all that the tessellators take. */
static koshi_status read_step(converter *c, koshi_text *out) {
    koshi_text bytes;
    *out = (koshi_text){0};
    KOSHI_TRY(koshi_read_file(&c->scratch, c->path, MOST_BYTES, c->where, &bytes));
    const koshi_status status =
        bytes.length ? koshi_decode_text(&c->scratch, c->path, bytes.data, bytes.length, out) : KOSHI_EINPUT;
    if (status != KOSHI_EINPUT)
        KOSHI_TRY(status);
    char *start = status == KOSHI_OK && out->length ? strstr(out->data, "ISO-10303-21;") : NULL;
    if (!start)
        return koshi_refuse(
            c->arena->diag, c->where,
            "'%s' does not begin with 'ISO-10303-21;'; unpack it if it is compressed, or export it as STEP", c->path);
    if (!strstr(start, "END-ISO-10303-21"))
        return koshi_refuse(c->arena->diag,
                            koshi_advance((koshi_position){c->path, 1, 1}, out->data, out->data + out->length),
                            "the file stops before 'END-ISO-10303-21', so it is cut short; export or copy it again");
    out->length -= (size_t)(start - out->data);
    out->data = start;
    return KOSHI_OK;
}

/* Its exit status, or KOSHI_PROGRAM_RUNNING if it was stopped at the time limit. */
static int run(const converter *c, const struct tessellator *program) {
    const double deadline = koshi_seconds() + c->time_limit;
    koshi_process process;
    int status;
    if (!koshi_start_process(&(koshi_launch){program->arguments, c->folder}, &process))
        return KOSHI_PROGRAM_MISSING;
    while ((status = koshi_process_status(&process, false)) == KOSHI_PROGRAM_RUNNING && koshi_seconds() < deadline)
        koshi_sleep(10);
    if (status == KOSHI_PROGRAM_RUNNING) {
        koshi_kill_process(&process);
        koshi_process_status(&process, true);
    }
    return status;
}

static koshi_status collect_solids(converter *c, solid_list *out) {
    for (;;) {
        const char *path = koshi_format(&c->scratch, "%s/solid_%d.stl", c->folder, out->count + 1);
        koshi_shape solid = {0};
        KOSHI_NEED(path);
        if (koshi_inspect_path(path) != KOSHI_PATH_FILE)
            return KOSHI_OK;
        if (out->count == MOST_SOLIDS)
            return koshi_refuse(c->arena->diag, c->where, "'%s' has over %d solids; export a part of it", c->path,
                                MOST_SOLIDS);
        const koshi_status status = koshi_read_stl(c->arena, path, c->where, 1e-3, &solid);
        if (status == KOSHI_EINPUT)
            return koshi_refuse(c->arena->diag, c->where,
                                "solid %d of '%s' gave no triangles; mend it in its CAD program, or export it as STL",
                                out->count + 1, c->path);
        KOSHI_TRY(status);
        KOSHI_APPEND(c->arena, out->items, out->count, solid);
    }
}

static koshi_status tessellate(converter *c, const koshi_text *step, solid_list *out) {
    const char *done = koshi_format(&c->scratch, "%s/done", c->folder), *failed = NULL;
    KOSHI_NEED(done);
    KOSHI_TRY(write_into(c, "part.step", step->data, step->length));
    for (const struct tessellator *t = TESSELLATORS; t < TESSELLATORS + KOSHI_COUNT(TESSELLATORS); t++) {
        KOSHI_TRY(write_into(c, t->script_name, t->script, strlen(t->script)));
        const int status = run(c, t);
        if (status == KOSHI_PROGRAM_RUNNING)
            return koshi_refuse(
                c->arena->diag, c->where,
                "%s had not cut '%s' into triangles after %g s; %sraise 'time_limit', or export it as STL",
                t->arguments[0], c->path, c->time_limit,
                t->script == GMSH_SCRIPT ? "install Open CASCADE's occt-draw, which is far quicker, " : "");
        if (status == 0 && koshi_inspect_path(done) == KOSHI_PATH_FILE)
            KOSHI_TRY(collect_solids(c, out));
        if (out->count)
            return KOSHI_OK;
        failed = status == KOSHI_PROGRAM_MISSING ? failed : t->arguments[0];
        if (status == KOSHI_PROGRAM_CRASHED) /* as by Ctrl-C */
            break;
    }
    return failed
               ? koshi_refuse(c->arena->diag, c->where,
                              "%s could not make solids of '%s'; export it again, as solids or as STL", failed, c->path)
               : koshi_refuse(c->arena->diag, c->where,
                              "STEP files need Open CASCADE or Gmsh; install one (on Debian: apt install occt-draw "
                              "libocct-draw-dev, or gmsh), or export STL");
}

static bool remove_entry(void *context, const char *name) {
    char path[2 * KOSHI_PATH_SIZE];
    snprintf(path, sizeof path, "%s/%s", (const char *)context, name);
    koshi_remove_file(path);
    return true;
}

static koshi_status convert(converter *c, solid_list *out) {
    koshi_text step;
    KOSHI_TRY(read_step(c, &step));
    if (!koshi_make_scratch_folder(c->folder))
        return koshi_fail(c->arena->diag, KOSHI_EIO, c->where, "cannot make a temporary folder for '%s': %s", c->path,
                          strerror(errno));
    const koshi_status status = tessellate(c, &step, out);
    koshi_list_folder(c->folder, remove_entry, c->folder);
    koshi_remove_empty_folder(c->folder);
    return status;
}

/* Says where each solid lies, by which the user can tell them apart. */
static koshi_status refuse_materials(const koshi_model *model, const koshi_shape *shape, const solid_list *solids) {
    enum { MOST_LISTED = 8 };
    const double unit = model->scope.unit[KOSHI_LENGTH];
    koshi_text list = {.arena = model->scope.arena};
    for (int n = 0; n < solids->count && n < MOST_LISTED; n++) {
        const koshi_shape *solid = &solids->items[n];
        koshi_append(&list, "%s%d spans", n ? "; " : "", n + 1);
        for (int a = 0; a < 3; a++) {
            double low = INFINITY, high = -INFINITY;
            for (int c = 0; c < 3 * solid->triangle_count; c++) {
                low = fmin(low, solid->triangles[c / 3].corners[c % 3][a]);
                high = fmax(high, solid->triangles[c / 3].corners[c % 3][a]);
            }
            const double grain = 1e-6 * (high - low) + 1e-300;
            koshi_append(&list, " [%.3g, %.3g]", (round(low / grain) + 0.0) * grain / unit,
                         (round(high / grain) + 0.0) * grain / unit);
        }
    }
    KOSHI_TRY(koshi_text_status(&list));
    return koshi_refuse(koshi_diagnostics_of(model), koshi_where(shape->origin.node, "materials"),
                        "the file has %d solid%s; give one 'material', or list 'materials' for each in turn (%s)",
                        solids->count, solids->count > 1 ? "s" : "", list.data);
}

static koshi_status add_solid(koshi_model *model, koshi_shape shape, const solid_list *solids, int number) {
    koshi_position where = koshi_where(shape.origin.node, "material");
    if (shape.materials) {
        const koshi_node *entry = shape.materials->entries[number].value;
        KOSHI_TRY(koshi_read_value(&model->scope, &(koshi_key){"materials", KOSHI_KEY_TEXT}, entry, &shape.material));
        where = entry->where;
        if (koshi_same_word(shape.material, "none"))
            return KOSHI_OK;
    }
    KOSHI_TRY(koshi_assign_material(model, shape.material, where, &shape));
    shape.shape = KOSHI_SHAPE_STL;
    shape.triangles = solids->items[number].triangles;
    shape.triangle_count = solids->items[number].triangle_count;
    shape.voxel_number = number;
    return koshi_move_shape(model, &shape);
}

koshi_status koshi_add_step(koshi_model *model, const koshi_shape *shape) {
    koshi_arena *arena = model->scope.arena;
    koshi_attachment *file;
    KOSHI_TRY(koshi_attach(model, shape, &file));
    if (!file->contents) {
        converter c = {
            arena, {.diag = arena->diag}, file->path, koshi_where(shape->origin.node, "file"), shape->time_limit};
        solid_list *read;
        KOSHI_NEW(arena, read, 1);
        const koshi_status status = convert(&c, read);
        koshi_arena_release(&c.scratch);
        KOSHI_TRY(status);
        file->contents = read;
    }
    const solid_list *solids = file->contents;
    const koshi_node *list = shape->materials;
    if (list ? shape->material || list->kind != KOSHI_NODE_LIST || list->count != solids->count : !shape->material)
        return refuse_materials(model, shape, solids);
    for (int n = 0; n < solids->count; n++)
        KOSHI_TRY(add_solid(model, *shape, solids, n));
    return KOSHI_OK;
}
