#include "postproc/fdtd/hdf5.h"

#include "postproc/fdtd/tables.h"

#ifdef KOSHI_WITH_HDF5

#include <hdf5.h>

static bool store(hid_t group, const char *name, hid_t type, int rank, const hsize_t *shape, const void *values) {
    const hid_t space = H5Screate_simple(rank, shape, NULL);
    const hid_t set = H5Dcreate2(group, name, type, space, H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT);
    const bool written = H5Dwrite(set, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, values) >= 0;
    H5Sclose(space);
    return H5Dclose(set) >= 0 && written;
}

static bool store_map(hid_t file, hid_t complex_type, const koshi_answers *answers, const koshi_field_map *map) {
    const koshi_label name = koshi_output_name(answers, "near_field", map->number, map->run);
    const hid_t group = H5Gcreate2(file, name.text, H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT);
    hsize_t shape[5] = {(hsize_t)map->output->frequencies.count, 3};
    bool written = store(group, "frequency_hz", H5T_NATIVE_DOUBLE, 1, shape, map->output->frequencies.values);
    for (int a = 0; a < 3; a++) {
        shape[2 + a] = (hsize_t)map->high[a] - (hsize_t)map->low[a] + 1;
        written = written && store(group, koshi_axis_names[a], H5T_NATIVE_DOUBLE, 1, &shape[2 + a],
                                   answers->recording->mesh.axes[a].nodes + map->low[a]);
    }
    written = written &&
              store(group, koshi_output_field(map->output) == KOSHI_E ? "e" : "h", complex_type, 5, shape, map->values);
    return H5Gclose(group) >= 0 && written;
}

/* The file is built in memory, so that a full disk is met by koshi's own writer. Members r and i are what h5py reads as
 * complex. */
koshi_status koshi_write_hdf5(const koshi_answers *answers, koshi_folder *folder) {
    if (answers->map_count == 0)
        return KOSHI_OK;
    H5Eset_auto2(H5E_DEFAULT, NULL, NULL);
    const hid_t access = H5Pcreate(H5P_FILE_ACCESS), complex_type = H5Tcreate(H5T_COMPOUND, sizeof(float complex));
    H5Pset_fapl_core(access, 1 << 20, false);
    H5Tinsert(complex_type, "r", 0, H5T_NATIVE_FLOAT);
    H5Tinsert(complex_type, "i", sizeof(float), H5T_NATIVE_FLOAT);
    char name[64]; /* never created; it only tells open files apart */
    snprintf(name, sizeof name, "koshi-fields-%p", (const void *)answers);
    const hid_t file = H5Fcreate(name, H5F_ACC_TRUNC, H5P_DEFAULT, access);
    bool built = file >= 0;
    for (int m = 0; m < answers->map_count; m++)
        built = built && store_map(file, complex_type, answers, &answers->maps[m]);
    const ssize_t size = built && H5Fflush(file, H5F_SCOPE_GLOBAL) >= 0 ? H5Fget_file_image(file, NULL, 0) : -1;
    koshi_text image = {answers->arena, size > 0 ? koshi_allocate(answers->arena, (size_t)size, 1) : NULL,
                        (size_t)size};
    built = image.data && H5Fget_file_image(file, image.data, image.length) == size;
    H5Fclose(file);
    H5Tclose(complex_type);
    H5Pclose(access);
    if (!built)
        return koshi_fail(answers->arena->diag, KOSHI_ENOMEM, KOSHI_NOWHERE,
                          "out of memory building fields.h5; ask for smaller near fields");
    const koshi_status status = koshi_folder_write(folder, "fields.h5", &image);
    koshi_free(answers->arena, image.data);
    return status;
}

#else

koshi_status koshi_write_hdf5(const koshi_answers *answers, koshi_folder *folder) {
    (void)answers, (void)folder;
    return KOSHI_OK;
}

#endif
