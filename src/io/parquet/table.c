/* table.c: the first file stays open. A glob may have more files than a process can have open, so
 * the others are opened for each row group, and must then still be what they were. */
#include "io/parquet/table.h"

#include "base/block.h"
#include "base/bytes.h"
#include "base/spill_file.h"
#include "base/text.h"
#include "data/slicer.h"
#include "io/arrow/parts.h"
#include "io/parquet/load.h"
#include "tenon_arrow.h"

#include <errno.h>
#include <strings.h>
#include <sys/stat.h>

#define MAGIC "PAR1"
#define MAGIC_SIZE 4
#define COPY_BYTES (256 * TN_KIB)
#define BATCH_BYTES (2 * TN_MIB) /* of a reader, beside its pages */
#define IDLE_SHARE 128           /* of the memory */

typedef struct {
    const char *path;
    size_t first_part, part_count;
    bool defines_columns;
    uint64_t rows, size;
    struct timespec changed;
} file_entry;

typedef struct {
    tn_context *ctx;
    tn_input input;
} open_file;

typedef struct {
    tn_arrow_parts parts;
    tn_context *ctx;
    const tn_parquet_module *module;
    tn_parquet_reader *reader;
    struct ArrowSchema schema;
    open_file first;
    file_entry *files;
    size_t file_count;
    uint64_t schema_sum; /* of the files so far */
    tn_slicer slicer;
    tn_table *table;
    double row_size;
    size_t *chosen; /* once it is narrowed: the row groups that are its parts */
} parquet_table;

typedef struct {
    parquet_table *table;
    const char *name;
    open_file own; /* unless it is in the first file */
    struct ArrowArrayStream batches;
} row_group;

tn_status tn_is_parquet(tn_context *ctx, tn_input *input, bool *is_parquet) {
    const char *extension = strrchr(input->name, '.');
    *is_parquet = false;
    if (input->is_directory) return TN_OK;
    if ((*is_parquet = extension && strcasecmp(extension, ".parquet") == 0)) return TN_OK;
    /* A header may begin with PAR1 too, but not go on as a page's or the footer's Thrift does. */
    TN_TRY(tn_input_peek(ctx, input, MAGIC_SIZE + 1));
    *is_parquet = input->head_size > MAGIC_SIZE &&
                  memcmp(input->head.data, MAGIC "\x15", MAGIC_SIZE + 1) == 0;
    return TN_OK;
}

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
    const open_file *file = owner;
    return tn_input_read_at(file->ctx, &file->input, to, size, offset) == TN_OK;
}

static tn_parquet_source source_of(open_file *file) {
    return (tn_parquet_source){file, file->input.size, read_at};
}

/* If it was memory or the file system that failed, that error stands. */
static tn_status fail_damaged(tn_context *ctx, const char *name, const char *why) {
    return tn_fail(ctx, "%s: this Parquet file is damaged, or uses what cannot be read (%.*s)",
                   name, (int)strcspn(why, "\n"), why);
}

static tn_status check_ends(tn_context *ctx, const tn_input *input) {
    char head[MAGIC_SIZE] = "", tail[MAGIC_SIZE] = "";
    if (input->size >= MAGIC_SIZE) {
        TN_TRY(tn_input_read_at(ctx, input, head, MAGIC_SIZE, 0));
        TN_TRY(tn_input_read_at(ctx, input, tail, MAGIC_SIZE, input->size - MAGIC_SIZE));
    }
    const char *fault = !input->size ? "file is empty, and so not Parquet"
                        : memcmp(head, "PARE", MAGIC_SIZE) == 0 ? "Parquet file is encrypted"
                        : memcmp(head, MAGIC, MAGIC_SIZE) != 0  ? "file is not Parquet"
                        : memcmp(tail, MAGIC, MAGIC_SIZE) != 0
                            ? "Parquet file is truncated; fetch or make it again"
                            : NULL;
    return fault ? tn_fail(ctx, "%s: this %s", input->name, fault) : TN_OK;
}

static tn_status describe_file(const open_file *file, file_entry *entry) {
    struct stat about;
    if (fstat(file->input.fd, &about) != 0)
        return tn_fail(file->ctx, "%s: %s", file->input.name, strerror(errno));
    entry->size = file->input.size;
    entry->changed = about.st_mtim;
    return TN_OK;
}

static uint64_t sum_of(const struct ArrowSchema *schema, uint64_t sum) {
    sum = tn_hash_bytes(tn_text_of(schema->format), sum + (uint64_t)schema->flags);
    if (schema->name) sum = tn_hash_bytes(tn_text_of(schema->name), sum);
    for (int64_t i = 0; i < schema->n_children; i++) sum = sum_of(schema->children[i], sum);
    return schema->dictionary ? sum_of(schema->dictionary, sum) : sum;
}

