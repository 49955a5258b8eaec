#include "write/format.h"

#include "base/path.h"
#include "io/compressor.h"
#include "io/parquet/load.h"
#include "write/parquet.h"

#include <unistd.h>

static tn_output_compression strip_compression(tn_text *name) {
    if (tn_strip_gzip(name)) return TN_GZIP_COMPRESSED;
    return tn_strip_zstd(name) ? TN_ZSTD_COMPRESSED : TN_UNCOMPRESSED;
}

tn_format tn_format_of(tn_format_kind asked, const char *path) {
    static const struct {
        const char *extension;
        tn_format_kind kind;
    } known[] = {
        {".csv", TN_CSV_FORMAT},      {".tsv", TN_TSV_FORMAT},         {".jsonl", TN_JSONL_FORMAT},
        {".ndjson", TN_JSONL_FORMAT}, {".parquet", TN_PARQUET_FORMAT},
    };
    if (!path || strcmp(path, "-") == 0)
        return (tn_format){.kind = !asked && isatty(STDOUT_FILENO) ? TN_TABLE_FORMAT : asked};
    tn_text name = tn_text_of(path);
    tn_format format = {.kind = asked, .compression = strip_compression(&name)};
    for (size_t i = 0; !format.kind && i < TN_COUNT(known); i++)
        if (tn_strip_extension(&name, known[i].extension)) format.kind = known[i].kind;
    return format;
}

/* A file is not given a name that promises what it does not hold. */
static tn_status check_name(tn_context *ctx, const char *path) {
    static const char spreadsheet[] = "write .csv, which spreadsheets open",
                      columnar[] = "write .parquet, which the same programs read",
                      archive[] = "compress with .gz or .zst";
    static const struct {
        const char *extension, *remedy;
    } unwritten[] = {
        {".json", "write JSON Lines, an object on each line, with .jsonl or --format jsonl"},
        {".xlsx", spreadsheet},
        {".xls", spreadsheet},
        {".ods", spreadsheet},
        {".arrow", columnar},
        {".feather", columnar},
        {".tar", archive},
        {".tgz", archive},
        {".7z", archive},
        {".zip", archive},
        {".bz2", archive},
        {".xz", archive},
        {".lz4", archive},
    };
    tn_text name = tn_text_of(path);
    strip_compression(&name);
    for (size_t i = 0; i < TN_COUNT(unwritten); i++)
        if (tn_strip_extension(&name, unwritten[i].extension))
            return tn_fail_misuse(ctx, "%s: tenon does not write %s files; %s", path,
                                  unwritten[i].extension, unwritten[i].remedy);
    return TN_OK;
}

tn_status tn_choose_format(tn_context *ctx, tn_format_kind asked, const char *path,
                           tn_format *format) {
    *format = tn_format_of(asked, path);
    if (format->kind == TN_PARQUET_FORMAT && format->compression)
        return tn_fail_misuse(ctx, "%s: Parquet is compressed within; end the name with .parquet",
                              path);
    if (format->kind == TN_PARQUET_FORMAT)
        return tn_parquet_load(ctx, path ? path : "standard output") ? TN_OK : TN_FAILED;
    if (format->compression && !tn_codec_of(format->compression))
        return tn_fail_misuse(ctx, "%s: this tenon was built without compression", path);
    return path && !format->kind ? check_name(ctx, path) : TN_OK;
}

char tn_format_delimiter(tn_format format, char usual) {
    switch (format.kind) {
    case TN_ANY_FORMAT: return usual;
    case TN_CSV_FORMAT: return ',';
    case TN_TSV_FORMAT: return '\t';
    /* These take the cells apart again. Any delimiter does that no number holds. */
    case TN_JSONL_FORMAT:
    case TN_TABLE_FORMAT: return strchr(";\t|", usual) && usual ? usual : ',';
    default: return 0;
    }
}

void tn_leave_room_for_format(tn_limits *limits, tn_format format) {
    const tn_codec *codec = tn_codec_of(format.compression);
    if (codec) limits->reserved += tn_compressor_size(codec, limits->threads);
    if (format.kind == TN_PARQUET_FORMAT)
        limits->reserved += tn_parquet_reserve(limits, tn_parquet_writer_size(limits));
    limits->work_mem = tn_min(limits->work_mem, tn_spare_memory(limits));
}
