#include "io/open.h"

#include <inttypes.h>

tn_status tn_table_open(tn_context *ctx, const char *path, const tn_csv_options *options,
                        tn_table **table, tn_csv_findings *findings) {
    TN_TRY(tn_csv_open(ctx, path, options, table, findings));
    if (findings->has_title)
        tn_remark(ctx, "%s: the header is on line %" PRIu64 "; the lines above it are left out",
                  (*table)->name, findings->header_line);
    return TN_OK;
}
