#include "io/csv/reader.h"

#include "base/text.h"
#include "io/csv/access.h"
#include "io/csv/describe.h"
#include "io/csv/find_line.h"
#include "io/csv/header.h"
#include "io/decode/text.h"
#include "io/index/index_file.h"

#include <strings.h>

/* What a stream is taken to hold while its end is out of sight. */
#define ASSUMED_STREAM_BYTES (128 * TN_MIB)

/* A small file is still cut into this many chunks for each worker, as a few rows may make many. */
#define CHUNKS_PER_WORKER 16
#define MIN_CHUNK (16 * TN_KIB)

typedef struct {
    tn_table table;
    tn_csv_file file;
    tn_indexed_file indexes;
    size_t chunk_size;
    char *output_delimiters; /* one for each column */
} csv_table;

static tn_text padding(const tn_table *table, size_t cells) {
    return (tn_text){((const csv_table *)table)->output_delimiters, cells - 1};
}

static tn_status set_output_delimiter(tn_table *table, char delimiter) {
    csv_table *self = (csv_table *)table;
    tn_context *ctx = self->file.ctx;
    self->file.dialect.output_delimiter = delimiter;
    self->output_delimiters = tn_arena_bytes(ctx, &ctx->arena, table->column_count);
    if (!self->output_delimiters) return TN_FAILED;
    memset(self->output_delimiters, delimiter, table->column_count);
    return TN_OK;
}

static tn_status open_scan(tn_table *table, const tn_scan_spec *spec, tn_source **source) {
    csv_table *self = (csv_table *)table;
    return spec->sample_bytes ? tn_csv_open_sample(&self->file, spec, source)
                              : tn_csv_open_scan(&self->file, spec, self->chunk_size, source);
}

static tn_status open_fetcher(tn_table *table, const tn_scan_spec *spec, tn_fetcher **fetcher) {
    return tn_csv_open_fetcher(&((csv_table *)table)->file, spec, fetcher);
}

static uint64_t find_line(const tn_table *table, size_t column, tn_text value) {
    return tn_csv_find_line(&((const csv_table *)table)->file, column, value);
}

static tn_status open_index(tn_table *table, const tn_index_key *keys, size_t count,
                            tn_index **index) {
    return tn_indexed_file_open(table->owner, keys, count, index);
}

static void offer_indexes(csv_table *self) {
    const tn_csv_file *file = &self->file;
    tn_index_reading reading = {.data_offset = file->input.origin + file->data_offset,
                                .column_count = (uint32_t)file->column_count,
                                .delimiter = (uint8_t)file->dialect.delimiter};
    for (const tn_csv_null *null = file->nulls; null; null = null->next)
        reading.null_texts += tn_checksum(null->text, 0);
    self->indexes = (tn_indexed_file){file->ctx, &self->table, file->input.fd, reading, NULL};
    self->table.owner = &self->indexes;
    self->table.open_index = open_index;
}

static void close_table(tn_table *table) {
    tn_indexed_file_close(&((csv_table *)table)->indexes);
    tn_csv_file *file = &((csv_table *)table)->file;
    tn_input_close(file->ctx, &file->input);
}

static tn_status choose_scanner(tn_csv_file *file, const char *name) {
    for (size_t i = 0; (file->scanner = tn_csv_scanner_at(i)); i++)
        if (!name || strcmp(file->scanner->name, name) == 0) return TN_OK;
    return tn_fail_misuse(file->ctx, "this processor has no scanner \"%s\"", name);
}

static void describe(csv_table *self, const tn_csv_description *found) {
    const tn_csv_file *file = &self->file;
    const tn_limits *limits = &file->ctx->limits;
    size_t size = (size_t)tn_input_expected_size(&file->input);
    bool known = size || file->input.head_is_all;
    size_t bytes = known ? size - tn_min(file->data_offset, size) : ASSUMED_STREAM_BYTES;
    /* One byte and the slack short of a power of two, a chunk's buffer is exactly that. */
    size_t largest = tn_min(limits->chunk_size, limits->output_size - TN_SLACK - 1);
    self->chunk_size = tn_clamp(bytes / limits->threads / CHUNKS_PER_WORKER, MIN_CHUNK, largest);
    self->table = (tn_table){
        .name = file->input.name,
        .column_count = file->column_count,
        .columns = found->columns,
        .rows = (double)bytes / found->row_size,
        .bytes = (double)bytes,
        .morsels = bytes / self->chunk_size + 1,
        .size_is_known = known,
        .seekable = file->input.seekable,
        .can_be_sampled = file->input.seekable,
        .padding = padding,
        .set_output_delimiter = set_output_delimiter,
        .open_scan = open_scan,
        .open_fetcher = file->input.seekable ? open_fetcher : NULL,
        .find_line = file->input.seekable ? find_line : NULL,
        .close = close_table,
    };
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

static tn_status read_head(csv_table *self, const tn_csv_options *options, tn_csv_header *header) {
    tn_csv_file *file = &self->file;
    TN_TRY(tn_decode_text(file->ctx, &file->input, options->encoding));
    TN_TRY(tn_csv_find_header(file, options, header));
    TN_TRY(tn_csv_afford_columns(file->ctx, file->input.name, file->column_count,
                                 file->column_count * TN_COLUMN_BYTES));
    tn_csv_description found;
    TN_TRY(tn_csv_describe(file, options, header, &found));
    tn_input_start_at(file->ctx, &file->input, file->data_offset);
    describe(self, &found);
    return TN_OK;
}

tn_status tn_csv_open(tn_context *ctx, const char *path, const tn_csv_options *options,
                      tn_table **table, tn_csv_findings *findings) {
    *table = NULL;
    csv_table *self = TN_NEW(ctx, &ctx->arena, csv_table, 1);
    if (!self) return TN_FAILED;
    self->file.ctx = ctx;
    self->file.nulls = options->nulls;
    TN_TRY(choose_scanner(&self->file, options->scanner));
    tn_csv_header header = {0};
    tn_status status = tn_input_open(ctx, &self->file.input, path);
    if (status == TN_OK) status = read_head(self, options, &header);
    tn_buffer_free(ctx, &header.block.marks);
    if (status != TN_OK) {
        close_table(&self->table);
        return status;
    }
    self->file.dialect.bare_nulls = options->bare_nulls;
    if (self->file.input.seekable && strcmp(path, "-") != 0) offer_indexes(self);
    *findings = header.findings;
    *table = &self->table;
    return TN_OK;
}
