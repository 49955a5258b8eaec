#include "io/csv/table.h"

#include "base/bytes.h"
#include "io/csv/columns.h"

/* A small file is still cut into this many chunks for each worker, as a few rows may make many. */
#define CHUNKS_PER_WORKER 16
#define MIN_CHUNK (16 * TN_KIB)

static tn_status choose_scanner(tn_csv_file *file, const char *name) {
    for (size_t i = 0; (file->scanner = tn_csv_scanner_at(i)); i++)
        if (!name || strcmp(file->scanner->name, name) == 0) return TN_OK;
    return tn_fail_misuse(file->ctx, "this processor has no scanner \"%s\"", name);
}

tn_status tn_csv_table_init(tn_context *ctx, tn_csv_table *self, tn_csv_options *options) {
    tn_csv_file *file = &self->file;
    *file = (tn_csv_file){.ctx = ctx,
                          .input = {.fd = -1},
                          .nulls = options->nulls,
                          .encoding = options->encoding,
                          .is_ragged = options->ragged,
                          .keeps_rejects = options->rejects != NULL,
                          .names_are_given = options->names != NULL};
    TN_TRY(choose_scanner(file, options->scanner));
    return options->names ? tn_csv_split_names(file, options->names, &options->given_names) : TN_OK;
}

static tn_text padding(const tn_table *table, size_t cells) {
    return (tn_text){((const tn_csv_table *)table)->output_delimiters, cells - 1};
}

static tn_status set_output_delimiter(tn_table *table, char delimiter) {
    tn_csv_table *self = (tn_csv_table *)table;
    tn_context *ctx = self->file.ctx;
    self->file.dialect.output_delimiter = delimiter;
    self->output_delimiters = tn_arena_bytes(ctx, &ctx->arena, table->column_count);
    if (!self->output_delimiters) return TN_FAILED;
    memset(self->output_delimiters, delimiter, table->column_count);
    return TN_OK;
}

/* The same input has the same bad rows if this is the same. */
static uint64_t reading_of(const tn_csv_file *file, const tn_csv_description *found) {
    uint64_t facts[] = {found->column_count, file->data_line, (uint64_t)file->dialect.delimiter,
                        file->is_ragged};
    return tn_hash_bytes((tn_text){(const char *)facts, sizeof facts}, 0);
}

tn_status tn_csv_table_describe(tn_csv_table *self, const char *name, const tn_csv_options *options,
                                const tn_csv_description *found) {
    tn_context *ctx = self->file.ctx;
    const tn_limits *limits = &ctx->limits;
    /* One byte and the slack short of a power of two, a chunk's buffer is exactly that. */
    size_t largest = tn_min(limits->chunk_size, limits->output_size - TN_SLACK - 1);
    self->chunk_size =
        tn_clamp(found->bytes / limits->threads / CHUNKS_PER_WORKER, MIN_CHUNK, largest);
    self->file.dialect.bare_nulls = options->bare_nulls;
    self->table = (tn_table){
        .name = name,
        .column_count = found->column_count,
        .columns = found->columns,
        .rows = (double)found->bytes / found->row_size,
        .bytes = (double)found->bytes,
        .morsels = found->bytes / self->chunk_size + 1,
        .size_is_known = found->size_is_known,
        .padding = padding,
        .set_output_delimiter = set_output_delimiter,
    };
    if (!options->rejects) return TN_OK;
    return tn_rejects_list(ctx, options->all_rejects, options->rejects, name,
                           reading_of(&self->file, found), &self->rejects);
}
