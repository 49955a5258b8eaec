#include "io/csv/reader.h"

#include "base/bytes.h"
#include "base/text.h"
#include "io/csv/access.h"
#include "io/csv/find_line.h"
#include "io/index/index_file.h"
#include "io/read_ahead.h"

#include <strings.h>
#include <sys/stat.h>

typedef struct {
    tn_csv_table text;
    tn_csv_bookmark bookmark;
    tn_indexed_file indexes;
} csv_table;

static tn_status open_scan(tn_table *table, const tn_scan_spec *spec, tn_source **source) {
    tn_csv_table *self = (tn_csv_table *)table;
    return spec->sample_bytes ? tn_csv_open_sample(&self->file, spec, source)
                              : tn_csv_open_scan(self, spec, source);
}

static tn_status open_fetcher(tn_table *table, const tn_scan_spec *spec, tn_fetcher **fetcher) {
    return tn_csv_open_fetcher(&((tn_csv_table *)table)->file, spec, fetcher);
}

static uint64_t find_line(const tn_table *table, size_t column, tn_text value, const char **name) {
    *name = table->name;
    const csv_table *self = (const csv_table *)table;
    const tn_csv_file *file = &self->text.file;
    if (file->input.seekable) return tn_csv_find_line(file, column, value);
    struct stat about;
    bool can_reopen = stat(table->name, &about) == 0 && S_ISREG(about.st_mode);
    return can_reopen ? tn_csv_find_line_again(file, &self->bookmark, column, value) : 0;
}

static tn_status open_index(tn_table *table, const tn_index_key *keys, size_t count,
                            tn_index **index) {
    return tn_indexed_file_open(table->owner, keys, count, index);
}

static void offer_indexes(csv_table *self) {
    const tn_csv_file *file = &self->text.file;
    tn_table *table = &self->text.table;
    tn_index_reading reading = {.data_offset = file->input.origin + file->data_offset,
                                .column_count = (uint32_t)file->column_count,
                                .delimiter = (uint8_t)file->dialect.delimiter,
                                .is_ragged = file->is_ragged};
    for (const tn_csv_null *null = file->nulls; null; null = null->next)
        reading.null_texts += tn_hash_bytes(null->text, 0);
    self->indexes = (tn_indexed_file){file->ctx, table, file->input.fd, reading, NULL};
    table->owner = &self->indexes;
    table->open_index = open_index;
}

static void close_table(tn_table *table) {
    tn_indexed_file_close(&((csv_table *)table)->indexes);
    tn_csv_file *file = &((tn_csv_table *)table)->file;
    tn_input_close(file->ctx, &file->input);
}

char tn_csv_delimiter_named(const char *name) {
    if (strcmp(name, "\\t") == 0 || strcasecmp(name, "tab") == 0) return '\t';
    if (strlen(name) != 1 || strchr("\"\r\n", *name) || (unsigned char)*name > 127) return 0;
    return *name;
}

tn_status tn_csv_afford_columns(tn_context *ctx, const char *whose, size_t count, size_t bytes) {
    if (bytes <= tn_spare_memory(&ctx->limits)) return TN_OK;
    return tn_fail(ctx,
                   "%s: %zu columns are too many for %s of memory; raise --memory to %s or more",
                   whose, count, tn_size_text(ctx->limits.memory).text,
                   tn_size_text(tn_memory_to_spare(&ctx->limits, bytes)).text);
}

void tn_csv_note_dropped_lines(tn_context *ctx, const tn_csv_options *options, const char *name,
                               uint64_t header_line, const char *how_many) {
    tn_remark(ctx, "%s: the header is on line %" PRIu64 "; %s%s", name, header_line,
              options->names ? "--names replaces it, but --no-header would keep it as a row"
                             : "the lines above it are left out",
              how_many);
}

void tn_csv_note_likelier_header(tn_context *ctx, const char *name, uint64_t header_line,
                                 uint64_t likelier_line, const char *how_many) {
    tn_remark(ctx,
              "%s: line %" PRIu64 " is taken as the header; if it is line %" PRIu64
              ", give --skip %" PRIu64 "%s",
              name, header_line, likelier_line, likelier_line - 1, how_many);
}

static tn_status read_head(tn_csv_table *self, const tn_csv_options *options,
                           tn_csv_header *header) {
    tn_csv_file *file = &self->file;
    tn_context *ctx = file->ctx;
    TN_TRY(tn_csv_find_header(file, options, header));
    tn_csv_description found;
    TN_TRY(tn_csv_describe(file, options, header, &ctx->arena, &found));
    tn_input_start_at(ctx, &file->input, file->data_offset);
    ctx->limits.reserved += tn_read_ahead_size(ctx, &file->input);
    return tn_csv_table_describe(self, file->input.name, options, &found);
}

/* Bad rows are set aside only by scans, so a table that keeps them offers nothing else. */
static void offer_access(csv_table *self, bool has_path) {
    const tn_csv_file *file = &self->text.file;
    tn_table *table = &self->text.table;
    table->seekable = file->input.seekable;
    table->can_be_sampled = file->input.seekable || file->input.head_is_all;
    table->open_scan = open_scan;
    table->close = close_table;
    self->bookmark = tn_csv_bookmark_of(file);
    if (file->input.seekable || has_path) table->find_line = find_line;
    if (!file->input.seekable || file->keeps_rejects) return;
    table->open_fetcher = open_fetcher;
    if (has_path) offer_indexes(self);
}

tn_status tn_csv_open(tn_context *ctx, const char *path, tn_input *input,
                      const tn_csv_options *options, tn_table **table, tn_csv_findings *findings) {
    *table = NULL;
    csv_table *self = TN_NEW(ctx, &ctx->arena, csv_table, 1);
    tn_csv_options told = *options;
    if (!self || tn_csv_table_init(ctx, &self->text, &told) != TN_OK) {
        tn_input_close(ctx, input);
        return TN_FAILED;
    }
    self->text.file.input = *input;
    tn_csv_header header = {0};
    tn_status status = read_head(&self->text, &told, &header);
    tn_buffer_free(ctx, &header.block.marks);
    if (status != TN_OK) {
        close_table(&self->text.table);
        return status;
    }
    offer_access(self, strcmp(path, "-") != 0);
    *findings = header.findings;
    if (findings->drops_lines)
        tn_csv_note_dropped_lines(ctx, options, self->text.table.name, findings->header_line, "");
    if (findings->doubtful_header_line && options->finds_title)
        tn_csv_note_likelier_header(ctx, self->text.table.name, findings->header_line,
                                    findings->doubtful_header_line, "");
    *table = &self->text.table;
    return TN_OK;
}
