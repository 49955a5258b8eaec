#include "io/open.h"

#include "io/glob/table.h"
#include "io/parquet/table.h"

static tn_status open_table(tn_context *ctx, const char *path, tn_paths paths, bool as_many,
                            const tn_csv_options *options, tn_table **table,
                            tn_csv_findings *findings) {
    *table = NULL;
    *findings = (tn_csv_findings){.delimiter = ','};
    if (!paths.count && tn_is_glob(path)) TN_TRY(tn_glob_paths(ctx, path, &paths));
    if (!paths.count) paths = (tn_paths){&path, 1};
    as_many |= paths.count > 1;

    tn_input first; /* which tells the format of all */
    bool is_parquet = false;
    tn_status status = tn_input_reopen(ctx, &first, *paths.items);
    if (status == TN_OK) status = tn_is_parquet(ctx, &first, &is_parquet);
    if (status != TN_OK || (as_many && !is_parquet)) {
        tn_input_close(ctx, &first);
        return status == TN_OK ? tn_glob_open(ctx, path, paths, options, table, findings) : status;
    }
    tn_progress_expect(&ctx->progress, first.fd);
    if (is_parquet) return tn_parquet_open(ctx, as_many ? path : first.name, paths, &first, table);
    return tn_csv_open(ctx, *paths.items, &first, options, table, findings);
}

tn_status tn_table_open(tn_context *ctx, const char *path, const tn_csv_options *options,
                        tn_table **table, tn_csv_findings *findings) {
    return open_table(ctx, path, (tn_paths){0}, false, options, table, findings);
}

tn_status tn_table_open_sliceable(tn_context *ctx, const char *path, tn_paths paths,
                                  const tn_csv_options *options, tn_table **table,
                                  tn_csv_findings *findings) {
    return open_table(ctx, path, paths, true, options, table, findings);
}
