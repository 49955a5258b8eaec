#include "exec/table/chunk_fetcher.h"

#include "exec/table/chunk_scan.h"

typedef struct {
    tn_fetcher fetcher;
    const tn_chunk_home *home;
    const tn_chunk_list *list;
    const tn_scan_column *columns;
    tn_arena arena;
    tn_vectors vectors;
    const tn_chunk *loaded; /* the one chunk from the disk that is at hand, in `scratch` */
    tn_buffer scratch;
    uint64_t next, end; /* what is left of the range */
    uint64_t positions[TN_BATCH_ROWS];
} chunk_fetcher;

static tn_status load(chunk_fetcher *self, const tn_chunk *chunk, const char **bytes) {
    *bytes = self->scratch.data;
    if (chunk == self->loaded) return TN_OK;
    if (!chunk->resident.data) self->loaded = chunk;
    return tn_chunk_load(self->home, chunk, &self->scratch, bytes);
}

static tn_status fetch(tn_fetcher *fetcher, const int64_t *offsets, const int64_t *sizes,
                       size_t count, tn_batch *batch) {
    chunk_fetcher *self = (chunk_fetcher *)fetcher;
    const char *chunks[TN_BATCH_ROWS];
    uint32_t rows[TN_BATCH_ROWS];
    bool scratch_is_taken = false;
    size_t found = 0;
    for (count = tn_min(count, self->home->ctx->batch_rows); found < count; found++) {
        const tn_chunk *chunk = tn_chunk_with_row(self->list, (uint64_t)offsets[found]);
        chunks[found] = chunk->resident.data;
        if (!chunks[found]) {
            if (scratch_is_taken && chunk != self->loaded) break;
            TN_TRY(load(self, chunk, &chunks[found]));
            scratch_is_taken = true;
        }
        rows[found] = (uint32_t)((uint64_t)offsets[found] - chunk->first_row);
    }
    for (size_t i = 0; i < self->vectors.schema.count; i++) {
        tn_scan_column column = self->columns[i];
        if (tn_is_place(column.form))
            self->vectors.columns[i].values = column.form == TN_AS_OFFSET ? offsets : sizes;
        else
            tn_chunks_gather(chunks, rows, column.first, found, &self->vectors, i);
    }
    *batch = (tn_batch){found, self->vectors.columns, .positions = (const uint64_t *)offsets};
    return TN_OK;
}

static void seek(tn_fetcher *fetcher, uint64_t from, uint64_t to) {
    chunk_fetcher *self = (chunk_fetcher *)fetcher;
    self->next = from;
    self->end = tn_min(to, self->list->rows);
}

static tn_status next(tn_fetcher *fetcher, tn_batch *batch) {
    chunk_fetcher *self = (chunk_fetcher *)fetcher;
    *batch = (tn_batch){.columns = self->vectors.columns, .positions = self->positions};
    if (self->next >= self->end) return TN_OK;
    const tn_chunk *chunk = tn_chunk_with_row(self->list, self->next);
    const char *bytes;
    TN_TRY(load(self, chunk, &bytes));
    const uint64_t first = self->next, end = tn_min(self->end, chunk->first_row + chunk->rows);
    const size_t count = tn_min(end - first, self->home->ctx->batch_rows);
    tn_chunk_scan_rows(chunk, bytes, self->columns, first - chunk->first_row, count,
                       &self->vectors);
    for (size_t row = 0; row < count; row++) self->positions[row] = first + row;
    self->next += count;
    batch->count = count;
    return TN_OK;
}

static void close_fetcher(tn_fetcher *fetcher) {
    chunk_fetcher *self = (chunk_fetcher *)fetcher;
    tn_buffer_free(self->home->ctx, &self->scratch);
    tn_arena_free(self->home->ctx, &self->arena);
}

tn_status tn_chunk_fetcher_open(const tn_chunk_home *home, const tn_chunk_list *list,
                                const tn_scan_spec *spec, tn_fetcher **fetcher) {
    tn_arena arena = {0};
    chunk_fetcher *self = TN_NEW(home->ctx, &arena, chunk_fetcher, 1);
    if (!self) return TN_FAILED;
    *self = (chunk_fetcher){
        .fetcher = {fetch, seek, next, close_fetcher},
        .home = home,
        .list = list,
        .columns = spec->columns,
        .arena = arena,
    };
    tn_status status = tn_vectors_init(home->ctx, &self->arena, &self->vectors, spec->schema);
    if (status == TN_OK)
        *fetcher = &self->fetcher;
    else
        close_fetcher(&self->fetcher);
    return status;
}
