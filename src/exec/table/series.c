#include "exec/table/series.h"

#define MORSEL_ROWS 16384
#define SAMPLED_RUN 16

/* Rows are counted in 128 bits, as there can be 2^64 of them. */
typedef struct {
    tn_table table;
    tn_context *ctx;
    tn_table_column column;
    int64_t first, step;
    tn_int128 rows;
} series;

typedef struct {
    _Alignas(TN_CACHE_LINE) int64_t values[TN_BATCH_ROWS];
    tn_int128 first_row;
    tn_column *columns;
} series_worker;

/* A morsel is `length` rows, and one starts every `stride` rows. */
typedef struct {
    tn_source source;
    const series *table;
    tn_arena arena;
    tn_int128 next, stride;
    size_t length;
    series_worker *workers;
} series_scan;

static tn_status claim(tn_source *source, unsigned worker, bool *claimed) {
    series_scan *self = (series_scan *)source;
    *claimed = self->next < self->table->rows;
    self->workers[worker].first_row = self->next;
    self->next += self->stride;
    return TN_OK;
}

static tn_status produce(tn_source *source, unsigned worker, tn_sink *sink) {
    series_scan *self = (series_scan *)source;
    series_worker *own = &self->workers[worker];
    const series *table = self->table;
    tn_int128 remaining = table->rows - own->first_row;
    size_t left = remaining < self->length ? (size_t)remaining : self->length;
    /* Unsigned sums wrap around, and so come right wherever the value is in range. */
    const uint64_t step = (uint64_t)table->step;
    uint64_t value = (uint64_t)table->first + (uint64_t)own->first_row * step;
    while (left) {
        const size_t count = tn_min(left, table->ctx->batch_rows);
        for (size_t row = 0; row < count; row++, value += step) own->values[row] = (int64_t)value;
        TN_TRY(sink->push(sink, worker, &(tn_batch){.count = count, .columns = own->columns}));
        left -= count;
    }
    return TN_OK;
}

static void close_scan(tn_source *source) {
    series_scan *self = (series_scan *)source;
    tn_arena_free(self->table->ctx, &self->arena);
}

static tn_status prepare_workers(series_scan *self, size_t column_count) {
    tn_context *ctx = self->table->ctx;
    self->workers = TN_NEW(ctx, &self->arena, series_worker, self->source.workers);
    if (!self->workers) return TN_FAILED;
    for (size_t worker = 0; worker < self->source.workers; worker++) {
        series_worker *own = &self->workers[worker];
        own->columns = TN_NEW(ctx, &self->arena, tn_column, column_count);
        if (!own->columns) return TN_FAILED;
        for (size_t i = 0; i < column_count; i++) own->columns[i].values = own->values;
    }
    return TN_OK;
}

static tn_status open_scan(tn_table *base, const tn_scan_spec *spec, tn_source **source) {
    const series *table = (const series *)base;
    tn_arena arena = {0};
    series_scan *self = TN_NEW(table->ctx, &arena, series_scan, 1);
    if (!self) return TN_FAILED;
    size_t workers =
        spec->sample_bytes ? 1 : tn_clamp(base->morsels, 1, table->ctx->limits.threads);
    *self = (series_scan){{claim, produce, close_scan, .workers = workers},
                          table,
                          arena,
                          .stride = MORSEL_ROWS,
                          .length = MORSEL_ROWS};
    tn_int128 stride = table->rows / (spec->sample_bytes / sizeof(int64_t) / SAMPLED_RUN + 1);
    if (spec->sample_bytes && stride > SAMPLED_RUN) {
        self->stride = stride;
        self->length = SAMPLED_RUN;
    }
    tn_status status = prepare_workers(self, spec->schema.count);
    if (status == TN_OK)
        *source = &self->source;
    else
        close_scan(&self->source);
    return status;
}

static void close_table(tn_table *table) { (void)table; }

tn_table *tn_series_table(tn_context *ctx, const char *column_name, int64_t first, int64_t last,
                          int64_t step) {
    assert(step != 0);
    series *self = TN_NEW(ctx, &ctx->arena, series, 1);
    if (!self) return NULL;
    bool is_empty = step > 0 ? last < first : last > first;
    tn_int128 rows = is_empty ? 0 : ((tn_int128)last - first) / step + 1;
    *self = (series){
        .table = {.name = "generate_series",
                  .column_count = 1,
                  .columns = &self->column,
                  .rows = (double)rows,
                  .bytes = (double)rows * sizeof(int64_t),
                  .morsels = (size_t)((rows + MORSEL_ROWS - 1) / MORSEL_ROWS),
                  .size_is_known = true,
                  .seekable = true,
                  .can_be_sampled = true,
                  .open_scan = open_scan,
                  .close = close_table},
        .ctx = ctx,
        .column = {.name = column_name, .type = TN_INT64, .width = sizeof(int64_t)},
        .first = first,
        .step = step,
        .rows = rows,
    };
    return &self->table;
}
