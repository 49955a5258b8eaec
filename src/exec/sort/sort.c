/* The sorter starts with the first batch that reaches it, whose keys are its sample. */
#include "exec/sort/sort.h"

#include "exec/sort/position.h"
#include "exec/sort/radix.h"
#include "exec/sort/top_rows.h"

#define MOST_TOP_ROWS 65536 /* for more, sorting them again and again costs more than it saves */
#define MORSEL_BYTES TN_MIB

typedef struct {
    _Alignas(TN_CACHE_LINE) tn_numbering numbering;
    tn_top_rows top;
} sorting_worker;

typedef struct {
    tn_sink sink;
    const tn_sort *plan;
    tn_row_layout layout;
    size_t top_memory; /* of all workers; 0 if all rows go to the sorter */
    uint64_t morsels;
    sorting_worker *workers;
    pthread_mutex_t lock;
    atomic_bool has_started;
    tn_status start_status;
    tn_sorter sorter;
} sorting;

static tn_status start_sorter(sorting *self, const tn_batch *batch) {
    const tn_sort *plan = self->plan;
    tn_context *ctx = plan->op.ctx;
    tn_whole_key keys[TN_BATCH_ROWS];
    for (size_t row = 0; row < batch->count; row++)
        keys[row] = (tn_whole_key){batch->keys->bytes[row], batch->positions[row]};
    tn_sort_settings settings = {
        .layout = &self->layout,
        .memory = (plan->memory - self->top_memory) / 4 * 3,
        .drain_memory = plan->memory,
        .rows = self->top_memory ? (double)(plan->needed * ctx->limits.threads)
                                 : plan->input->estimate.rows,
        .width = tn_schema_width(plan->input->schema),
        .by_bytes = true,
        .sample = {keys, batch->count},
        .stats = plan->stats,
    };
    if (settings.rows > UINT32_MAX) settings.rows = UINT32_MAX; /* so that sizes cannot overflow */
    tn_key_sample_sort(settings.sample);
    return tn_sorter_init(ctx, &self->sorter, settings);
}

static tn_status add_to_sorter(sorting *self, unsigned worker, const tn_batch *batch,
                               const tn_selection *selection) {
    if (!self->has_started) {
        pthread_mutex_lock(&self->lock);
        if (!self->has_started) self->start_status = start_sorter(self, batch);
        self->has_started = true;
        pthread_mutex_unlock(&self->lock);
    }
    TN_TRY(self->start_status);
    return tn_sorter_add_selected(&self->sorter, worker, batch, selection);
}

static void begin(tn_sink *sink, unsigned worker) {
    sorting *self = (sorting *)sink;
    tn_numbering_begin(&self->workers[worker].numbering, self->morsels++);
}

static tn_status push(tn_sink *sink, unsigned worker, const tn_batch *batch) {
    sorting *self = (sorting *)sink;
    sorting_worker *own = &self->workers[worker];
    if (!tn_number_rows(&own->numbering, batch->count))
        return tn_fail(self->plan->op.ctx, "too many rows to sort");
    tn_keys keys;
    keys.bytes = batch->columns[self->layout.schema.count].values;
    tn_batch keyed = {batch->count, batch->columns, &keys, own->numbering.positions};
    tn_selection rows;
    if (self->top_memory)
        TN_TRY(tn_top_rows_add(&own->top, &keyed, &rows));
    else
        tn_select_all(&rows, batch->count);
    return rows.count ? add_to_sorter(self, worker, &keyed, &rows) : TN_OK;
}

static tn_status sort_top_rows(sorting *self, tn_top_rows *top, tn_row_decoder *decoder) {
    tn_row *next = tn_top_rows_prune(top);
    for (size_t left = top->count; left;) {
        tn_selection all;
        tn_select_all(&all, tn_min(left, top->ctx->batch_rows));
        tn_row *rows[TN_BATCH_ROWS];
        for (size_t i = 0; i < all.count; i++, next = tn_row_after(next)) rows[i] = next;
        tn_batch batch =
            tn_rows_decode(decoder, rows, all.count, TN_DECODE_KEYS | TN_DECODE_POSITIONS);
        TN_TRY(add_to_sorter(self, 0, &batch, &all));
        left -= all.count;
    }
    return TN_OK;
}

