#include "exec/fetch.h"

#include "exec/turns.h"

typedef struct {
    tn_operator op;
    const tn_operator *input;
    const tn_scan *late;
    const tn_fetch_column *columns;
} fetch;

typedef struct {
    _Alignas(TN_CACHE_LINE) tn_fetcher *fetcher;
    tn_vectors vectors;
} fetch_worker;

typedef struct {
    tn_stage stage;
    const fetch *plan;
    fetch_worker *workers;
    tn_selection all;
    tn_turns turns;
} fetching;

/* Passes on the input's rows [from, to). Those in `present` have the rows of `fetched`. */
static tn_status pass_on(fetching *self, unsigned worker, const tn_batch *input, size_t from,
                         size_t to, const uint16_t *present, const tn_batch *fetched) {
    tn_vectors *vectors = &self->workers[worker].vectors;
    for (size_t i = 0; i < vectors->schema.count; i++) {
        tn_fetch_column source = self->plan->columns[i];
        if (!source.is_fetched) {
            tn_vectors_gather(vectors, i, &input->columns[source.column], self->all.rows + from,
                              to - from);
            continue;
        }
        tn_vectors_pad(vectors, i, to - from);
        tn_text *values = tn_vectors_fill(vectors, i);
        for (size_t row = 0; row < fetched->count; row++)
            values[present[row] - from] =
                ((const tn_text *)fetched->columns[source.column].values)[row];
    }
    tn_batch output = {.count = to - from, .columns = vectors->columns};
    return self->stage.next->push(self->stage.next, worker, &output);
}

/* Gives the worker a fetcher that holds no memory for rows. */
static tn_status renew_fetcher(const fetch *plan, fetch_worker *own) {
    if (own->fetcher) own->fetcher->close(own->fetcher);
    own->fetcher = NULL;
    return plan->late->table->open_fetcher(plan->late->table, &plan->late->spec, &own->fetcher);
}

/* The budget has room for one long row at a time. It goes to the earliest morsel, for which no
 * later sink waits on another worker. */
static tn_status push(tn_sink *sink, unsigned worker, const tn_batch *batch) {
    fetching *self = (fetching *)sink;
    fetch_worker *own = &self->workers[worker];
    const size_t ordinary = tn_ordinary_record_size(&self->plan->op.ctx->limits);
    const tn_column *place = batch->columns + self->plan->input->schema.count - 2;
    int64_t offsets[TN_BATCH_ROWS], sizes[TN_BATCH_ROWS];
    uint16_t present[TN_BATCH_ROWS] = {0};
    size_t count = 0;
    for (size_t row = 0; row < batch->count; row++) {
        if (tn_is_null(place, row)) continue;
        offsets[count] = ((const int64_t *)place[0].values)[row];
        sizes[count] = ((const int64_t *)place[1].values)[row];
        present[count++] = (uint16_t)row;
    }
    for (size_t done = 0, from = 0; from < batch->count;) {
        tn_batch fetched = {0};
        bool is_long = count && (size_t)sizes[done] > ordinary;
        if (is_long) tn_turn_await(&self->turns, worker);
        if (count)
            TN_TRY(own->fetcher->fetch(own->fetcher, offsets + done, sizes + done, count - done,
                                       &fetched));
        size_t to = done + fetched.count < count ? present[done + fetched.count] : batch->count;
        TN_TRY(pass_on(self, worker, batch, from, to, present + done, &fetched));
        if (is_long) TN_TRY(renew_fetcher(self->plan, own));
        done += fetched.count;
        from = to;
    }
    return TN_OK;
}

static void begin(tn_sink *sink, unsigned worker) {
    fetching *self = (fetching *)sink;
    tn_turn_take(&self->turns, worker);
    tn_sink_begin(self->stage.next, worker);
}

static tn_status end(tn_sink *sink, unsigned worker) {
    fetching *self = (fetching *)sink;
    tn_status status = tn_sink_end(self->stage.next, worker);
    tn_turn_end(&self->turns, worker);
    return status;
}

static tn_status run(const tn_operator *op, tn_sink *sink) {
    const fetch *plan = (const fetch *)op;
    tn_context *ctx = op->ctx;
    tn_arena arena = {0};
    fetching self = {.stage = {{begin, push, end}, sink}, .plan = plan};
    tn_select_all(&self.all, TN_BATCH_ROWS);
    self.workers = TN_NEW(ctx, &arena, fetch_worker, ctx->limits.threads);
    if (!self.workers) return TN_FAILED;
    tn_status status = TN_OK;
    for (unsigned i = 0; status == TN_OK && i < ctx->limits.threads; i++) {
        status = tn_vectors_init(ctx, &arena, &self.workers[i].vectors, op->schema);
        if (status == TN_OK) status = renew_fetcher(plan, &self.workers[i]);
    }
    if (status == TN_OK) status = plan->input->run(plan->input, &self.stage.sink);
    for (unsigned i = 0; i < ctx->limits.threads; i++)
        if (self.workers[i].fetcher) self.workers[i].fetcher->close(self.workers[i].fetcher);
    tn_arena_free(ctx, &arena);
    return status;
}

const tn_operator *tn_fetch_new(const tn_operator *input, const tn_scan *late,
                                const tn_fetch_column *columns, size_t count) {
    tn_context *ctx = input->ctx;
    fetch *self = TN_NEW(ctx, &ctx->arena, fetch, 1);
    tn_field *fields = TN_NEW(ctx, &ctx->arena, tn_field, count);
    if (!self || !fields) return NULL;
    for (size_t i = 0; i < count; i++)
        fields[i] = (columns[i].is_fetched ? &late->op : input)->schema.fields[columns[i].column];
    *self = (fetch){{run, ctx, {count, fields}, input->estimate, false}, input, late, columns};
    return &self->op;
}
