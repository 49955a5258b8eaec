/* files.h: the files of a Parquet table, and their row groups.
 * The first file stays open. A glob may have more files than a process can have open, so each
 * cursor opens the one that it reads, which must then still be what it was. */
#ifndef TN_PARQUET_FILES_H
#define TN_PARQUET_FILES_H

#include "io/glob/paths.h"
#include "io/input.h"
#include "io/parquet/module.h"

typedef struct {
    const char *path;
    size_t first_group, group_count;
    bool defines_columns;
    uint64_t rows;
    tn_edition edition;
} tn_parquet_file;

typedef struct {
    size_t file, number; /* within that file */
    uint64_t rows;
} tn_row_group;

typedef struct {
    tn_context *ctx;
    tn_input input;
} tn_parquet_input;

typedef struct {
    tn_context *ctx;
    const tn_parquet_module *module;
    tn_parquet_reader *reader;
    tn_parquet_input first;
    tn_parquet_file *items;
    tn_row_group *groups;
    size_t count, group_count;
    uint64_t schema_sum; /* of the files so far */
} tn_parquet_files;

/* Reads the footers. Takes over `first`, the open input of the first path. The files are to be
 * closed after a failure too. */
TN_CHECKED tn_status tn_parquet_files_open(tn_context *ctx, tn_parquet_files *self,
                                           const char *name, tn_paths paths, tn_input *first);
void tn_parquet_files_close(tn_parquet_files *self);

/* For the reason that the module gave. If it was memory or the file system that failed, that error
 * stands. */
tn_status tn_fail_damaged_parquet(tn_context *ctx, const char *name, const char *why);

/* Opens a file other than the first. The input is to be closed after a failure too. */
TN_CHECKED tn_status tn_parquet_reopen(tn_parquet_input *file, const tn_parquet_file *entry);

tn_parquet_source tn_parquet_source_of(tn_parquet_input *file);

#endif
