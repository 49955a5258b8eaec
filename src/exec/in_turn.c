#include "exec/in_turn.h"

#include "exec/turns.h"

typedef struct {
    tn_sink sink;
    tn_turns turns;
    tn_batch_taker *take;
    void *argument;
    tn_status status; /* nothing is taken after a failure */
} taking;

static void begin(tn_sink *sink, unsigned worker) {
    tn_turn_take(&((taking *)sink)->turns, worker);
}

static tn_status push(tn_sink *sink, unsigned worker, const tn_batch *batch) {
    taking *self = (taking *)sink;
    tn_turn_await(&self->turns, worker);
    if (self->status == TN_OK) self->status = self->take(self->argument, batch);
    return self->status;
}

static tn_status end(tn_sink *sink, unsigned worker) {
    tn_turn_end(&((taking *)sink)->turns, worker);
    return TN_OK;
}

tn_status tn_run_in_turn(const tn_operator *rows, tn_batch_taker *take, void *argument) {
    taking self = {{begin, push, end}, .take = take, .argument = argument};
    return rows->run(rows, &self.sink);
}
