/* table.h: the text files that match a glob, as one table. */
#ifndef TN_GLOB_TABLE_H
#define TN_GLOB_TABLE_H

#include "io/csv/reader.h"
#include "io/glob/paths.h"

/* As tn_csv_open. Each file has its own dialect and compression; the findings are the first's. */
TN_CHECKED tn_status tn_glob_open(tn_context *ctx, const char *pattern, tn_paths paths,
                                  const tn_csv_options *options, tn_table **table,
                                  tn_csv_findings *findings);

#endif
