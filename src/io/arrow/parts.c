#include "io/arrow/parts.h"

#include "io/arrow/schema.h"
#include "io/arrow/table.h"

typedef struct {
    tn_table table;
    tn_context *ctx;
    tn_arrow_parts *parts;
    tn_arrow_type rows;
} parts_table;

typedef struct {
    tn_arrow_scan scan;
    tn_arrow_parts *parts;
    size_t *columns;    /* that are read */
    tn_arrow_type rows; /* of those */
    size_t next, claims[TN_MAX_THREADS];
} parts_scan;

static tn_status claim(tn_source *source, unsigned worker, bool *claimed) {
    parts_scan *self = (parts_scan *)source;
    if ((*claimed = self->next < self->parts->count)) self->claims[worker] = self->next++;
    return TN_OK;
}

static tn_status push_all(parts_scan *self, unsigned worker, struct ArrowArrayStream *stream,
                          tn_sink *sink) {
    for (;;) {
        struct ArrowArray chunk;
        TN_TRY(tn_arrow_pull(self->scan.ctx, self->parts->name, stream, &self->rows, &chunk));
        if (!chunk.release) return TN_OK;
        tn_status status = tn_arrow_scan_slice(
            &self->scan, worker, (tn_arrow_slice){&chunk, .count = (size_t)chunk.length}, sink);
        tn_arrow_release(&chunk);
        TN_TRY(status);
    }
}

static tn_status produce(tn_source *source, unsigned worker, tn_sink *sink) {
    parts_scan *self = (parts_scan *)source;
    struct ArrowArrayStream stream;
    TN_TRY(self->parts->open(self->parts, self->claims[worker], self->columns,
                             self->rows.child_count, &stream));
    tn_status status = push_all(self, worker, &stream, sink);
    stream.release(&stream);
    return status;
}

static tn_status choose_columns(parts_scan *self, const tn_arrow_type *all) {
    tn_arrow_scan *scan = &self->scan;
    const size_t wanted = scan->spec->schema.count;
    size_t *places = TN_NEW(scan->ctx, &scan->arena, size_t, all->child_count), count = 0;
    tn_arrow_type *types = TN_NEW(scan->ctx, &scan->arena, tn_arrow_type, wanted);
    self->columns = TN_NEW(scan->ctx, &scan->arena, size_t, wanted);
    if (!places || !types || !self->columns) return TN_FAILED;
    for (size_t i = 0; i < wanted; i++) places[scan->children[i]] = true;
    for (size_t column = 0; column < all->child_count; column++) {
        if (!places[column]) continue;
        types[count] = all->children[column];
        self->columns[count] = column;
        places[column] = count++;
    }
    for (size_t i = 0; i < wanted; i++) scan->children[i] = places[scan->children[i]];
    self->rows = (tn_arrow_type){TN_ARROW_STRUCT, .children = types, .child_count = count};
    return TN_OK;
}

static tn_status open_scan(tn_table *table, const tn_scan_spec *spec, tn_source **source) {
    const parts_table *own = (const parts_table *)table;
    parts_scan *self = tn_arrow_scan_new(own->ctx, table, spec, sizeof *self);
    if (!self) return TN_FAILED;
    self->parts = own->parts;
    *source = &self->scan.source;
    (*source)->claim = claim;
    (*source)->produce = produce;
    (*source)->workers =
        tn_min(own->parts->count, own->parts->most_readers ? own->parts->most_readers : SIZE_MAX);
    if (choose_columns(self, &own->rows) == TN_OK) return TN_OK;
    tn_arrow_scan_free(*source);
    return TN_FAILED;
}

static void close_table(tn_table *table) {
    tn_arrow_parts *parts = ((parts_table *)table)->parts;
    parts->close(parts);
}

static tn_status read_entries(parts_table *self, size_t column) {
    tn_context *ctx = self->ctx;
    tn_arrow_type *type = (tn_arrow_type *)&self->rows.children[column];
    const tn_arrow_type rows = {TN_ARROW_STRUCT, .children = type, .child_count = 1};
    struct ArrowArrayStream stream;
    struct ArrowArray chunk;
    TN_TRY(self->parts->open(self->parts, 0, &column, 1, &stream));
    tn_status status = tn_arrow_pull(ctx, self->parts->name, &stream, &rows, &chunk);
    if (chunk.release) status = tn_arrow_keep_entries(ctx, &ctx->arena, type, *chunk.children);
    tn_arrow_release(&chunk);
    stream.release(&stream);
    return status;
}

static tn_status describe(tn_context *ctx, tn_arrow_parts *parts, parts_table *self) {
    /* A long part is one morsel, but the operators after it have work for all the workers. */
    *self = (parts_table){{.name = parts->name,
                           .rows = (double)parts->rows,
                           .morsels = tn_max(parts->count, parts->rows / TN_ARROW_MORSEL_ROWS + 1),
                           .size_is_known = true,
                           .seekable = true,
                           .open_scan = open_scan,
                           .close = close_table},
                          .ctx = ctx,
                          .parts = parts};
    TN_TRY(tn_arrow_import_schema(ctx, &ctx->arena, parts->name, parts->schema, &self->rows));
    for (size_t i = 0; parts->count && i < self->rows.child_count; i++)
        if (tn_has_ordered_entries(&self->rows.children[i])) TN_TRY(read_entries(self, i));
    return tn_arrow_describe(ctx, &self->rows, parts->widths, &self->table);
}

tn_status tn_arrow_parts_table(tn_context *ctx, tn_arrow_parts *parts, tn_table **table) {
    parts_table *self = TN_NEW(ctx, &ctx->arena, parts_table, 1);
    *table = self && describe(ctx, parts, self) == TN_OK ? &self->table : NULL;
    if (!*table) parts->close(parts);
    return *table ? TN_OK : TN_FAILED;
}
