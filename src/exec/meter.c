#include "exec/meter.h"

typedef struct {
    tn_operator op;
    const tn_operator *input;
    tn_reading *reading;
} meter;

typedef struct {
    tn_stage stage;
    tn_reading *reading;
} counting;

static tn_status push(tn_sink *sink, unsigned worker, const tn_batch *batch) {
    counting *self = (counting *)sink;
    if (atomic_fetch_add(&self->reading->rows, batch->count) == 0)
        self->reading->first_row = tn_now();
    return self->stage.next->push(self->stage.next, worker, batch);
}

static tn_status run(const tn_operator *op, tn_sink *sink) {
    const meter *self = (const meter *)op;
    tn_reading *reading = self->reading;
    counting stage = {tn_stage_of(push, sink), reading};
    tn_status status = self->input->run(self->input, &stage.stage.sink);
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
