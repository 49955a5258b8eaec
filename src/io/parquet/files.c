#include "io/parquet/files.h"

#include "base/bytes.h"
#include "base/spill_file.h"
#include "base/text.h"
#include "io/parquet/load.h"
#include "tenon_arrow.h"

#define COPY_BYTES (256 * TN_KIB)
#define IDLE_SHARE 128 /* of the memory */

/* The footer comes last, so what is piped in is kept in a temporary file. */
static tn_status make_seekable(tn_context *ctx, tn_input *input) {
    if (input->seekable) return TN_OK;
    tn_spill_file copy = TN_SPILL_FILE_INIT;
    tn_buffer bytes = {0};
    tn_status status = tn_buffer_reserve(ctx, &bytes, COPY_BYTES);
    for (size_t got = COPY_BYTES; status == TN_OK && got == COPY_BYTES;) {
        status = tn_input_read(ctx, input, bytes.data, COPY_BYTES, &got);
        if (status == TN_OK) status = tn_spill_append(ctx, &copy, bytes.data, got, &(uint64_t){0});
    }
    tn_buffer_free(ctx, &bytes);
    tn_input_close(ctx, input);
    *input = (tn_input){
        .name = input->name, .fd = copy.file.fd, .seekable = true, .size = copy.file.size};
    return status;
}

static bool read_at(void *owner, void *to, size_t size, uint64_t offset) {
    const tn_parquet_input *file = owner;
    return tn_input_read_at(file->ctx, &file->input, to, size, offset) == TN_OK;
}

tn_parquet_source tn_parquet_source_of(tn_parquet_input *file) {
    return (tn_parquet_source){file, file->input.size, read_at};
}

tn_status tn_fail_damaged_parquet(tn_context *ctx, const char *name, const char *why) {
    return tn_fail(ctx, "%s: this Parquet file is damaged, or uses what cannot be read (%.*s)",
                   name, (int)strcspn(why, "\n"), why);
}

static tn_status check_ends(tn_context *ctx, const tn_input *input) {
    char head[TN_PARQUET_MAGIC_SIZE] = "", tail[TN_PARQUET_MAGIC_SIZE] = "";
    if (input->size >= TN_PARQUET_MAGIC_SIZE) {
        TN_TRY(tn_input_read_at(ctx, input, head, TN_PARQUET_MAGIC_SIZE, 0));
        TN_TRY(tn_input_read_at(ctx, input, tail, TN_PARQUET_MAGIC_SIZE,
                                input->size - TN_PARQUET_MAGIC_SIZE));
    }
    const char *fault =
        !input->size                                       ? "file is empty, and so not Parquet"
        : memcmp(head, "PARE", TN_PARQUET_MAGIC_SIZE) == 0 ? "Parquet file is encrypted"
        : memcmp(head, TN_PARQUET_MAGIC, TN_PARQUET_MAGIC_SIZE) != 0 ? "file is not Parquet"
        : memcmp(tail, TN_PARQUET_MAGIC, TN_PARQUET_MAGIC_SIZE) != 0
            ? "Parquet file is truncated; fetch or make it again"
            : NULL;
    return fault ? tn_fail(ctx, "%s: this %s", input->name, fault) : TN_OK;
}

static uint64_t sum_of(const struct ArrowSchema *schema, uint64_t sum) {
    sum = tn_hash_bytes(tn_text_of(schema->format), sum + (uint64_t)schema->flags);
    if (schema->name) sum = tn_hash_bytes(tn_text_of(schema->name), sum);
    for (int64_t i = 0; i < schema->n_children; i++) sum = sum_of(schema->children[i], sum);
    return schema->dictionary ? sum_of(schema->dictionary, sum) : sum;
}

/* Of the file that was just added. */
static bool changes_schema(tn_parquet_files *self) {
    struct ArrowSchema schema;
    if (self->module->reader_schema(self->reader, &schema)) return true;
    const uint64_t before = self->schema_sum;
    self->schema_sum = sum_of(&schema, 0);
    schema.release(&schema);
    return self->schema_sum != before;
}

static tn_status add_groups(tn_parquet_files *self, tn_parquet_file *entry,
                            tn_parquet_extent extent) {
    for (; entry->group_count < extent.row_groups; entry->group_count++) {
        self->groups = tn_grown(self->ctx, self->groups, self->group_count, sizeof *self->groups);
        if (!self->groups) return TN_FAILED;
        const uint64_t rows = extent.rows[entry->group_count];
        self->groups[self->group_count++] =
            (tn_row_group){self->count - 1, entry->group_count, rows};
        entry->rows += rows;
    }
    return TN_OK;
}

static tn_status add_file(tn_parquet_files *self, tn_parquet_input *file) {
    tn_context *ctx = self->ctx;
    const char *name = file->input.name;
    tn_parquet_file *entry = &self->items[self->count++];
    *entry = (tn_parquet_file){
        .path = name, .edition = file->input.edition, .first_group = self->group_count};
    TN_TRY(check_ends(ctx, &file->input));
    tn_parquet_extent extent;
    bool is_at_odds = false;
    const char *why =
        self->module->reader_add(self->reader, tn_parquet_source_of(file), &extent, &is_at_odds);
    if (why && is_at_odds)
        return tn_fail(ctx, "%s: its columns do not go with those of the files from %s on (%s)",
                       name, self->items->path, why);
    if (why) return tn_fail_damaged_parquet(ctx, name, why);
    /* An ordered dictionary's entries are those of the first row group. */
    entry->defines_columns = changes_schema(self) || !self->group_count;
    return add_groups(self, entry, extent);
}

tn_status tn_parquet_files_open(tn_context *ctx, tn_parquet_files *self, const char *name,
                                tn_paths paths, tn_input *first) {
    *self = (tn_parquet_files){ctx, tn_parquet_load(ctx, name), .first = {ctx, *first}};
    if (!self->module || !(self->items = TN_NEW(ctx, &ctx->arena, tn_parquet_file, paths.count)))
        return TN_FAILED;
    const char *why = self->module->reader_new(
        tn_parquet_memory_of(ctx, ctx->limits.memory / IDLE_SHARE), &self->reader);
    if (why) return tn_fail(ctx, "%s: %s", name, why);
    TN_TRY(make_seekable(ctx, &self->first.input));
    TN_TRY(add_file(self, &self->first));
    for (size_t i = 1; i < paths.count; i++) {
        tn_parquet_input file = {.ctx = ctx};
        tn_status status = tn_input_open(ctx, &file.input, paths.items[i]);
        if (status == TN_OK) status = add_file(self, &file);
        tn_input_close(ctx, &file.input);
        TN_TRY(status);
    }
    return TN_OK;
}

void tn_parquet_files_close(tn_parquet_files *self) {
    if (self->module) self->module->reader_free(self->reader);
    tn_input_close(self->ctx, &self->first.input);
}

tn_status tn_parquet_reopen(tn_parquet_input *file, const tn_parquet_file *entry) {
    TN_TRY(tn_input_reopen(file->ctx, &file->input, entry->path));
    return tn_input_resume(file->ctx, &file->input, &entry->edition);
}
