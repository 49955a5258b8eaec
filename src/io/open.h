/* open.h: the one way in which a path becomes a table, whatever its format. */
#ifndef TN_OPEN_H
#define TN_OPEN_H

#include "io/csv/reader.h"
#include "io/glob/paths.h"

/* `path` is a file, a pipe, "-" or a glob. It outlives the table, which the caller closes; that is
 * NULL on failure. `options` and `findings` concern text. */
TN_CHECKED tn_status tn_table_open(tn_context *ctx, const char *path, const tn_csv_options *options,
                                   tn_table **table, tn_csv_findings *findings);

/* The same for a table that has a slicer. If there are `paths`, they are its files. */
TN_CHECKED tn_status tn_table_open_sliceable(tn_context *ctx, const char *path, tn_paths paths,
                                             const tn_csv_options *options, tn_table **table,
                                             tn_csv_findings *findings);

/* Has a text table's raw cells made ready for an output with this delimiter. Call it before
 * planning. */
static inline TN_CHECKED tn_status tn_table_set_output_delimiter(tn_table *table, char delimiter) {
    return table->set_output_delimiter ? table->set_output_delimiter(table, delimiter) : TN_OK;
}

#endif
