/* table.h: Parquet files as a table. */
#ifndef TN_PARQUET_TABLE_H
#define TN_PARQUET_TABLE_H

#include "data/table.h"
#include "io/glob/paths.h"
#include "io/input.h"

/* By its extension or its first bytes, which this peeks at. */
TN_CHECKED tn_status tn_is_parquet(tn_context *ctx, tn_input *input, bool *is_parquet);

/* `first` is the open input of the first path, which this takes over, also on failure. The name and
 * the paths outlive the table. */
TN_CHECKED tn_status tn_parquet_open(tn_context *ctx, const char *name, tn_paths paths,
                                     tn_input *first, tn_table **table);

#endif
