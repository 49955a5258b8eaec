#include "exec/operator.h"

typedef struct {
    tn_context *ctx;
    tn_source *source;
    tn_sink *sink;
    pthread_mutex_t lock;
    atomic_bool halted;
} pump;

/* A claimed morsel is always seen through, even after a failure elsewhere. So workers that wait
 * for earlier morsels need no waking, and the first fault in an input is the one that is found. */
static tn_status pump_morsels(void *argument, unsigned worker) {
    pump *self = argument;
    for (bool claimed = true; claimed;) {
        tn_status status = tn_check_cancelled(self->ctx);
        claimed = false;
        if (status == TN_OK && !self->halted && self->source->tend)
            self->source->tend(self->source);
        tn_lock_promptly(&self->lock);
        if (status == TN_OK && !self->halted)
            status = self->source->claim(self->source, worker, &claimed);
        if (status != TN_OK) self->halted = true;
        if (claimed) tn_sink_begin(self->sink, worker);
        pthread_mutex_unlock(&self->lock);
        if (claimed) {
            status = self->source->produce(self->source, worker, self->sink);
            tn_status ended = tn_sink_end(self->sink, worker);
            if (status != TN_FAILED && ended != TN_OK) status = ended;
        }
        if (status != TN_OK) {
            self->halted = true;
            return status;
        }
    }
    return TN_OK;
}

tn_status tn_pump(tn_context *ctx, tn_source *source, tn_sink *sink) {
    pump self = {.ctx = ctx, .source = source, .sink = sink, .lock = PTHREAD_MUTEX_INITIALIZER};
    return tn_parallel(ctx, source->workers, pump_morsels, &self);
}

static void pass_begin(tn_sink *sink, unsigned worker) {
    tn_sink_begin(((tn_stage *)sink)->next, worker);
}

static tn_status pass_end(tn_sink *sink, unsigned worker) {
    return tn_sink_end(((tn_stage *)sink)->next, worker);
}

tn_stage tn_stage_of(tn_status (*push)(tn_sink *, unsigned, const tn_batch *), tn_sink *next) {
    return (tn_stage){{pass_begin, push, pass_end}, next};
}
