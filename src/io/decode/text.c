#include "io/decode/text.h"

#include "io/decode/decoder.h"

#define BYTES_SEEN (2 * TN_KIB)

typedef struct {
    size_t at;
    tn_text magic;
    const char *what; /* it is, and is to be done */
} signature;

#define MAGIC(bytes)                                                                               \
    { bytes, sizeof(bytes) - 1 }
#define SAVE_SHEET "; save the sheet as CSV"
#define WEB_PAGE "a web page (HTML), not CSV; download or export the table as CSV"
#define PIPE_WITH(command) "; only gzip and zstd are unpacked, so pipe it in with " command

static const signature gzip = {0, MAGIC("\x1f\x8b"), NULL},
                       zstd = {0, MAGIC("\x28\xb5\x2f\xfd"), NULL},
                       zip = {0, MAGIC("PK\x03\x04"),
                              "a zip archive; unpack it, or pipe its table in with unzip -p"};

static const signature binaries[] = {
    {0, MAGIC("\xd0\xcf\x11\xe0"), "an Excel workbook (xls) or another Office document" SAVE_SHEET},
    {0, MAGIC("\xfd\x37zXZ"), "xz-compressed" PIPE_WITH("xzcat")},
    {4, MAGIC("1AY&SY"), "bzip2-compressed" PIPE_WITH("bzcat")},
    {0, MAGIC("\x04\x22\x4d\x18"), "lz4-compressed" PIPE_WITH("lz4cat")},
    {0, MAGIC("\x1f\x9d"), "compressed with compress" PIPE_WITH("zcat")},
    {0, MAGIC("7z\xbc\xaf"), "a 7-Zip archive; unpack it"},
    {0, MAGIC("Rar!\x1a"), "a RAR archive; unpack it"},
    {257, MAGIC("ustar\0"), "a tar archive; unpack it, or pipe its table in with tar -xOf"},
    {257, MAGIC("ustar  \0"), "a tar archive; unpack it, or pipe its table in with tar -xOf"},
    {0, MAGIC("PAR1\x15"),
     "Parquet, but packed in an archive or among text files; give it as it is, on its own"},
    {0, MAGIC("ARROW1\0"), "an Arrow (Feather) file; convert it to CSV or Parquet"},
    {0, MAGIC("SQLite format 3\0"),
     "an SQLite database; export the table with sqlite3 -csv -header"},
    {0, MAGIC("<!DOCTYPE "), WEB_PAGE},
    {0, MAGIC("<!doctype "), WEB_PAGE},
    {0, MAGIC("<html"), WEB_PAGE},
    {0, MAGIC("<?xml "), "XML; export the table as CSV"},
    {0, MAGIC("%PDF-"), "a PDF document; export the table as CSV"},
};

static const signature wide_texts[] = {
    {0, MAGIC("\xff\xfe\0\0"), "UTF-32 text; give --encoding utf-32"},
    {0, MAGIC("\0\0\xfe\xff"), "UTF-32 text; give --encoding utf-32"},
    {0, MAGIC("\xff\xfe"), "UTF-16 text; give --encoding utf-16"},
    {0, MAGIC("\xfe\xff"), "UTF-16 text; give --encoding utf-16"},
};

static bool has(const tn_input *input, const signature *sign) {
    return input->head_size >= sign->at + sign->magic.size &&
           memcmp(input->head.data + sign->at, sign->magic.data, sign->magic.size) == 0;
}

static const char *first_of(const tn_input *input, const signature *signs, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (has(input, &signs[i])) return signs[i].what;
    return NULL;
}

static bool mentions(const tn_input *input, const char *text) {
    return memmem(input->head.data, input->head_size, text, strlen(text)) != NULL;
}

/* A workbook is a zip archive, known by the names of its first members. */
static const char *what_is_zip(const tn_input *input) {
    if (mentions(input, "opendocument.spreadsheet")) return "a workbook (ods)" SAVE_SHEET;
    if (mentions(input, "[Content_Types].xml") || mentions(input, "xl/") ||
        mentions(input, "docProps/") || mentions(input, "_rels/"))
        return "an Excel workbook (xlsx) or another Office document" SAVE_SHEET;
    return zip.what;
}

/* NULL if it may be text. */
static const char *what_is(const tn_input *input, bool has_encoding) {
    if (has(input, &zip)) return what_is_zip(input);
    if (has(input, &gzip) || has(input, &zstd))
        return input->fd < 0 ? "compressed twice; unpack it once"
                             : "compressed, and this tenon was built without gzip and zstd";
    const char *what = first_of(input, binaries, TN_COUNT(binaries));
    return what || has_encoding ? what : first_of(input, wide_texts, TN_COUNT(wide_texts));
}

static tn_status unpack(tn_context *ctx, tn_input *input, size_t *memory) {
#ifdef TN_WITH_COMPRESSION
    if (has(input, &gzip))
        TN_TRY(tn_decode_gzip(ctx, input));
    else if (has(input, &zstd) ||
             has(input, &(signature){1, MAGIC("\x2a\x4d\x18"), NULL}) /* a skippable frame */)
        TN_TRY(tn_decode_zstd(ctx, input));
#endif
    TN_TRY(tn_input_peek(ctx, input, 1)); /* which makes the window */
    *memory = input->decoder ? input->decoder->memory : 0;
    return tn_input_peek(ctx, input, BYTES_SEEN);
}

tn_status tn_decode_text(tn_context *ctx, tn_input *input, const char *encoding, size_t *memory) {
    const char *path = input->name;
    if (input->is_directory)
        return tn_fail(ctx,
                       "%s is a directory; to read its files as one table, give a quoted glob such "
                       "as '%s%s*.csv'",
                       path, path, path[strlen(path) - 1] == '/' ? "" : "/");
    TN_TRY(tn_input_peek(ctx, input, BYTES_SEEN));
    TN_TRY(unpack(ctx, input, memory));
    const char *what = what_is(input, encoding != NULL);
    if (what) return tn_fail(ctx, "%s: this file is %s", input->name, what);
    if (!encoding) return TN_OK;
    TN_TRY(tn_decode_encoding(ctx, input, encoding));
    *memory += input->decoder->memory;
    return TN_OK;
}
