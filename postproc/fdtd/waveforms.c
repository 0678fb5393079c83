#include "postproc/fdtd/waveforms.h"

#include "postproc/files/csv.h"

typedef struct {
    int stride; /* steps from one row to the next */
    int runs;   /* the first so many */
} selection;

/* Rows are thinned no further than the pulse's bandwidth allows, so they still determine the signals. */
static selection select_rows(const koshi_recording *recording, int columns) {
    double numbers = 0;
    for (int run = 0; run < recording->run_count; run++)
        numbers += (double)recording->runs[run].steps * columns;
    const double widest = fmax(1, floor(koshi_nyquist_steps(&recording->pulse, recording->mesh.dt)));
    selection rows = {(int)fmax(1, fmin(widest, ceil(numbers / KOSHI_MOST_WAVEFORM_NUMBERS))), recording->run_count};
    while (rows.runs > 1 && numbers / rows.stride > KOSHI_MOST_WAVEFORM_NUMBERS)
        numbers -= (double)recording->runs[--rows.runs].steps * columns;
    return rows;
}

koshi_status koshi_write_waveforms(const koshi_answers *answers, koshi_folder *folder) {
    const koshi_recording *recording = answers->recording;
    const int ports = recording->ports.count, signals = 2 * ports + recording->probes.count;
    if (signals == 0)
        return KOSHI_OK;
    const selection rows = select_rows(recording, 2 + signals);
    if (rows.runs < recording->run_count)
        koshi_note(folder->arena->diag, "waveforms.csv holds the first %d of the %d excitations; the recording has all",
                   rows.runs, recording->run_count);
    koshi_csv csv;
    KOSHI_TRY(koshi_csv_create(folder, "waveforms.csv", NULL, &csv));
    fputs("time_s,excited_port", csv.file.stream);
    for (int port = 1; port <= ports; port++)
        fprintf(csv.file.stream, ",port%d_v,port%d_a", port, port);
    for (int probe = 1; probe <= recording->probes.count; probe++)
        fprintf(csv.file.stream, ",probe%d_v", probe);
    koshi_csv_end_row(&csv);
    for (int run = 0; run < rows.runs; run++)
        for (int step = 0; step < recording->runs[run].steps; step += rows.stride) {
            KOSHI_CSV_NUMBERS(&csv, (step + 1) * recording->mesh.dt, koshi_excited_port(answers, run));
            koshi_csv_numbers(&csv, recording->runs[run].signals + (size_t)step * (size_t)recording->signal_count,
                              (size_t)signals);
            koshi_csv_end_row(&csv);
        }
    return koshi_csv_commit(&csv);
}
