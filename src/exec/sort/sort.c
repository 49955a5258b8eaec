#include "exec/sort/sort.h"

#include "exec/sort/lazy_sorter.h"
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
    tn_lazy_sorter lazy;
} sorting;

static tn_sort_settings settings_for(const sorting *self) {
    const tn_sort *plan = self->plan;
    return (tn_sort_settings){
        .layout = &self->layout,
        .memory = (plan->memory - self->top_memory) / 4 * 3,
        .drain_memory = plan->memory,
        .rows = self->top_memory ? (double)(plan->needed * plan->op.ctx->limits.threads)
                                 : plan->input->estimate.rows,
        .width = tn_schema_width(plan->input->schema),
        .stats = plan->stats,
    };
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
    tn_batch keyed = {batch->count, batch->columns, &keys, .positions = own->numbering.positions};
    tn_selection rows;
    if (self->top_memory)
        TN_TRY(tn_top_rows_add(&own->top, &keyed, &rows));
    else
        tn_select_all(&rows, batch->count);
    return tn_lazy_sorter_add(&self->lazy, worker, &keyed, &rows);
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
        TN_TRY(tn_lazy_sorter_add(&self->lazy, 0, &batch, &all));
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
                    .workers = TN_NEW(ctx, &arena, sorting_worker, threads)};
    if (!self.workers) return TN_FAILED;
    self.top_memory = top_memory_for(plan, &self.layout);
    self.lazy = tn_lazy_sorter_of(ctx, settings_for(&self));
    plan->stats->top_n = self.top_memory > 0;
    for (unsigned i = 0; i < threads; i++)
        self.workers[i].top =
            (tn_top_rows){ctx, &self.layout, plan->needed, .memory = self.top_memory / threads};

    tn_status status = take_input(&self, &arena);
    size_t held =
        status == TN_OK && self.lazy.has_started ? tn_store_footprint(&self.lazy.sorter.store) : 0;
    for (unsigned i = 0; i < threads; i++) {
        held += self.workers[i].top.buffer.capacity;
        tn_top_rows_free(&self.workers[i].top);
    }
    plan->stats->peak_memory = tn_max(plan->stats->peak_memory, held);
    tn_arena_free(ctx, &arena);
    if (status == TN_OK) status = tn_lazy_sorter_drain(&self.lazy, plan->memory, sink);
    tn_lazy_sorter_destroy(&self.lazy);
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
