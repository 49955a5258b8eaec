#include "write/format.h"

#include <strings.h>

tn_status tn_choose_format(tn_context *ctx, tn_format_kind asked, const char *path,
                           tn_format *format) {
    static const char *const unwritten[] = {".gz", ".zst", ".parquet", ".jsonl", ".json", ".xlsx"};
    const char *extension = path ? strrchr(path, '.') : NULL;
    *format = (tn_format){.kind = asked};
    if (!extension || asked) return TN_OK;
    if (strcasecmp(extension, ".csv") == 0) format->kind = TN_CSV_FORMAT;
    if (strcasecmp(extension, ".tsv") == 0) format->kind = TN_TSV_FORMAT;
    for (size_t i = 0; i < TN_COUNT(unwritten); i++)
        if (strcasecmp(extension, unwritten[i]) == 0)
            return tn_fail_misuse(ctx, "%s: only plain CSV and TSV can be written, not %s", path,
                                  extension);
    return TN_OK;
}

char tn_format_delimiter(tn_format format, char usual) {
    switch (format.kind) {
    case TN_CSV_FORMAT: return ',';
    case TN_TSV_FORMAT: return '\t';
    case TN_PARQUET_FORMAT: return 0;
    default: return usual;
    }
}