static tn_status take_input(sorting *self, tn_arena *arena) {
    tn_context *ctx = self->plan->op.ctx;
    TN_TRY(self->plan->input->run(self->plan->input, &self->sink));
    if (!self->top_memory) return TN_OK;
    tn_row_decoder decoder;
    TN_TRY(tn_row_decoder_init(ctx, arena, &decoder, &self->layout));
    for (unsigned i = 0; i < ctx->limits.threads; i++)
        TN_TRY(sort_top_rows(self, &self->workers[i].top, &decoder));
    return TN_OK;
}

/* A third of the memory, if that is expected to hold twice the needed rows for each worker. */
static size_t top_memory_for(const tn_sort *plan, const tn_row_layout *layout) {
    double row_size =
        (double)(layout->fixed_size + TN_ENTRY_BYTES) + tn_schema_width(plan->input->schema);
    double bytes = 2 * (double)plan->needed * row_size * plan->op.ctx->limits.threads;
    size_t memory = plan->memory / 3;
    return plan->needed <= MOST_TOP_ROWS && bytes <= (double)memory ? memory : 0;
}

static tn_status run(const tn_operator *op, tn_sink *sink) {
    const tn_sort *plan = (const tn_sort *)op;
    tn_context *ctx = op->ctx;
    const unsigned threads = ctx->limits.threads;
    if (!plan->needed) return TN_OK;
    tn_arena arena = {0};
    sorting self = {.sink = {.begin = begin, .push = push},
                    .plan = plan,
                    .layout = tn_row_layout_of(op->schema, true),
                    .workers = TN_NEW(ctx, &arena, sorting_worker, threads),
                    .lock = PTHREAD_MUTEX_INITIALIZER};
    if (!self.workers) return TN_FAILED;
    self.top_memory = top_memory_for(plan, &self.layout);
    plan->stats->top_n = self.top_memory > 0;
    for (unsigned i = 0; i < threads; i++)
        self.workers[i].top =
            (tn_top_rows){ctx, &self.layout, plan->needed, .memory = self.top_memory / threads};

    tn_status status = take_input(&self, &arena);
    size_t held = self.has_started && status == TN_OK ? tn_store_footprint(&self.sorter.store) : 0;
    for (unsigned i = 0; i < threads; i++) {
        held += self.workers[i].top.buffer.capacity;
        tn_top_rows_free(&self.workers[i].top);
    }
    plan->stats->peak_memory = tn_max(plan->stats->peak_memory, held);
    tn_arena_free(ctx, &arena);
    if (status == TN_OK && self.has_started)
        status = tn_sorter_drain(&self.sorter, plan->memory, sink);
    tn_sorter_destroy(&self.sorter);
    return status;
}

tn_sort *tn_sort_new(const tn_operator *input, uint64_t needed) {
    tn_context *ctx = input->ctx;
    tn_sort *self = TN_NEW(ctx, &ctx->arena, tn_sort, 1);
    tn_sort_stats *stats = TN_NEW(ctx, &ctx->arena, tn_sort_stats, 1);
    if (!self || !stats) return NULL;
    tn_schema schema = {input->schema.count - 1, input->schema.fields};
    tn_estimate estimate = input->estimate;
    double morsels = estimate.rows * tn_schema_width(input->schema) / MORSEL_BYTES;
    estimate.morsels = morsels < TN_MAX_PARTITIONS ? (size_t)morsels + 1 : TN_MAX_PARTITIONS;
    *self = (tn_sort){{run, ctx, schema, estimate, false}, input, .needed = needed, .stats = stats};
    return self;
}
