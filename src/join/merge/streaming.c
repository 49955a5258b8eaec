#include "join/merge/streaming.h"

typedef struct {
    tn_sink sink;
    tn_streaming how;
    tn_stage output;
    _Atomic uint64_t rows, waste;
    bool has_given_up; /* for all morsels from some one on */
    bool is_diverted[TN_MAX_THREADS];
} streaming;

static void begin(tn_sink *sink, unsigned worker) {
    streaming *self = (streaming *)sink;
    self->has_given_up |= self->waste > self->how.allowance + TN_READS_PER_SORT * self->rows;
    self->is_diverted[worker] = self->has_given_up;
    tn_sink_begin(self->has_given_up ? self->how.rest : &self->output.sink, worker);
}

static tn_status push(tn_sink *sink, unsigned worker, const tn_batch *batch) {
    streaming *self = (streaming *)sink;
    if (self->is_diverted[worker]) return self->how.rest->push(self->how.rest, worker, batch);
    uint64_t waste;
    TN_TRY(self->how.join(self->how.algorithm, worker, batch, &waste));
    self->rows += batch->count;
    self->waste += waste;
    return TN_OK;
}

static tn_status end(tn_sink *sink, unsigned worker) {
    streaming *self = (streaming *)sink;
    return tn_sink_end(self->is_diverted[worker] ? self->how.rest : &self->output.sink, worker);
}

tn_status tn_stream_outer(tn_sweep *sweep, tn_streaming how, bool *has_rest) {
    TN_TRY(tn_sweep_start_emitting(sweep, how.in_order));
    streaming self = {.sink = {begin, push, end},
                      .how = how,
                      .output = tn_order_stage(&sweep->emitter->order, push)};
    const tn_operator *outer = sweep->inputs[sweep->outer];
    tn_status status = outer->run(outer, &self.sink);
    sweep->join->stats->fell_back |= *has_rest = self.has_given_up;
    return status;
}
