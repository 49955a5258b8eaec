#include "join/merge/file_merge.h"

#include "join/merge/file_merger.h"
#include "join/merge/streaming.h"

typedef struct {
    const tn_sweep *sweep;
    const tn_key_directory *directory;
    size_t worker_memory;
    tn_file_merger *workers;
} merging;

static tn_status merge(void *argument, unsigned worker, const tn_batch *batch, uint64_t *waste) {
    const merging *self = argument;
    tn_file_merger *own = &self->workers[worker];
    if (!own->sweep)
        TN_TRY(tn_file_merger_open(own, self->sweep, self->directory, self->worker_memory));
    TN_TRY(tn_file_merger_push(own, worker, batch));
    *waste = own->cursor.waste;
    own->cursor.waste = 0;
    return TN_OK;
}

tn_status tn_merge_with_file(tn_sweep *sweep, const tn_key_directory *directory, size_t memory,
                             tn_sink *rest, bool *has_rest) {
    tn_context *ctx = sweep->ctx;
    tn_arena arena = {0};
    merging self = {sweep, directory, memory / ctx->limits.threads,
                    TN_NEW(ctx, &arena, tn_file_merger, ctx->limits.threads)};
    if (!self.workers) return TN_FAILED;
    /* Giving up means sorting the inner rows too. */
    const tn_streaming how = {merge, &self, true, TN_READS_PER_SORT * directory->rows, rest};
    tn_status status = tn_stream_outer(sweep, how, has_rest);
    size_t held = tn_key_directory_footprint(directory);
    for (unsigned i = 0; i < ctx->limits.threads; i++) {
        held += self.workers[i].held.capacity;
        tn_count_rows_read(sweep, tn_other(sweep->outer), self.workers[i].cursor.rows_read);
        tn_file_merger_close(&self.workers[i]);
    }
    tn_sweep_note_memory(sweep, held);
    tn_arena_free(ctx, &arena);
    return status;
}
