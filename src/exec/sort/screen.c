#include "exec/sort/screen.h"

typedef struct {
    _Alignas(TN_CACHE_LINE) tn_vectors kept;
    int64_t *lowest; /* a heap with the highest of them first; at the start all are INT64_MAX */
} screening_worker;

typedef struct {
    tn_stage stage;
    const tn_screen *plan;
    screening_worker *workers;
} screening;

static void replace_highest(int64_t *heap, size_t count, int64_t rank) {
    size_t at = 0;
    for (size_t child = 1; child < count; at = child, child = 2 * at + 1) {
        child += child + 1 < count && heap[child + 1] > heap[child];
        if (heap[child] <= rank) break;
        heap[at] = heap[child];
    }
    heap[at] = rank;
}

static TN_VECTORISED bool are_all_above(const int64_t *ranks, size_t count, int64_t bar) {
    int64_t any = 0;
    for (size_t row = 0; row < count; row++) any |= ranks[row] <= bar;
    return !any;
}

static tn_status push(tn_sink *sink, unsigned worker, const tn_batch *batch) {
    const screening *self = (screening *)sink;
    screening_worker *own = &self->workers[worker];
    tn_sink *next = self->stage.next;
    if (!own->lowest) return next->push(next, worker, batch);
    const size_t width = self->plan->op.schema.count;
    const tn_column column = batch->columns[width];
    const int64_t *ranks = column.values;
    if (!column.validity && are_all_above(ranks, batch->count, *own->lowest)) return TN_OK;
    uint16_t rows[TN_BATCH_ROWS];
    size_t count = 0;
    for (size_t row = 0; row < batch->count; row++) {
        if (!tn_is_null(&column, row)) {
            if (TN_LIKELY(ranks[row] > *own->lowest)) continue;
            if (ranks[row] < *own->lowest)
                replace_highest(own->lowest, self->plan->needed, ranks[row]);
        }
        rows[count++] = (uint16_t)row;
    }
    if (!count) return TN_OK;
    for (size_t i = 0; i < width; i++)
        tn_vectors_gather(&own->kept, i, &batch->columns[i], rows, count);
    return next->push(next, worker, &(tn_batch){.count = count, .columns = own->kept.columns});
}

static tn_status screen(const tn_screen *plan, tn_arena *arena, tn_sink *sink) {
    tn_context *ctx = plan->op.ctx;
    screening self = {tn_stage_of(push, sink), plan,
                      TN_NEW(ctx, arena, screening_worker, ctx->limits.threads)};
    if (!self.workers) return TN_FAILED;
    for (unsigned i = 0; tn_screen_bytes(plan) <= (double)plan->memory && i < ctx->limits.threads;
         i++) {
        screening_worker *own = &self.workers[i];
        TN_TRY(tn_vectors_init(ctx, arena, &own->kept, plan->op.schema));
        if (!(own->lowest = TN_NEW(ctx, arena, int64_t, plan->needed))) return TN_FAILED;
        for (size_t k = 0; k < plan->needed; k++) own->lowest[k] = INT64_MAX;
    }
    return plan->input->run(plan->input, &self.stage.sink);
}

static tn_status run(const tn_operator *op, tn_sink *sink) {
    tn_arena arena = {0};
    tn_status status = screen((const tn_screen *)op, &arena, sink);
    tn_arena_free(op->ctx, &arena);
    return status;
}

tn_screen *tn_screen_new(const tn_operator *input, uint64_t needed) {
    tn_screen *self = TN_NEW(input->ctx, &input->ctx->arena, tn_screen, 1);
    if (!self) return NULL;
    *self = (tn_screen){*input, input, .needed = needed};
    self->op.run = run;
    self->op.schema.count--;
    self->op.repeatable = false;
    return self;
}
