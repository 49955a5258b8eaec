#include "exec/table/stored_table.h"

#include "exec/table/chunk_fetcher.h"
#include "exec/table/chunk_scan.h"
#include "exec/table/chunk_writer.h"

/* One buffer holds this, its arrays and its names. */
typedef struct {
    tn_table table;
    tn_buffer buffer;
    tn_table_column *columns;
    tn_chunk_home home;
    tn_chunk_list chunks;
    tn_column_totals *totals; /* of each column */

    /* Before the last insert the table was its first `old_count` chunks and then `replaced`. */
    size_t old_count;
    tn_chunk replaced; /* without rows if none was */
    uint64_t *old_text_bytes;
} stored_table;

static void describe(stored_table *self) {
    self->table.rows = (double)self->chunks.rows;
    self->table.bytes = (double)self->chunks.bytes;
    self->table.morsels = self->chunks.count;
    self->table.can_be_sampled = true;
    for (size_t i = 0; i < self->table.column_count; i++) {
        tn_type type = self->columns[i].type;
        self->columns[i].lacks_nulls = !self->totals[i].had_null;
        self->columns[i].width = tn_is_text(type) ? (double)self->totals[i].text_bytes /
                                                        (double)tn_max(self->chunks.rows, 1)
                                                  : (double)tn_value_size(type);
    }
}

static tn_status open_scan(tn_table *table, const tn_scan_spec *spec, tn_source **source) {
    stored_table *self = (stored_table *)table;
    return tn_chunk_scan_open(&self->home, &self->chunks, spec, source);
}

static tn_status open_fetcher(tn_table *table, const tn_scan_spec *spec, tn_fetcher **fetcher) {
    stored_table *self = (stored_table *)table;
    return tn_chunk_fetcher_open(&self->home, &self->chunks, spec, fetcher);
}

static void close_table(tn_table *table) {
    stored_table *self = (stored_table *)table;
    tn_chunk_release(&self->home, &self->replaced);
    tn_chunk_list_free(&self->home, &self->chunks);
    tn_spill_close(&self->home.file);
    tn_buffer_free(self->home.ctx, &self->buffer);
}

tn_status tn_stored_table_new(tn_context *ctx, const char *name, const tn_table_column *columns,
                              size_t count, tn_table_memory *memory, tn_table **table) {
    size_t size = sizeof(stored_table) + strlen(name) + 1;
    for (size_t i = 0; i < count; i++)
        size += sizeof *columns + sizeof(tn_column_totals) + sizeof(uint64_t) +
                strlen(columns[i].name) + 1;
    tn_buffer buffer = {0};
    TN_TRY(tn_buffer_reserve(ctx, &buffer, size));
    stored_table *self = memset(buffer.data, 0, size);
    self->buffer = buffer;
    self->home = (tn_chunk_home){ctx, memory, TN_SPILL_FILE_INIT};
    self->columns = (tn_table_column *)(self + 1);
    self->totals = (tn_column_totals *)(self->columns + count);
    self->old_text_bytes = (uint64_t *)(self->totals + count);
    char *names = (char *)(self->old_text_bytes + count);
    self->table = (tn_table){.name = names,
                             .column_count = count,
                             .columns = self->columns,
                             .size_is_known = true,
                             .seekable = true,
                             .heeds_bounds = true,
                             .open_scan = open_scan,
                             .open_fetcher = open_fetcher,
                             .close = close_table};
    names = stpcpy(names, name) + 1;
    for (size_t i = 0; i < count; i++) {
        assert(columns[i].type != TN_RAW);
        self->columns[i] = (tn_table_column){.name = names, .type = columns[i].type};
        names = stpcpy(names, columns[i].name) + 1;
    }
    describe(self);
    *table = &self->table;
    return TN_OK;
}

/* Makes the present state the one that undoing returns to. */
static void settle(stored_table *self) {
    tn_chunk_release(&self->home, &self->replaced);
    self->old_count = self->chunks.count;
    for (size_t i = 0; i < self->table.column_count; i++)
        self->old_text_bytes[i] = self->totals[i].text_bytes;
}

void tn_stored_table_expect(tn_table *table, const tn_operator *rows) {
    stored_table *self = (stored_table *)table;
    table->rows = rows->estimate.rows;
    table->bytes = table->rows * tn_schema_width(rows->schema);
    table->morsels = rows->estimate.morsels;
    table->can_be_sampled = false;
    for (size_t i = 0; i < table->column_count; i++) {
        self->columns[i].width = rows->schema.fields[i].width;
        self->columns[i].lacks_nulls = false;
    }
}

tn_status tn_stored_table_insert(tn_table *table, const tn_operator *rows) {
    stored_table *self = (stored_table *)table;
    assert(rows->schema.count == table->column_count);
    for (size_t i = 0; i < table->column_count; i++)
        assert(rows->schema.fields[i].type == self->columns[i].type);
    settle(self);
    const tn_chunk *last = self->old_count ? tn_chunk_at(&self->chunks, self->old_count - 1) : NULL;
    const bool replaces_last = last && last->is_open;

    tn_chunk_list added;
    tn_status status =
        tn_chunks_write(&self->home, replaces_last ? last : NULL, rows, &added, self->totals);
    if (status == TN_OK) status = tn_chunk_list_reserve(self->home.ctx, &self->chunks, added.count);
    if (status == TN_OK) {
        if (replaces_last) self->replaced = tn_chunk_list_pop(&self->chunks);
        self->old_count = self->chunks.count;
        tn_chunk_list_move(&self->chunks, &added);
        describe(self);
    } else {
        tn_stored_table_undo(table);
    }
    tn_chunk_list_free(&self->home, &added);
    return status;
}

void tn_stored_table_undo(tn_table *table) {
    stored_table *self = (stored_table *)table;
    tn_chunk_list_cut(&self->home, &self->chunks, self->old_count);
    if (self->replaced.rows) tn_chunk_list_push(&self->chunks, self->replaced);
    self->replaced = (tn_chunk){0};
    for (size_t i = 0; i < table->column_count; i++)
        self->totals[i].text_bytes = self->old_text_bytes[i];
    settle(self);
    describe(self);
}
