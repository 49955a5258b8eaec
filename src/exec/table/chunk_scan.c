#include "exec/table/chunk_scan.h"

#define SAMPLED_CHUNKS 256
#define SAMPLED_RUN 16
#define SIFTED_ROWS 4096 /* at a time */

typedef struct {
    _Alignas(TN_CACHE_LINE) const tn_chunk *chunk;
    tn_buffer loaded;
    tn_vectors vectors;
} scan_worker;

/* It reads every `chunk_step`th chunk, and in it `length` rows at every `row_step`th. */
typedef struct {
    tn_source source;
    const tn_chunk_home *home;
    const tn_chunk_list *list;
    const tn_scan_column *columns;
    const tn_sieve *sieves;
    tn_arena arena;
    size_t next, chunk_step, row_step, length;
    scan_worker *workers;
} chunk_scan;

void tn_chunk_scan_rows(const tn_chunk *chunk, const char *bytes, const tn_scan_column *columns,
                        size_t first, size_t count, tn_vectors *vectors) {
    for (size_t i = 0; i < vectors->schema.count; i++) {
        if (!tn_is_place(columns[i].form)) {
            tn_chunk_read(bytes, columns[i].first, first, count, vectors, i);
            continue;
        }
        uint64_t *values = tn_vectors_fill(vectors, i);
        for (size_t row = 0; row < count; row++)
            values[row] = columns[i].form == TN_AS_OFFSET ? chunk->first_row + first + row : 1;
    }
}

static tn_status claim(tn_source *source, unsigned worker, bool *claimed) {
    chunk_scan *self = (chunk_scan *)source;
    *claimed = self->next < self->list->count;
    if (*claimed) self->workers[worker].chunk = tn_chunk_at(self->list, self->next);
    self->next += self->chunk_step;
    return TN_OK;
}

static tn_status push_range(const chunk_scan *self, unsigned worker, const char *bytes,
                            size_t first, size_t end, tn_sink *sink) {
    scan_worker *own = &self->workers[worker];
    for (; first < end; first += self->row_step) {
        tn_batch batch = {.count = tn_min(self->length, end - first),
                          .columns = own->vectors.columns};
        tn_chunk_scan_rows(own->chunk, bytes, self->columns, first, batch.count, &own->vectors);
        TN_TRY(sink->push(sink, worker, &batch));
    }
    return TN_OK;
}

/* Where the sieves leave few of the rows, the columns are read only for those. */
static tn_status push_sifted(const chunk_scan *self, unsigned worker, const char *bytes,
                             size_t first, size_t end, tn_sink *sink) {
    tn_vectors *vectors = &self->workers[worker].vectors;
    uint8_t flags[SIFTED_ROWS];
    uint16_t rows[SIFTED_ROWS];
    const size_t count = tn_chunk_sift(bytes, self->sieves, first, end - first, flags)
                             ? tn_list_flagged(flags, end - first, rows)
                             : end - first;
    if (2 * count > end - first) return push_range(self, worker, bytes, first, end, sink);
    for (size_t at = 0; at < count; at += self->length) {
        tn_batch batch = {.count = tn_min(self->length, count - at), .columns = vectors->columns};
        for (size_t i = 0; i < vectors->schema.count; i++)
            tn_chunk_pick(bytes, self->columns[i].first, first, rows + at, batch.count, vectors, i);
        TN_TRY(sink->push(sink, worker, &batch));
    }
    return TN_OK;
}

static tn_status produce(tn_source *source, unsigned worker, tn_sink *sink) {
    chunk_scan *self = (chunk_scan *)source;
    scan_worker *own = &self->workers[worker];
    const size_t rows = own->chunk->rows, columns = own->vectors.schema.count;
    const char *bytes = NULL;
    if (columns) TN_TRY(tn_chunk_load(self->home, own->chunk, &own->loaded, &bytes));
    if (!self->sieves) return push_range(self, worker, bytes, 0, rows, sink);
    if (!tn_chunk_may_pass(bytes, self->sieves)) return TN_OK;
    for (size_t first = 0; first < rows; first += SIFTED_ROWS)
        TN_TRY(push_sifted(self, worker, bytes, first, tn_min(first + SIFTED_ROWS, rows), sink));
    return TN_OK;
}

static void close_scan(tn_source *source) {
    chunk_scan *self = (chunk_scan *)source;
    for (size_t i = 0; self->workers && i < source->workers; i++)
        tn_buffer_free(self->home->ctx, &self->workers[i].loaded);
    tn_arena_free(self->home->ctx, &self->arena);
}

/* Short runs of rows, from few enough chunks that those on disk are soon read. */
static void thin_out(chunk_scan *self, size_t sample_bytes) {
    self->source.workers = 1;
    if (self->list->bytes <= sample_bytes) return;
    size_t factor = self->list->bytes / sample_bytes;
    self->chunk_step = tn_clamp(self->list->count / SAMPLED_CHUNKS, 1, factor);
    self->length = tn_min(self->length, SAMPLED_RUN);
    self->row_step = self->length * self->list->bytes / sample_bytes / self->chunk_step;
}

static tn_status prepare_workers(chunk_scan *self, tn_schema schema) {
    tn_context *ctx = self->home->ctx;
    self->workers = TN_NEW(ctx, &self->arena, scan_worker, self->source.workers);
    if (!self->workers) return TN_FAILED;
    for (size_t i = 0; i < self->source.workers; i++)
        TN_TRY(tn_vectors_init(ctx, &self->arena, &self->workers[i].vectors, schema));
    return TN_OK;
}

tn_status tn_chunk_scan_open(const tn_chunk_home *home, const tn_chunk_list *list,
                             const tn_scan_spec *spec, tn_source **source) {
    tn_context *ctx = home->ctx;
    tn_arena arena = {0};
    chunk_scan *self = TN_NEW(ctx, &arena, chunk_scan, 1);
    if (!self) return TN_FAILED;
    *self = (chunk_scan){
        .source = {claim, produce, close_scan,
                   .workers = tn_clamp(list->count, 1, ctx->limits.threads)},
        .home = home,
        .list = list,
        .columns = spec->columns,
        .arena = arena,
        .chunk_step = 1,
        .row_step = ctx->batch_rows,
        .length = ctx->batch_rows,
    };
    self->sieves = spec->sample_bytes ? NULL : spec->sieves;
    for (size_t i = 0; i < spec->schema.count; i++)
        if (tn_is_place(spec->columns[i].form)) self->sieves = NULL;
    if (spec->sample_bytes) thin_out(self, spec->sample_bytes);
    tn_status status = prepare_workers(self, spec->schema);
    if (status == TN_OK)
        *source = &self->source;
    else
        close_scan(&self->source);
    return status;
}
