#include "io/output_queue.h"

struct tn_output_buffer {
    tn_output_buffer *next;
    tn_buffer bytes;
    size_t size;
    uint64_t turn;
    bool ends_turn;
};

/* Nothing is allocated to end a turn, so that cannot fail and hold up the turns after it. */
static tn_output_buffer *new_buffers(tn_output_queue *queue) {
    size_t count = queue->ctx->limits.output_buffers;
    tn_output_buffer *buffers = TN_NEW(queue->ctx, &queue->arena, tn_output_buffer, count);
    for (size_t i = 1; buffers && i < count; i++) buffers[i - 1].next = &buffers[i];
    return buffers;
}

tn_status tn_output_queue_init(tn_context *ctx, tn_output_queue *queue, tn_output *output) {
    *queue = (tn_output_queue){
        .ctx = ctx, .output = output, .lock = PTHREAD_MUTEX_INITIALIZER, .freed = TN_COUNTER_INIT};
    queue->lanes = TN_NEW(ctx, &queue->arena, tn_output_lane, ctx->limits.threads);
    if (!queue->lanes) return TN_FAILED;
    for (unsigned worker = 0; worker < ctx->limits.threads; worker++)
        if (!(queue->lanes[worker].spare = new_buffers(queue))) return TN_FAILED;
    return TN_OK;
}

void tn_output_queue_destroy(tn_output_queue *queue) {
    for (unsigned worker = 0; queue->lanes && worker < queue->ctx->limits.threads; worker++) {
        tn_output_lane *lane = &queue->lanes[worker];
        assert(!lane->filling && !lane->first_parked);
        for (tn_output_buffer *buffer = lane->spare; buffer; buffer = buffer->next)
            tn_buffer_free(queue->ctx, &buffer->bytes);
    }
    tn_arena_free(queue->ctx, &queue->arena);
}

void tn_output_queue_take_turn(tn_output_queue *queue, tn_output_lane *lane) {
    lane->turn = queue->next_turn++;
    lane->has_turn = true;
}

static tn_output_lane *lane_that_is_due(const tn_output_queue *queue) {
    for (unsigned worker = 0; worker < queue->ctx->limits.threads; worker++) {
        const tn_output_buffer *first = queue->lanes[worker].first_parked;
        if (first && first->turn == queue->due) return &queue->lanes[worker];
    }
    return NULL;
}

static tn_status write_preface(tn_output_queue *queue) {
    tn_text preface = queue->preface;
    queue->preface.size = 0;
    return preface.size ? tn_output_write(queue->output, preface) : TN_OK;
}

/* Called with the lock held, which it drops while writing. */
static void write_what_is_due(tn_output_queue *queue) {
    queue->writing = true;
    for (tn_output_lane *lane; (lane = lane_that_is_due(queue));) {
        tn_output_buffer *buffer = lane->first_parked;
        if (tn_failed(queue->ctx)) queue->status = TN_FAILED;
        if (buffer->size && queue->status == TN_OK) {
            pthread_mutex_unlock(&queue->lock);
            tn_text bytes = {buffer->bytes.data, buffer->size};
            tn_status status = write_preface(queue);
            if (status == TN_OK) status = tn_output_write(queue->output, bytes);
            pthread_mutex_lock(&queue->lock);
            queue->status = status;
        }
        queue->due += buffer->ends_turn;
        lane->first_parked = buffer->next;
        buffer->next = lane->spare;
        lane->spare = buffer;
        tn_counter_raise(&queue->freed);
    }
    queue->writing = false;
}

/* Called with the lock held. */
static tn_output_buffer *take_spare(tn_output_queue *queue, tn_output_lane *lane) {
    while (!lane->spare) {
        uint64_t next = queue->freed.value + 1;
        pthread_mutex_unlock(&queue->lock);
        if (!tn_output_assist(queue->output)) tn_counter_await(&queue->freed, next);
        pthread_mutex_lock(&queue->lock);
    }
    tn_output_buffer *buffer = lane->spare;
    lane->spare = buffer->next;
    return buffer;
}

/* Called with the lock held. */
static void hand_in(tn_output_queue *queue, tn_output_lane *lane, bool ends_turn) {
    tn_output_buffer *buffer = lane->filling;
    if (!lane->has_turn) tn_output_queue_take_turn(queue, lane);
    buffer->size = lane->cursor ? (size_t)(lane->cursor - buffer->bytes.data) : 0;
    buffer->turn = lane->turn;
    buffer->ends_turn = ends_turn;
    buffer->next = NULL;
    *(lane->first_parked ? &lane->last_parked->next : &lane->first_parked) = buffer;
    lane->last_parked = buffer;
    lane->filling = NULL;
    lane->cursor = lane->limit = NULL;
    lane->has_turn = !ends_turn;
    if (!queue->writing) write_what_is_due(queue);
}

tn_status tn_output_queue_renew(tn_output_queue *queue, tn_output_lane *lane) {
    pthread_mutex_lock(&queue->lock);
    if (lane->filling) hand_in(queue, lane, false);
    lane->filling = take_spare(queue, lane);
    tn_status status = queue->status;
    pthread_mutex_unlock(&queue->lock);
    TN_TRY(status);
    while (tn_output_assist(queue->output)) continue;
    size_t size = queue->ctx->limits.output_size - TN_SLACK;
    TN_TRY(tn_buffer_reserve(queue->ctx, &lane->filling->bytes, size));
    lane->cursor = lane->filling->bytes.data;
    lane->limit = lane->cursor + size;
    return TN_OK;
}

tn_status tn_output_queue_end_turn(tn_output_queue *queue, tn_output_lane *lane) {
    pthread_mutex_lock(&queue->lock);
    if (!lane->filling && lane->has_turn) lane->filling = take_spare(queue, lane);
    if (lane->filling) hand_in(queue, lane, true);
    tn_status status = queue->status;
    pthread_mutex_unlock(&queue->lock);
    return status;
}

tn_status tn_output_queue_finish(tn_output_queue *queue) {
    return queue->status == TN_OK ? write_preface(queue) : queue->status;
}
