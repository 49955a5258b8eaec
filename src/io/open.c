#include "io/open.h"

#include "io/glob/table.h"

tn_status tn_table_open(tn_context *ctx, const char *path, const tn_csv_options *options,
                        tn_table **table, tn_csv_findings *findings) {
    *table = NULL;
    tn_paths paths = {&path, 1};
    if (tn_is_glob(path)) TN_TRY(tn_glob_paths(ctx, path, &paths));
    if (paths.count > 1) return tn_glob_open(ctx, path, paths, options, table, findings);
    TN_TRY(tn_csv_open(ctx, *paths.items, options, table, findings));
    if (findings->has_title) tn_remark(ctx, TN_TITLE_NOTE, (*table)->name, findings->header_line);
    return TN_OK;
}
