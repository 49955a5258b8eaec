#include "exec/seekable.h"

#include "exec/project.h"
#include "expr/inspect.h"
#include "expr/program.h"

/* All rows, with their places. */

static bool is_column(void *wanted, const tn_expr *column) { return column == wanted; }

static bool is_used(const tn_expr *column, const tn_expr *filter, tn_exprs outputs) {
    for (size_t i = 0; i < outputs.count; i++)
        if (tn_expr_any_column(outputs.items[i], is_column, (void *)column)) return true;
    return filter && tn_expr_any_column(filter, is_column, (void *)column);
}

const tn_operator *tn_seekable_places(const tn_seekable *seekable, size_t first) {
    const tn_scan *whole = seekable->scan;
    tn_context *ctx = whole->op.ctx;
    tn_scan_column *columns = TN_NEW(ctx, &ctx->arena, tn_scan_column, seekable->layout.count + 2);
    if (!columns) return NULL;
    tn_exprs layout = {0}, outputs = {0};
    for (size_t i = first; i < seekable->columns.count; i++)
        if (tn_exprs_add(ctx, &outputs, seekable->columns.items[i]) != TN_OK) return NULL;
    for (size_t i = 0; i < seekable->layout.count; i++) {
        if (!is_used(seekable->layout.items[i], seekable->filter, outputs)) continue;
        columns[layout.count] = whole->spec.columns[i];
        if (tn_exprs_add(ctx, &layout, seekable->layout.items[i]) != TN_OK) return NULL;
    }
    for (tn_form form = TN_AS_OFFSET; form <= TN_AS_SIZE; form++) {
        const tn_expr *place = tn_expr_column(ctx, NULL, form == TN_AS_OFFSET ? "offset" : "size",
                                              (tn_sql_type){.kind = TN_SQL_BIGINT});
        columns[layout.count] = (tn_scan_column){.form = form};
        if (tn_exprs_add(ctx, &layout, place) != TN_OK ||
            tn_exprs_add(ctx, &outputs, place) != TN_OK)
            return NULL;
    }
    const tn_scan *scan = tn_scan_new(ctx, whole->table, columns, layout.count);
    return scan ? tn_project_new(&scan->op, layout, seekable->filter, outputs) : NULL;
}

/* Some rows, by their places. */

struct tn_seeker {
    tn_context *ctx;
    tn_arena arena;
    tn_fetcher *fetcher;
    const tn_expr *condition;
    tn_program *filter, *compute;
    tn_vectors kept; /* the scan's rows that passed the filter */
    tn_column *outputs;
    bool is_in_range;
    const int64_t *offsets, *sizes; /* otherwise, of the rows still to be read */
    size_t count;
    uint64_t positions[TN_BATCH_ROWS];
};

static tn_status prepare(tn_seeker *self, const tn_seekable *seekable) {
    tn_context *ctx = self->ctx;
    const tn_scan *scan = seekable->scan;
    self->outputs = TN_NEW(ctx, &self->arena, tn_column, seekable->columns.count);
    if (!self->outputs) return TN_FAILED;
    self->condition = seekable->filter;
    if (self->condition) {
        TN_TRY(tn_vectors_init(ctx, &self->arena, &self->kept, scan->spec.schema));
        TN_TRY(
            tn_program_new(ctx, (tn_exprs){&self->condition, 1}, seekable->layout, &self->filter));
    }
    TN_TRY(tn_program_new(ctx, seekable->columns, seekable->layout, &self->compute));
    return scan->table->open_fetcher(scan->table, &scan->spec, &self->fetcher);
}

tn_status tn_seeker_open(const tn_seekable *seekable, tn_seeker **seeker) {
    tn_context *ctx = seekable->scan->op.ctx;
    tn_arena arena = {0};
    tn_seeker *self = *seeker = TN_NEW(ctx, &arena, tn_seeker, 1);
    if (!self) return TN_FAILED;
    self->ctx = ctx;
    self->arena = arena;
    if (prepare(self, seekable) == TN_OK) return TN_OK;
    tn_seeker_close(self);
    *seeker = NULL;
    return TN_FAILED;
}

void tn_seeker_close(tn_seeker *seeker) {
    if (!seeker) return;
    if (seeker->fetcher) seeker->fetcher->close(seeker->fetcher);
    tn_program_free(seeker->filter);
    tn_program_free(seeker->compute);
    tn_arena_free(seeker->ctx, &seeker->arena);
}

void tn_seeker_seek_range(tn_seeker *seeker, uint64_t from, uint64_t to) {
    seeker->is_in_range = true;
    seeker->fetcher->seek(seeker->fetcher, from, to);
}

void tn_seeker_seek_rows(tn_seeker *seeker, const int64_t *offsets, const int64_t *sizes,
                         size_t count) {
    seeker->is_in_range = false;
    seeker->offsets = offsets;
    seeker->sizes = sizes;
    seeker->count = count;
}

static tn_status read_rows(tn_seeker *self, tn_batch *batch) {
    if (self->is_in_range) return self->fetcher->next(self->fetcher, batch);
    *batch = (tn_batch){0};
    if (!self->count) return TN_OK;
    TN_TRY(self->fetcher->fetch(self->fetcher, self->offsets, self->sizes, self->count, batch));
    self->offsets += batch->count;
    self->sizes += batch->count;
    self->count -= batch->count;
    return TN_OK;
}

static tn_status filter_rows(tn_seeker *self, tn_batch *batch) {
    tn_selection kept;
    TN_TRY(tn_program_select(self->filter, batch, &kept));
    if (kept.count == batch->count) return TN_OK;
    for (size_t i = 0; i < self->kept.schema.count; i++)
        tn_vectors_gather(&self->kept, i, &batch->columns[i], kept.rows, kept.count);
    for (size_t i = 0; i < kept.count; i++) self->positions[i] = batch->positions[kept.rows[i]];
    *batch = (tn_batch){kept.count, self->kept.columns, .positions = self->positions};
    return TN_OK;
}

tn_status tn_seeker_next(tn_seeker *seeker, tn_batch *batch) {
    do {
        TN_TRY(read_rows(seeker, batch));
        if (!batch->count) return TN_OK;
        if (seeker->filter) TN_TRY(filter_rows(seeker, batch));
    } while (!batch->count);
    TN_TRY(tn_program_evaluate(seeker->compute, batch, seeker->outputs));
    batch->columns = seeker->outputs;
    return TN_OK;
}
