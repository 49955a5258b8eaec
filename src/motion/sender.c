#include "motion/sender.h"

#include "io/output.h"
#include "motion/layout.h"

#include <math.h>

#define LEAST_CHUNK (16 * TN_KIB) /* whatever the estimate */

typedef struct {
    tn_buffer rows, list;
    size_t size, count; /* of the rows that wait for their chunk to fill */
    size_t list_size;
} bucket;

typedef struct {
    tn_sink sink;
    tn_context *ctx;
    pthread_mutex_t lock;
    tn_status status;
    tn_router *router;
    tn_row_layout layout;
    tn_output output;
    uint64_t written;
    size_t chunk_size;
    bucket *buckets;
    tn_sent *sent;
} sender;

static tn_status append(sender *self, const void *bytes, size_t size) {
    self->written += size;
    return size ? tn_output_write(&self->output, (tn_text){bytes, size}) : TN_OK;
}

static tn_status flush(sender *self, bucket *one) {
    if (!one->count) return TN_OK;
    const tn_motion_chunk chunk = {self->written, (uint32_t)one->size, (uint32_t)one->count};
    TN_TRY(tn_buffer_grow(self->ctx, &one->list, one->list_size + sizeof chunk, one->list_size));
    memcpy(one->list.data + one->list_size, &chunk, sizeof chunk);
    one->list_size += sizeof chunk;
    one->size = one->count = 0;
    tn_bucket_load *load = &self->sent->buckets[one - self->buckets];
    load->rows += chunk.rows;
    load->bytes += chunk.size;
    TN_TRY(append(self, one->rows.data, chunk.size));
    if (chunk.size > self->chunk_size) tn_buffer_free(self->ctx, &one->rows);
    return TN_OK;
}

static tn_status send_batch(sender *self, const tn_batch *batch) {
    const tn_batch rows = {batch->count, batch->columns, .keys = &tn_no_keys};
    uint32_t sizes[TN_BATCH_ROWS], targets[TN_BATCH_ROWS] = {0};
    char *places[TN_BATCH_ROWS];
    tn_selection all;
    tn_select_all(&all, rows.count);
    if (self->router) TN_TRY(tn_route(self->router, batch, targets));
    tn_rows_measure(&self->layout, &rows, sizes);
    size_t done = 0;
    for (size_t row = 0; row < rows.count; row++) {
        bucket *one = &self->buckets[targets[row]];
        const size_t stride = tn_row_stride(sizes[row]);
        if (TN_UNLIKELY(one->size + stride > self->chunk_size || !one->rows.data)) {
            tn_rows_encode(&self->layout, &rows, sizes, all.rows + done, places + done, row - done);
            done = row;
            TN_TRY(flush(self, one));
            TN_TRY(tn_buffer_reserve(self->ctx, &one->rows, tn_max(stride, self->chunk_size)));
        }
        places[row] = one->rows.data + one->size;
        __builtin_prefetch(places[row] + 2 * TN_CACHE_LINE, 1);
        one->size += stride;
        one->count++;
        if (TN_LIKELY(stride <= self->chunk_size)) continue;
        /* A long row does not wait, as every bucket might have one. */
        tn_rows_encode(&self->layout, &rows, sizes, all.rows + done++, places + row, 1);
        TN_TRY(flush(self, one));
    }
    tn_rows_encode(&self->layout, &rows, sizes, all.rows + done, places + done, rows.count - done);
    return TN_OK;
}

static tn_status push(tn_sink *sink, unsigned worker, const tn_batch *batch) {
    (void)worker;
    sender *self = (sender *)sink;
    pthread_mutex_lock(&self->lock);
    if (self->sent->first_row == 0) self->sent->first_row = tn_now();
    if (self->status == TN_OK) self->status = send_batch(self, batch);
    const tn_status status = self->status;
    pthread_mutex_unlock(&self->lock);
    return status;
}

static tn_status finish(sender *self) {
    tn_context *ctx = self->ctx;
    const size_t count = self->sent->bucket_count;
    tn_motion_entry *entries = TN_NEW(ctx, &ctx->arena, tn_motion_entry, count);
    if (!entries) return TN_FAILED;
    for (size_t i = 0; i < count; i++) TN_TRY(flush(self, &self->buckets[i]));
    for (size_t i = 0; i < count; i++) {
        entries[count - 1 - i] = (tn_motion_entry){self->written, self->sent->buckets[i].rows,
                                                   tn_motion_signature(self->layout.schema)};
        TN_TRY(append(self, self->buckets[i].list.data, self->buckets[i].list_size));
    }
    TN_TRY(append(self, entries, count * sizeof *entries));
    return tn_output_commit(&self->output);
}

/* No more than a bucket is likely to fill, as there may be thousands. */
static size_t chunk_size_for(const tn_operator *rows, size_t buckets) {
    const tn_limits *limits = &rows->ctx->limits;
    const double expected = rows->estimate.rows * (tn_schema_width(rows->schema) + sizeof(tn_row));
    const size_t likely = (size_t)fmin(2 * expected / (double)buckets, (double)limits->chunk_size);
    return tn_min(tn_max(likely, LEAST_CHUNK), tn_spare_memory(limits) / 2 / buckets);
}

tn_status tn_send(const tn_operator *rows, tn_router *router, const char *path, tn_sent *sent) {
    tn_context *ctx = rows->ctx;
    const size_t count = router ? tn_bucket_count(router) : 1;
    const tn_schema schema = {rows->schema.count - (router ? router->keys.count : 0),
                              rows->schema.fields};
    *sent = (tn_sent){TN_NEW(ctx, &ctx->arena, tn_bucket_load, count), count, 0};
    sender self = {
        .sink.push = push,
        .ctx = ctx,
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .router = router,
        .layout = tn_row_layout_of(schema, false),
        .chunk_size = chunk_size_for(rows, count),
        .buckets = TN_NEW(ctx, &ctx->arena, bucket, count),
        .sent = sent,
    };
    if (!sent->buckets || !self.buckets) return TN_FAILED;
    tn_status status = tn_output_open(ctx, &self.output, path);
    if (status == TN_OK) status = rows->run(rows, &self.sink);
    if (status == TN_OK) status = finish(&self);
    tn_output_close(&self.output);
    for (size_t i = 0; i < count; i++) {
        tn_buffer_free(ctx, &self.buckets[i].rows);
        tn_buffer_free(ctx, &self.buckets[i].list);
    }
    return status;
}
