#include "write/queued.h"

static void begin(tn_sink *sink, unsigned worker) {
    tn_queued_writer *self = (tn_queued_writer *)sink;
    if (self->result.ordered) tn_output_queue_take_turn(&self->queue, &self->queue.lanes[worker]);
}

static tn_status end(tn_sink *sink, unsigned worker) {
    tn_output_queue *queue = &((tn_queued_writer *)sink)->queue;
    return tn_output_queue_end_turn(queue, &queue->lanes[worker]);
}

static tn_status finish(tn_writer *writer) {
    tn_output_queue *queue = &((tn_queued_writer *)writer)->queue;
    TN_TRY(tn_output_queue_finish(queue));
    return tn_output_end_aligning(queue->output);
}

static void destroy(tn_writer *writer) {
    tn_output_queue *queue = &((tn_queued_writer *)writer)->queue;
    tn_output_end_aligning(queue->output); /* after a failure, the last row is not left torn */
    tn_output_queue_destroy(queue);
}

tn_status tn_queued_writer_init(tn_context *ctx, tn_queued_writer *self,
                                tn_status (*push)(tn_sink *, unsigned, const tn_batch *),
                                const tn_result *result, tn_output *output) {
    self->writer = (tn_writer){.sink = {begin, push, end}, .finish = finish, .destroy = destroy};
    self->result = *result;
    tn_output_begin_aligning(output);
    return tn_output_queue_init(ctx, &self->queue, output);
}
