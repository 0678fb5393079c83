#include "postproc/fdtd/vtk.h"

#include "postproc/fdtd/near_field.h"
#include "postproc/fdtd/tables.h"

#define VTK_FILE                                                                                                       \
    "<?xml version=\"1.0\"?>\n<VTKFile type=\"%s\" version=\"1.0\" byte_order=\"LittleEndian\" "                       \
    "header_type=\"UInt64\">\n"

/* Arrays of one frequency, in the order in which they are stored. */
static const struct {
    const char *name;
    int components;
} parts[] = {{"abs", 1}, {"real", 3}, {"imag", 3}};

static void store_array(FILE *out, const koshi_field_map *map, int frequency, size_t part) {
    const uint64_t bytes = sizeof(float) * map->count * (size_t)parts[part].components;
    const int size[3] = {map->high[2] - map->low[2] + 1, map->high[1] - map->low[1] + 1,
                         map->high[0] - map->low[0] + 1};
    fwrite(&bytes, sizeof bytes, 1, out);
    KOSHI_FOR_BOX (at, ((int[]){0, 0, 0}), size) { /* VTK runs x fastest */
        const size_t node = ((size_t)at[2] * size[1] + at[1]) * size[0] + at[0];
        float values[3];
        for (int a = 0; a < parts[part].components; a++) {
            const float complex value = koshi_field_at(map, frequency, a, node);
            values[a] = part == 0   ? (float)koshi_field_magnitude(map, frequency, node)
                        : part == 1 ? crealf(value)
                                    : cimagf(value);
        }
        fwrite(values, sizeof(float), (size_t)parts[part].components, out);
    }
}

static koshi_status write_map(const koshi_answers *answers, const koshi_field_map *map, koshi_folder *folder) {
    const koshi_values *frequencies = &map->output->frequencies;
    char name[80], extent[80];
    snprintf(name, sizeof name, "%s.vtr", koshi_output_name(answers, "near_field", map->number, map->run).text);
    snprintf(extent, sizeof extent, "%d %d %d %d %d %d", map->low[0], map->high[0], map->low[1], map->high[1],
             map->low[2], map->high[2]);
    koshi_file file;
    KOSHI_TRY(koshi_folder_create(folder, name, &file));
    fprintf(file.stream, VTK_FILE "<RectilinearGrid WholeExtent=\"%s\">\n<Piece Extent=\"%s\">\n<PointData>\n",
            "RectilinearGrid", extent, extent);
    size_t offset = 0;
    for (int f = 0; f < frequencies->count; f++)
        for (size_t part = 0; part < KOSHI_COUNT(parts); part++) {
            fprintf(file.stream,
                    "<DataArray type=\"Float32\" Name=\"%c_%s_%.10g_Hz\" NumberOfComponents=\"%d\" format=\"appended\" "
                    "offset=\"%zu\"/>\n",
                    koshi_output_field(map->output) == KOSHI_E ? 'E' : 'H', parts[part].name, frequencies->values[f],
                    parts[part].components, offset);
            offset += sizeof(uint64_t) + sizeof(float) * map->count * (size_t)parts[part].components;
        }
    fputs("</PointData>\n<Coordinates>\n", file.stream);
    for (int a = 0; a < 3; a++) {
        fprintf(file.stream, "<DataArray type=\"Float64\" Name=\"%s\" format=\"ascii\">", koshi_axis_names[a]);
        for (int node = map->low[a]; node <= map->high[a]; node++)
            fprintf(file.stream, "%.12g ", answers->recording->mesh.axes[a].nodes[node]);
        fputs("</DataArray>\n", file.stream);
    }
    fputs("</Coordinates>\n</Piece>\n</RectilinearGrid>\n<AppendedData encoding=\"raw\">\n_", file.stream);
    for (int f = 0; f < frequencies->count; f++)
        for (size_t part = 0; part < KOSHI_COUNT(parts); part++)
            store_array(file.stream, map, f, part);
    fputs("\n</AppendedData>\n</VTKFile>\n", file.stream);
    return koshi_file_commit(&file, answers->arena->diag);
}

koshi_status koshi_write_vtk_fields(const koshi_answers *answers, koshi_folder *folder) {
    for (int m = 0; m < answers->map_count; m++)
        KOSHI_TRY(write_map(answers, &answers->maps[m], folder));
    return KOSHI_OK;
}

static int corner_count(const koshi_facet *facet) {
    return koshi_flat_axes(facet) == 2 ? 2 : 4;
}

static void write_corners(FILE *out, const koshi_mesh *mesh, const koshi_facet *facet) {
    for (int corner = 0; corner < corner_count(facet); corner++) {
        int extended = 0; /* axes so far along which it has a length */
        for (int a = 0; a < 3; a++) {
            const bool far = facet->low[a] != facet->high[a] && (extended++ ? corner >= 2 : corner == 1 || corner == 2);
            fprintf(out, "%.10g%c", mesh->axes[a].nodes[far ? facet->high[a] : facet->low[a]], a < 2 ? ' ' : '\n');
        }
    }
}

koshi_status koshi_write_vtk_geometry(const koshi_mesh *mesh, const koshi_outline *outline, koshi_folder *folder) {
    enum { VTK_LINE = 3, VTK_QUAD = 9 };
    koshi_file file;
    KOSHI_TRY(koshi_folder_create(folder, "geometry.vtu", &file));
    FILE *out = file.stream;
    size_t points = 0;
    for (int f = 0; f < outline->count; f++)
        points += (size_t)corner_count(&outline->facets[f]);
    fprintf(out, VTK_FILE "<UnstructuredGrid>\n<Piece NumberOfPoints=\"%zu\" NumberOfCells=\"%d\">\n",
            "UnstructuredGrid", points, outline->count);
    fputs("<Points>\n<DataArray type=\"Float64\" NumberOfComponents=\"3\" format=\"ascii\">\n", out);
    for (int f = 0; f < outline->count; f++)
        write_corners(out, mesh, &outline->facets[f]);
    fputs("</DataArray>\n</Points>\n<Cells>\n<DataArray type=\"Int64\" Name=\"connectivity\" format=\"ascii\">\n", out);
    for (size_t point = 0; point < points; point++)
        fprintf(out, "%zu ", point);
    fputs("</DataArray>\n<DataArray type=\"Int64\" Name=\"offsets\" format=\"ascii\">\n", out);
    points = 0;
    for (int f = 0; f < outline->count; f++)
        fprintf(out, "%zu ", points += (size_t)corner_count(&outline->facets[f]));
    fputs("</DataArray>\n<DataArray type=\"UInt8\" Name=\"types\" format=\"ascii\">\n", out);
    for (int f = 0; f < outline->count; f++)
        fprintf(out, "%d ", corner_count(&outline->facets[f]) == 2 ? VTK_LINE : VTK_QUAD);
    fputs("</DataArray>\n</Cells>\n<CellData Scalars=\"material\">\n<DataArray type=\"Int32\" Name=\"material\" "
          "format=\"ascii\">\n",
          out);
    for (int f = 0; f < outline->count; f++)
        fprintf(out, "%d ", outline->facets[f].material);
    fputs("</DataArray>\n</CellData>\n</Piece>\n</UnstructuredGrid>\n</VTKFile>\n", out);
    return koshi_file_commit(&file, folder->arena->diag);
}
