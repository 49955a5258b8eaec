/* queued.h: what the writers share whose workers each turn their own rows into lines of text.
 * In order, a turn of the queue is a morsel. Without order it is one buffer of whole rows, or ends
 * with the row that overflows a buffer, so nobody waits for a worker that is busy elsewhere. */
#ifndef TN_WRITE_QUEUED_H
#define TN_WRITE_QUEUED_H

#include "io/output_queue.h"
#include "write/writer.h"

typedef struct {
    tn_writer writer;
    tn_output_queue queue;
    tn_result result;
} tn_queued_writer;

/* `self` starts a writer that has no more to finish or destroy than this. */
TN_CHECKED tn_status tn_queued_writer_init(tn_context *ctx, tn_queued_writer *self,
                                           tn_status (*push)(tn_sink *, unsigned, const tn_batch *),
                                           const tn_result *result, tn_output *output);

/* Before a row that may take `size` bytes. */
static inline TN_CHECKED tn_status tn_queued_begin_row(tn_queued_writer *self, tn_output_lane *lane,
                                                       size_t size) {
    bool overflows = lane->cursor && lane->limit - lane->cursor < (ptrdiff_t)size;
    return overflows && !self->result.ordered ? tn_output_queue_end_turn(&self->queue, lane)
                                              : TN_OK;
}

static inline TN_CHECKED tn_status tn_queued_end_row(tn_queued_writer *self, tn_output_lane *lane) {
    return !self->result.ordered && tn_output_has_turn(&self->queue, lane)
               ? tn_output_queue_end_turn(&self->queue, lane)
               : TN_OK;
}

#endif
