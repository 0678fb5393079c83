/* The data tables, STL files and arrays that an input names. A result folder keeps their checksums, because results
 * that came from other contents must not be carried on. */
#ifndef KOSHI_SOLVER_NAMED_FILES_H
#define KOSHI_SOLVER_NAMED_FILES_H

#include "solver/job.h"

#define KOSHI_CHECKSUMS_FILE "checksums.txt"
#define KOSHI_SOURCES_FILE "sources.txt"

/* Fills job->checksums with a line for each file, unless that has been done. */
koshi_status koshi_take_checksums(koshi_job *job);

/* The absolute paths of the input and of these files, as far as they exist. */
koshi_status koshi_list_inputs(const koshi_job *job, const char *const **paths, int *count);

/* Writes the checksums into the job's new folder. A fit's data are copied there too, and those that are too large for
 * that are listed in KOSHI_SOURCES_FILE. FDTD copies its files with its results. */
koshi_status koshi_store_named_files(koshi_job *job);

/* The name of the first file that is not known to be as the run in `folder` read it; NULL if all are. */
koshi_status koshi_find_changed_file(koshi_job *job, const char *folder, const char **name);

/* For a job that has read its files many times since koshi_take_checksums. */
koshi_status koshi_warn_of_changed_file(const koshi_job *job);

#endif
