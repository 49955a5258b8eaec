#include "io/parquet/table.h"

#include "io/arrow/schema.h"
#include "io/arrow/table.h"
#include "io/parquet/cursor.h"
#include "io/parquet/load.h"
#include "io/parquet/scan.h"

#include <math.h>
#include <strings.h>

#define BATCH_BYTES (2 * TN_MIB) /* of a reader, beside its pages */

tn_status tn_is_parquet(tn_context *ctx, tn_input *input, bool *is_parquet) {
    const char *extension = strrchr(input->name, '.');
    *is_parquet = false;
    if (input->is_directory) return TN_OK;
    if ((*is_parquet = extension && strcasecmp(extension, ".parquet") == 0)) return TN_OK;
    /* A header may begin with PAR1 too, but not go on as a page's or the footer's Thrift does. */
    TN_TRY(tn_input_peek(ctx, input, TN_PARQUET_MAGIC_SIZE + 1));
    *is_parquet = input->head_size > TN_PARQUET_MAGIC_SIZE &&
                  memcmp(input->head.data, TN_PARQUET_MAGIC "\x15", TN_PARQUET_MAGIC_SIZE + 1) == 0;
    return TN_OK;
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

static void set_groups(tn_parquet_table *self, const tn_row_group *groups, size_t count) {
    tn_table *table = &self->table;
    self->groups = groups;
    self->group_count = count;
    table->rows = 0;
    for (size_t i = 0; i < count; i++) table->rows += (double)groups[i].rows;
    table->bytes = table->rows * self->row_size;
    /* Where a long row group is one morsel, the operators after it have work for all the workers.
     */
    table->morsels = tn_max(tn_count_parquet_morsels(self),
                            (size_t)fmin(table->rows / TN_ARROW_MORSEL_ROWS + 1, UINT32_MAX));
}

static tn_parquet_table *owner_of(const tn_slicer *slicer) {
    return (tn_parquet_table *)((const char *)slicer - offsetof(tn_parquet_table, slicer));
}

static tn_table_file file_at(const tn_slicer *slicer, size_t index) {
    const tn_parquet_table *self = owner_of(slicer);
    const tn_parquet_file *file = &self->files.items[index];
    return (tn_table_file){file->path,
                           TN_ROW_GROUP_UNITS,
                           {index, .to = file->group_count},
                           (double)file->rows * self->row_size,
                           .defines_columns = file->defines_columns};
}

static tn_status narrow(tn_slicer *slicer, const tn_slice *slices, size_t count) {
    tn_parquet_table *self = owner_of(slicer);
    const tn_parquet_files *files = &self->files;
    size_t total = 0;
    for (size_t i = 0; i < count; i++) total += slices[i].to - slices[i].from;
    tn_row_group *chosen = TN_NEW(files->ctx, &files->ctx->arena, tn_row_group, total),
                 *to = chosen;
    if (!chosen) return TN_FAILED;
    for (const tn_slice *slice = slices; slice < slices + count; slice++)
        for (size_t group = slice->from; group < slice->to; group++)
            *to++ = files->groups[files->items[slice->file].first_group + group];
    set_groups(self, chosen, total);
    return TN_OK;
}

/* Those of an ordered dictionary, from the first row group. */
static tn_status read_entries(tn_parquet_table *self, size_t column) {
    tn_context *ctx = self->files.ctx;
    tn_arrow_type *type = (tn_arrow_type *)&self->type.children[column];
    if (!tn_has_ordered_entries(type) || !self->files.group_count || !self->files.groups->rows)
        return TN_OK;
    const tn_arrow_type row = {TN_ARROW_STRUCT, .children = type, .child_count = 1};
    tn_cursor_column read;
    tn_group_cursor cursor = {&self->files, &column, &row, .read = &read};
    tn_status status =
        tn_group_cursor_advance(&cursor, self->files.groups, 0, 1, &(tn_parquet_stretch){0});
    if (status == TN_OK) status = tn_group_cursor_read(&cursor, 0, (tn_parquet_picks){0});
    if (status == TN_OK && read.part.array)
        status = tn_arrow_keep_entries(ctx, &ctx->arena, type, read.part.array);
    tn_group_cursor_close(&cursor);
    return status;
}

static tn_status describe(tn_parquet_table *self) {
    tn_parquet_files *files = &self->files;
    tn_context *ctx = files->ctx;
    tn_table *table = &self->table;
    const char *why = files->module->reader_schema(files->reader, &self->schema);
    if (why) return tn_fail_damaged_parquet(ctx, table->name, why);
    TN_TRY(tn_arrow_import_schema(ctx, &ctx->arena, table->name, &self->schema, &self->type));
    double *widths = TN_NEW(ctx, &ctx->arena, double, self->type.child_count);
    if (!widths) return TN_FAILED;
    size_t memory = BATCH_BYTES;
    self->can_skip = true;
    for (size_t i = 0; i < self->type.child_count; i++) {
        tn_parquet_column column = files->module->reader_column(files->reader, i);
        widths[i] = column.width;
        memory += column.memory;
        self->can_skip &= column.can_skip;
        TN_TRY(read_entries(self, i));
    }
    self->most_readers = reserve_readers(ctx, memory);
    for (size_t i = 0; i < files->count; i++) table->rows += (double)files->items[i].rows;
    TN_TRY(tn_arrow_describe(ctx, &self->type, widths, table));
    self->row_size = table->bytes / fmax(table->rows, 1);
    self->slicer = (tn_slicer){files->count, file_at, narrow};
    set_groups(self, files->groups, files->group_count);
    return TN_OK;
}

static void close_table(tn_table *table) {
    tn_parquet_table *self = (tn_parquet_table *)table;
    if (self->schema.release) self->schema.release(&self->schema);
    tn_parquet_files_close(&self->files);
}

tn_status tn_parquet_open(tn_context *ctx, const char *name, tn_paths paths, tn_input *first,
                          tn_table **table) {
    tn_parquet_table *self = TN_NEW(ctx, &ctx->arena, tn_parquet_table, 1);
    if (!self) {
        tn_input_close(ctx, first);
        return TN_FAILED;
    }
    self->table = (tn_table){.name = name,
                             .size_is_known = true,
                             .seekable = true,
                             .heeds_sieves = true,
                             .open_scan = tn_open_parquet_scan,
                             .slicer = &self->slicer,
                             .close = close_table};
    if (tn_parquet_files_open(ctx, &self->files, name, paths, first) == TN_OK &&
        describe(self) == TN_OK)
        return *table = &self->table, TN_OK;
    close_table(&self->table);
    return TN_FAILED;
}