/* Of the file that was just added. */
static bool changes_schema(parquet_table *self) {
    struct ArrowSchema schema;
    if (self->module->reader_schema(self->reader, &schema)) return true;
    const uint64_t before = self->schema_sum;
    self->schema_sum = sum_of(&schema, 0);
    schema.release(&schema);
    return self->schema_sum != before;
}

static tn_status add_file(parquet_table *self, open_file *file) {
    tn_context *ctx = self->ctx;
    const char *name = file->input.name;
    file_entry *entry = &self->files[self->file_count++];
    *entry = (file_entry){.path = name, .first_part = self->parts.count};
    TN_TRY(check_ends(ctx, &file->input));
    TN_TRY(describe_file(file, entry));
    tn_parquet_extent extent;
    bool is_at_odds = false;
    const char *why = self->module->reader_add(self->reader, source_of(file), &extent, &is_at_odds);
    if (why && is_at_odds)
        return tn_fail(ctx, "%s: its columns do not go with those of the files from %s on (%s)",
                       name, self->files->path, why);
    if (why) return fail_damaged(ctx, name, why);
    /* An ordered dictionary's entries are those of the first row group. */
    entry->defines_columns = changes_schema(self) || !self->parts.count;
    self->parts.count += entry->part_count = extent.row_groups;
    self->parts.rows += entry->rows = extent.rows;
    return TN_OK;
}

static int next_batch(struct ArrowArrayStream *stream, struct ArrowArray *array) {
    row_group *self = stream->private_data;
    int code = self->batches.get_next(&self->batches, array);
    if (code)
        (void)fail_damaged(self->table->ctx, self->name,
                           self->batches.get_last_error(&self->batches));
    return code;
}

static int batch_schema(struct ArrowArrayStream *stream, struct ArrowSchema *schema) {
    row_group *self = stream->private_data;
    return self->batches.get_schema(&self->batches, schema);
}

static const char *batch_error(struct ArrowArrayStream *stream) {
    row_group *self = stream->private_data;
    return self->batches.get_last_error(&self->batches);
}

static void close_row_group(struct ArrowArrayStream *stream) {
    row_group *self = stream->private_data;
    tn_context *ctx = self->table->ctx;
    if (self->batches.release) self->batches.release(&self->batches);
    tn_input_close(ctx, &self->own.input);
    tn_block_free(ctx, self);
    stream->release = NULL;
}

static size_t file_of(const parquet_table *self, size_t part) {
    size_t low = 0;
    for (size_t high = self->file_count; high - low > 1;) {
        size_t middle = low + (high - low) / 2;
        *(self->files[middle].first_part <= part ? &low : &high) = middle;
    }
    return low;
}

static tn_status reopen(open_file *file, const file_entry *entry) {
    file_entry now;
    TN_TRY(tn_input_reopen(file->ctx, &file->input, entry->path));
    TN_TRY(describe_file(file, &now));
    if (now.size == entry->size && now.changed.tv_sec == entry->changed.tv_sec &&
        now.changed.tv_nsec == entry->changed.tv_nsec)
        return TN_OK;
    return tn_fail(file->ctx, "%s: the file changed while it was being read", entry->path);
}

static tn_status open_row_group(tn_arrow_parts *parts, size_t part, const size_t *columns,
                                size_t count, struct ArrowArrayStream *stream) {
    parquet_table *table = (parquet_table *)parts;
    tn_context *ctx = table->ctx;
    if (table->chosen) part = table->chosen[part];
    size_t file = file_of(table, part);
    const file_entry *entry = &table->files[file];
    row_group *self = tn_block_new(ctx, sizeof *self);
    if (!self) return TN_FAILED;
    *self = (row_group){.table = table, .name = entry->path, .own = {ctx, {.fd = -1}}};
    *stream =
        (struct ArrowArrayStream){batch_schema, next_batch, batch_error, close_row_group, self};

    tn_status status = file ? reopen(&self->own, entry) : TN_OK;
    if (status == TN_OK) {
        const char *why = table->module->reader_open(
            table->reader, file, source_of(file ? &self->own : &table->first),
            part - entry->first_part, columns, count, &self->batches);
        if (why) status = fail_damaged(ctx, entry->path, why);
    }
    if (status != TN_OK) close_row_group(stream);
    return status;
}

static void close_table(tn_arrow_parts *parts) {
    parquet_table *self = (parquet_table *)parts;
    if (self->schema.release) self->schema.release(&self->schema);
    if (self->module) self->module->reader_free(self->reader);
    tn_input_close(self->ctx, &self->first.input);
}

/* Keeps memory from the operators for as many readers as a third of what is left will pay for. One
 * scan runs at a time, so all tables have the same reserve. Returns the number of readers. */
