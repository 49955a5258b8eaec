#include "io/turn_queue.h"

static void make_spare(tn_turn_lane *lane, tn_parcel *parcel) {
    parcel->next = lane->spare;
    lane->spare = parcel;
}

tn_status tn_turn_queue_init(tn_context *ctx, tn_arena *arena, tn_turn_queue *queue,
                             tn_turn_settings settings) {
    *queue = (tn_turn_queue){ctx, settings, TN_NEW(ctx, arena, tn_turn_lane, ctx->limits.threads),
                             .lock = PTHREAD_MUTEX_INITIALIZER};
    if (!queue->lanes) return TN_FAILED;
    for (unsigned worker = 0; worker < ctx->limits.threads; worker++) {
        char *parcels = tn_arena_zeroed(ctx, arena, settings.parcels * settings.parcel_size);
        if (!parcels) return TN_FAILED;
        for (size_t i = 0; i < settings.parcels; i++)
            make_spare(&queue->lanes[worker], (tn_parcel *)(parcels + i * settings.parcel_size));
    }
    return TN_OK;
}

void tn_turn_queue_take_turn(tn_turn_queue *queue, unsigned worker) {
    queue->lanes[worker].turn = queue->next_turn++;
    queue->lanes[worker].has_turn = true;
}

/* What a waiting worker watches: its own deliveries, unless any may bring work to assist with. */
static tn_counter *deliveries_for(tn_turn_queue *queue, tn_turn_lane *lane) {
    return queue->settings.assist ? &queue->delivered : &lane->delivered;
}

tn_parcel *tn_turn_queue_spare(tn_turn_queue *queue, unsigned worker) {
    tn_turn_lane *lane = &queue->lanes[worker];
    pthread_mutex_lock(&queue->lock);
    while (!lane->spare || lane->parked_bytes > queue->settings.most_bytes) {
        const uint64_t next = deliveries_for(queue, lane)->value + 1;
        pthread_mutex_unlock(&queue->lock);
        if (!queue->settings.assist || !queue->settings.assist(queue))
            tn_counter_await(deliveries_for(queue, lane), next);
        pthread_mutex_lock(&queue->lock);
    }
    tn_parcel *parcel = lane->spare;
    lane->spare = parcel->next;
    pthread_mutex_unlock(&queue->lock);
    return parcel;
}

static tn_turn_lane *lane_that_is_due(const tn_turn_queue *queue) {
    for (unsigned worker = 0; worker < queue->ctx->limits.threads; worker++) {
        const tn_parcel *first = queue->lanes[worker].first_parked;
        if (first && first->turn == queue->due) return &queue->lanes[worker];
    }
    return NULL;
}

/* Called with the lock held, which it drops for each delivery. */
static void deliver_what_is_due(tn_turn_queue *queue) {
    queue->is_delivering = true;
    for (tn_turn_lane *lane; (lane = lane_that_is_due(queue));) {
        tn_parcel *parcel = lane->first_parked;
        /* What follows a failed morsel would follow a gap. */
        tn_status status = tn_failed(queue->ctx) ? TN_FAILED : queue->status;
        pthread_mutex_unlock(&queue->lock);
        status = queue->settings.deliver(queue, parcel, status);
        pthread_mutex_lock(&queue->lock);
        queue->status = status;
        queue->due += parcel->ends_turn;
        lane->parked_bytes -= parcel->bytes;
        lane->first_parked = parcel->next;
        make_spare(lane, parcel);
        tn_counter_raise(deliveries_for(queue, lane));
    }
    queue->is_delivering = false;
}

tn_status tn_turn_queue_hand_in(tn_turn_queue *queue, unsigned worker, tn_parcel *parcel,
                                size_t bytes, bool ends_turn) {
    tn_turn_lane *lane = &queue->lanes[worker];
    pthread_mutex_lock(&queue->lock);
    if (!lane->has_turn) tn_turn_queue_take_turn(queue, worker);
    lane->has_turn = !ends_turn;
    *parcel = (tn_parcel){NULL, lane->turn, bytes, ends_turn};
    *(lane->first_parked ? &lane->last_parked->next : &lane->first_parked) = parcel;
    lane->last_parked = parcel;
    lane->parked_bytes += bytes;
    if (!queue->is_delivering) deliver_what_is_due(queue);
    pthread_mutex_unlock(&queue->lock);
    return queue->status;
}
