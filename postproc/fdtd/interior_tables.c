#include "postproc/fdtd/interior_tables.h"

#include "postproc/fdtd/interior.h"
#include "postproc/fdtd/sar.h"
#include "postproc/fdtd/tables.h"
#include "postproc/files/csv.h"
#include "postproc/files/npy.h"

static koshi_status write_budgets(const koshi_answers *answers, koshi_folder *folder) {
    koshi_csv csv;
    KOSHI_TRY(koshi_csv_create(folder, "losses.csv", "frequency_hz,excited_port,where,share,power_w,output", &csv));
    for (const koshi_budget *budget = answers->budgets.items; budget < answers->budgets.items + answers->budgets.count;
         budget++)
        for (int f = 0; f < budget->output->frequencies.count; f++)
            for (int n = 0; n < budget->count; n++) {
                KOSHI_CSV_NUMBERS(&csv, budget->output->frequencies.values[f],
                                  koshi_excited_port(answers, budget->run));
                koshi_csv_text(&csv, budget->names[n]);
                KOSHI_CSV_ROW(&csv, koshi_budget_share(budget, f, n), budget->watts[f * budget->count + n],
                              budget->number);
            }
    return koshi_csv_commit(&csv);
}

static koshi_status write_sar_arrays(const koshi_answers *answers, const koshi_sar *sar, koshi_folder *folder) {
    const koshi_tissue *tissue = &answers->recording->interior.tissue;
    const koshi_label stem = koshi_output_name(answers, "sar", sar->number, sar->run);
    size_t shape[5] = {(size_t)sar->output->frequencies.count, (size_t)sar->output->masses.count + 1};
    char name[80];
    for (int a = 0; a < 3; a++) {
        double *centres;
        shape[2 + a] = (size_t)(tissue->high[a] - tissue->low[a]);
        KOSHI_NEW(answers->arena, centres, shape[2 + a]);
        for (int cell = tissue->low[a]; cell < tissue->high[a]; cell++)
            centres[cell - tissue->low[a]] = koshi_position_of(&answers->recording->mesh.axes[a], true, cell);
        snprintf(name, sizeof name, "%s_%s.npy", stem.text, koshi_axis_names[a]);
        KOSHI_TRY(koshi_write_npy(folder, name, "<f8", 1, &shape[2 + a], centres));
    }
    snprintf(name, sizeof name, "%s.npy", stem.text);
    return koshi_write_npy(folder, name, "<f4", 5, shape, sar->values);
}

static koshi_status write_sar(const koshi_answers *answers, koshi_folder *folder) {
    const koshi_sar *first = answers->sars.items, *end = first + answers->sars.count;
    for (const koshi_sar *sar = first; sar < end; sar++)
        KOSHI_TRY(write_sar_arrays(answers, sar, folder));
    koshi_csv csv;
    KOSHI_TRY(koshi_csv_create(folder, "sar.csv",
                               "frequency_hz,excited_port,mass_kg,peak_w_per_kg,x_m,y_m,z_m,point_peak_w_per_kg,"
                               "absorbed_w,tissue_kg,output",
                               &csv));
    for (const koshi_sar *sar = first; sar < end; sar++)
        for (int f = 0; f < sar->output->frequencies.count; f++)
            for (int m = 0; m < sar->output->masses.count; m++) {
                const koshi_sar_peak *point = &sar->peaks[koshi_sar_layer(sar, f, 0)], *peak = point + 1 + m;
                KOSHI_CSV_NUMBERS(&csv, sar->output->frequencies.values[f], koshi_excited_port(answers, sar->run),
                                  sar->output->masses.values[m], peak->value);
                for (int a = 0; a < 3; a++)
                    koshi_csv_number(&csv, isnan(peak->value) ? NAN
                                                              : koshi_position_of(&answers->recording->mesh.axes[a],
                                                                                  true, peak->at[a]));
                KOSHI_CSV_ROW(&csv, point->value, sar->absorbed[f], sar->mass, sar->number);
            }
    return koshi_csv_commit(&csv);
}

typedef struct {
    const koshi_answers *answers;
    const koshi_current_map *map;
} current_table;

static int fill_edge(const void *context, size_t n, double row[KOSHI_MOST_COLUMNS]) {
    const current_table *table = context;
    const koshi_current_map *map = table->map;
    const koshi_recording *recording = table->answers->recording;
    const int f = (int)(n / (size_t)map->edges.count), number = map->edges.items[n % (size_t)map->edges.count];
    const koshi_metal_edge *edge = &recording->interior.metal.edges.items[number];
    const double complex current = map->currents[f][number];
    int count = 0;
    row[count++] = map->output->frequencies.values[f];
    for (int a = 0; a < 3; a++)
        row[count++] = koshi_position_of(&recording->mesh.axes[a], a == edge->axis, edge->at[a]);
    row[count++] = koshi_excited_port(table->answers, map->run);
    row[count++] = edge->axis;
    row[count++] = creal(current);
    row[count++] = cimag(current);
    row[count++] = edge->width > 0 ? edge->width : NAN;
    row[count++] = edge->width > 0 ? cabs(current) / edge->width : NAN;
    return count;
}

static koshi_status write_currents(const koshi_answers *answers, const koshi_current_map *map, koshi_folder *folder) {
    char name[80];
    snprintf(name, sizeof name, "%s.csv", koshi_output_name(answers, "surface_current", map->number, map->run).text);
    koshi_csv csv;
    KOSHI_TRY(koshi_csv_create(
        folder, name, "frequency_hz,x_m,y_m,z_m,excited_port,axis,current_re,current_im,width_m,density_a_per_m",
        &csv));
    KOSHI_TRY(koshi_csv_rows(&csv, answers->threads,
                             (koshi_number_rows){(size_t)map->edges.count * (size_t)map->output->frequencies.count,
                                                 fill_edge, &(current_table){answers, map}}));
    return koshi_csv_commit(&csv);
}

koshi_status koshi_write_interior_tables(const koshi_answers *answers, koshi_folder *folder) {
    if (answers->budgets.count)
        KOSHI_TRY(write_budgets(answers, folder));
    if (answers->sars.count)
        KOSHI_TRY(write_sar(answers, folder));
    for (int m = 0; m < answers->currents.count; m++)
        KOSHI_TRY(write_currents(answers, &answers->currents.items[m], folder));
    return KOSHI_OK;
}
