#include "exec/meter.h"

typedef struct {
    tn_operator op;
    const tn_operator *input;
    tn_reading *reading;
} meter;

/* Workers count apart, or they would contend for one cache line at every batch. */
typedef struct {
    _Alignas(TN_CACHE_LINE) uint64_t rows; /* after its first batch */
    bool has_begun;
} tally;

typedef struct {
    tn_stage stage;
    tn_reading *reading;
    tally *workers;
} counting;

static tn_status push(tn_sink *sink, unsigned worker, const tn_batch *batch) {
    counting *self = (counting *)sink;
    if (self->workers[worker].has_begun)
        self->workers[worker].rows += batch->count;
    else if (atomic_fetch_add(&self->reading->rows, batch->count) == 0)
        self->reading->first_row = tn_now();
    self->workers[worker].has_begun = true;
    return self->stage.next->push(self->stage.next, worker, batch);
}

static tn_status run(const tn_operator *op, tn_sink *sink) {
    const meter *self = (const meter *)op;
    tn_reading *reading = self->reading;
    const unsigned threads = op->ctx->limits.threads;
    tn_arena arena = {0};
    counting stage = {tn_stage_of(push, sink), reading, TN_NEW(op->ctx, &arena, tally, threads)};
    if (!stage.workers) return TN_FAILED;
    tn_status status = self->input->run(self->input, &stage.stage.sink);
    for (unsigned i = 0; i < threads; i++) reading->rows += stage.workers[i].rows;
    tn_arena_free(op->ctx, &arena);
    reading->runs++;
    reading->was_stopped = status == TN_STOP;
    reading->last_row = tn_now();
    if (!reading->rows) reading->first_row = reading->last_row;
    return status;
}

const tn_operator *tn_meter_new(const tn_operator *input, tn_reading *reading) {
    meter *self = TN_NEW(input->ctx, &input->ctx->arena, meter, 1);
    if (!self) return NULL;
    *self = (meter){*input, input, reading};
    self->op.run = run;
    return &self->op;
}