static size_t reserve_readers(tn_context *ctx, size_t each) {
    tn_limits *limits = &ctx->limits;
    size_t spare = tn_spare_memory(limits) + limits->decoding;
    size_t left = spare - tn_min(tn_budget_live(&ctx->budget), spare);
    size_t readers = tn_clamp(left / 3 / each, 1, limits->threads);
    size_t wanted = tn_max(readers * each, limits->decoding);
    size_t more = tn_parquet_reserve(limits, wanted - limits->decoding);
    limits->reserved += more;
    limits->decoding += more;
    return readers;
}

static tn_status describe_table(parquet_table *self) {
    tn_context *ctx = self->ctx;
    const char *why = self->module->reader_schema(self->reader, &self->schema);
    if (why) return fail_damaged(ctx, self->parts.name, why);
    size_t count = (size_t)self->schema.n_children, memory = BATCH_BYTES;
    double *widths = TN_NEW(ctx, &ctx->arena, double, count);
    if (!widths) return TN_FAILED;
    for (size_t i = 0; i < count; i++) {
        tn_parquet_column column = self->module->reader_column(self->reader, i);
        widths[i] = column.width;
        memory += column.memory;
    }
    self->parts.schema = &self->schema;
    self->parts.widths = widths;
    self->parts.most_readers = reserve_readers(ctx, memory);
    return TN_OK;
}

static tn_status read_footers(parquet_table *self, tn_paths paths) {
    tn_context *ctx = self->ctx;
    if (!(self->module = tn_parquet_load(ctx, self->parts.name)) ||
        !(self->files = TN_NEW(ctx, &ctx->arena, file_entry, paths.count)))
        return TN_FAILED;
    const char *why = self->module->reader_new(
        tn_parquet_memory_of(ctx, ctx->limits.memory / IDLE_SHARE), &self->reader);
    if (why) return tn_fail(ctx, "%s: %s", self->parts.name, why);
    TN_TRY(make_seekable(ctx, &self->first.input));
    TN_TRY(add_file(self, &self->first));
    for (size_t i = 1; i < paths.count; i++) {
        open_file file = {.ctx = ctx};
        tn_status status = tn_input_open(ctx, &file.input, paths.items[i]);
        if (status == TN_OK) status = add_file(self, &file);
        tn_input_close(ctx, &file.input);
        TN_TRY(status);
    }
    return describe_table(self);
}

static parquet_table *owner_of(const tn_slicer *slicer) {
    return (parquet_table *)((const char *)slicer - offsetof(parquet_table, slicer));
}

static tn_table_file file_at(const tn_slicer *slicer, size_t index) {
    const parquet_table *self = owner_of(slicer);
    const file_entry *entry = &self->files[index];
    return (tn_table_file){entry->path,
                           TN_ROW_GROUP_UNITS,
                           {index, .to = entry->part_count},
                           (double)entry->rows * self->row_size,
                           .defines_columns = entry->defines_columns};
}

static tn_status narrow(tn_slicer *slicer, const tn_slice *slices, size_t count) {
    parquet_table *self = owner_of(slicer);
    size_t groups = 0;
    for (size_t i = 0; i < count; i++) groups += slices[i].to - slices[i].from;
    if (!(self->chosen = TN_NEW(self->ctx, &self->ctx->arena, size_t, groups))) return TN_FAILED;
    self->parts.count = 0;
    self->table->rows = 0;
    for (const tn_slice *slice = slices; slice < slices + count; slice++) {
        const file_entry *entry = &self->files[slice->file];
        for (size_t group = slice->from; group < slice->to; group++) {
            self->chosen[self->parts.count++] = entry->first_part + group;
            self->table->rows += (double)entry->rows / (double)entry->part_count;
        }
    }
    self->table->bytes = self->table->rows * self->row_size;
    self->table->morsels = groups;
    return TN_OK;
}

static tn_status make_table(parquet_table *self, tn_table **table) {
    TN_TRY(tn_arrow_parts_table(self->ctx, &self->parts, table));
    self->table = *table;
    self->row_size = self->parts.rows ? self->table->bytes / (double)self->parts.rows : 0;
    self->slicer = (tn_slicer){self->file_count, file_at, narrow};
    self->table->slicer = &self->slicer;
    return TN_OK;
}

tn_status tn_parquet_open(tn_context *ctx, const char *name, tn_paths paths, tn_input *first,
                          tn_table **table) {
    parquet_table *self = TN_NEW(ctx, &ctx->arena, parquet_table, 1);
    if (!self) {
        tn_input_close(ctx, first);
        return TN_FAILED;
    }
    *self = (parquet_table){.parts = {.name = name, .open = open_row_group, .close = close_table},
                            .ctx = ctx,
                            .first = {ctx, *first}};
    if (read_footers(self, paths) == TN_OK) return make_table(self, table);
    close_table(&self->parts);
    return TN_FAILED;
}
