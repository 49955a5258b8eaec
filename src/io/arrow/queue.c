#include "io/arrow/queue.h"

tn_status tn_arrow_queue_init(tn_context *ctx, tn_arena *arena, tn_arrow_queue *queue,
                              tn_arrow_consumer *consumer, size_t most_bytes) {
    *queue = (tn_arrow_queue){ctx,
                              consumer,
                              most_bytes,
                              TN_NEW(ctx, arena, tn_parcel_lane, ctx->limits.threads),
                              .lock = PTHREAD_MUTEX_INITIALIZER,
                              .delivered = TN_COUNTER_INIT};
    return queue->lanes ? TN_OK : TN_FAILED;
}

static tn_parcel *first_of(tn_parcel_lane *lane) {
    return lane->taken < lane->added ? &lane->parked[lane->taken % TN_PARKED_ARRAYS] : NULL;
}

static tn_parcel_lane *lane_that_is_due(const tn_arrow_queue *queue) {
    for (tn_parcel_lane *lane = queue->lanes; lane < queue->lanes + queue->ctx->limits.threads;
         lane++)
        if (first_of(lane) && first_of(lane)->turn == queue->due) return lane;
    return NULL;
}

/* Called with the lock held, which it drops while the consumer has an array. */
static void deliver(tn_arrow_queue *queue) {
    queue->is_delivering = true;
    for (tn_parcel_lane *lane; (lane = lane_that_is_due(queue));) {
        tn_parcel *parcel = first_of(lane);
        tn_status status = queue->status;
        pthread_mutex_unlock(&queue->lock);
        /* What follows a failed morsel would follow a gap. */
        if (status == TN_OK && tn_failed(queue->ctx)) status = TN_FAILED;
        if (status == TN_OK && parcel->array.release)
            status = queue->consumer->take(queue->consumer, &parcel->array);
        else
            tn_arrow_release(&parcel->array);
        pthread_mutex_lock(&queue->lock);
        queue->status = status;
        queue->due += parcel->ends_turn;
        lane->bytes -= parcel->bytes;
        lane->taken++;
        tn_counter_raise(&queue->delivered);
    }
    queue->is_delivering = false;
}

tn_status tn_arrow_queue_add(tn_arrow_queue *queue, unsigned worker, tn_parcel parcel) {
    tn_parcel_lane *lane = &queue->lanes[worker];
    pthread_mutex_lock(&queue->lock);
    lane->parked[lane->added++ % TN_PARKED_ARRAYS] = parcel;
    lane->bytes += parcel.bytes;
    if (!queue->is_delivering) deliver(queue);
    while (lane->added - lane->taken == TN_PARKED_ARRAYS || lane->bytes > queue->most_bytes) {
        uint64_t next = queue->delivered.value + 1;
        pthread_mutex_unlock(&queue->lock);
        tn_counter_await(&queue->delivered, next);
        pthread_mutex_lock(&queue->lock);
    }
    tn_status status = queue->status;
    pthread_mutex_unlock(&queue->lock);
    return status;
}
