#include "exec/limit.h"

#include "exec/turns.h"

typedef struct {
    tn_operator op;
    const tn_operator *input;
    uint64_t offset, count;
} stretch;

/* Workers read ahead. A morsel's error is held back until it is known that its rows are wanted. */
typedef struct {
    tn_error error, *before;
} held_error;

typedef struct {
    tn_stage stage;
    tn_context *ctx;
    held_error *held; /* by worker */
    tn_turns turns;
    /* These belong to the worker whose turn it is. */
    uint64_t to_skip, to_give;
    bool has_given_all;
    tn_vectors vectors;
    atomic_bool sink_has_stopped;
} limiting;

static tn_status note(limiting *self, tn_status from_sink) {
    if (from_sink == TN_STOP) self->sink_has_stopped = true;
    return from_sink;
}

static void begin(tn_sink *sink, unsigned worker) {
    limiting *self = (limiting *)sink;
    tn_turn_take(&self->turns, worker);
    tn_sink_begin(self->stage.next, worker);
    self->held[worker].before = tn_divert_errors(&self->held[worker].error);
}

static const tn_column *columns_from(tn_vectors *vectors, const tn_batch *batch, size_t first) {
    if (!first) return batch->columns;
    tn_selection all;
    tn_select_all(&all, batch->count);
    for (size_t i = 0; i < vectors->schema.count; i++)
        tn_vectors_gather(vectors, i, &batch->columns[i], all.rows + first, batch->count - first);
    return vectors->columns;
}

static tn_status push(tn_sink *sink, unsigned worker, const tn_batch *batch) {
    limiting *self = (limiting *)sink;
    tn_turn_await(&self->turns, worker);
    size_t skipped = tn_min(self->to_skip, batch->count);
    size_t given = tn_min(self->to_give, batch->count - skipped);
    self->to_skip -= skipped;
    self->to_give -= given;
    if (given) {
        tn_batch part = {.count = given, .columns = columns_from(&self->vectors, batch, skipped)};
        TN_TRY(note(self, self->stage.next->push(self->stage.next, worker, &part)));
    }
    self->has_given_all |= given && !self->to_give;
    return self->to_give ? TN_OK : TN_STOP;
}

static tn_status end(tn_sink *sink, unsigned worker) {
    limiting *self = (limiting *)sink;
    const tn_error *error = &self->held[worker].error;
    tn_divert_errors(self->held[worker].before);
    tn_turn_await(&self->turns, worker);
    bool is_done = self->has_given_all;
    if (error->raised && !is_done)
        tn_raise(self->ctx, error->misuse, NULL, error->line, "%s", error->message);
    tn_turn_end(&self->turns, worker);
    TN_TRY(note(self, tn_sink_end(self->stage.next, worker)));
    return is_done ? TN_STOP : TN_OK;
}

static tn_status run(const tn_operator *op, tn_sink *sink) {
    const stretch *plan = (const stretch *)op;
    if (!plan->count) return TN_OK;
    tn_context *ctx = op->ctx;
    tn_arena arena = {0};
    limiting self = {.stage = {{begin, push, end}, sink},
                     .ctx = ctx,
                     .held = TN_NEW(ctx, &arena, held_error, ctx->limits.threads),
                     .to_skip = plan->offset,
                     .to_give = plan->count};
    if (!self.held) return TN_FAILED;
    for (unsigned i = 0; i < ctx->limits.threads; i++)
        pthread_mutex_init(&self.held[i].error.lock, NULL);
    tn_status status = TN_OK;
    if (plan->offset) status = tn_vectors_init(ctx, &arena, &self.vectors, op->schema);
    if (status == TN_OK) status = plan->input->run(plan->input, &self.stage.sink);
    tn_arena_free(ctx, &arena);
    if (status == TN_FAILED && !tn_failed(ctx)) status = TN_STOP; /* in rows that nobody wants */
    return status == TN_STOP && !self.sink_has_stopped ? TN_OK : status;
}

static tn_estimate estimate_of(tn_estimate input, uint64_t offset, uint64_t limit) {
    double rows = input.rows > (double)offset ? input.rows - (double)offset : 0;
    if (rows <= (double)limit) return (tn_estimate){rows, input.morsels, input.is_guess};
    double share = ((double)offset + (double)limit) / input.rows;
    return (tn_estimate){(double)limit, (size_t)(share * (double)input.morsels) + 1, false};
}

tn_operator *tn_limit_new(const tn_operator *input, uint64_t offset, uint64_t limit) {
    stretch *self = TN_NEW(input->ctx, &input->ctx->arena, stretch, 1);
    if (!self) return NULL;
    *self = (stretch){*input, input, offset, limit};
    self->op.run = run;
    self->op.estimate = estimate_of(input->estimate, offset, limit);
    return &self->op;
}
