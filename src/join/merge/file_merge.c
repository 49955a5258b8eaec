#include "join/merge/file_merge.h"

#include "join/merge/file_merger.h"

/* Sorting a row costs about as much as reading it this many times. */
#define READS_PER_SORT 4

typedef struct {
    tn_sink sink;
    const tn_sweep *sweep;
    const tn_key_directory *directory;
    size_t worker_memory;
    tn_stage output;
    tn_sink *rest;
    _Atomic uint64_t outer_rows, waste;
    bool has_given_up; /* for all morsels from some one on */
    bool is_diverted[TN_MAX_THREADS];
    tn_file_merger *workers;
} streaming;

static void begin(tn_sink *sink, unsigned worker) {
    streaming *self = (streaming *)sink;
    self->has_given_up |= self->waste > READS_PER_SORT * (self->directory->rows + self->outer_rows);
    self->is_diverted[worker] = self->has_given_up;
    tn_sink_begin(self->has_given_up ? self->rest : &self->output.sink, worker);
}

static tn_status push(tn_sink *sink, unsigned worker, const tn_batch *batch) {
    streaming *self = (streaming *)sink;
    if (self->is_diverted[worker]) return self->rest->push(self->rest, worker, batch);
    tn_file_merger *own = &self->workers[worker];
    if (!own->sweep)
        TN_TRY(tn_file_merger_open(own, self->sweep, self->directory, self->worker_memory));
    TN_TRY(tn_file_merger_push(own, worker, batch));
    self->outer_rows += batch->count;
    self->waste += own->cursor.waste;
    own->cursor.waste = 0;
    return TN_OK;
}

static tn_status end(tn_sink *sink, unsigned worker) {
    streaming *self = (streaming *)sink;
    return tn_sink_end(self->is_diverted[worker] ? self->rest : &self->output.sink, worker);
}

tn_status tn_merge_with_file(tn_sweep *sweep, const tn_key_directory *directory, size_t memory,
                             tn_sink *rest, bool *has_rest) {
    tn_context *ctx = sweep->ctx;
    TN_TRY(tn_sweep_start_emitting(sweep, true));
    tn_arena arena = {0};
    streaming self = {
        .sink = {begin, push, end},
        .sweep = sweep,
        .directory = directory,
        .worker_memory = memory / ctx->limits.threads,
        .output = tn_order_stage(&sweep->emitter->order, push),
        .rest = rest,
        .workers = TN_NEW(ctx, &arena, tn_file_merger, ctx->limits.threads),
    };
    if (!self.workers) return TN_FAILED;
    const tn_operator *outer = sweep->inputs[sweep->outer];
    tn_status status = outer->run(outer, &self.sink);
    *has_rest = self.has_given_up;
    size_t held = tn_key_directory_footprint(directory);
    for (unsigned i = 0; i < ctx->limits.threads; i++) {
        held += self.workers[i].held.capacity;
        tn_count_rows_read(sweep, tn_other(sweep->outer), self.workers[i].cursor.rows_read);
        tn_file_merger_close(&self.workers[i]);
    }
    sweep->join->stats->peak_memory = tn_max(sweep->join->stats->peak_memory, held);
    tn_arena_free(ctx, &arena);
    return status;
}
