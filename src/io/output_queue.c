#include "io/output_queue.h"

struct tn_output_buffer {
    tn_parcel parcel;
    tn_buffer bytes;
};

static tn_status write_preface(tn_output_queue *queue) {
    tn_text preface = queue->preface;
    queue->preface.size = 0;
    return preface.size ? tn_output_write(queue->output, preface) : TN_OK;
}

static tn_status write_buffer(tn_turn_queue *turns, tn_parcel *parcel, tn_status status) {
    tn_output_queue *queue = (tn_output_queue *)turns;
    if (status != TN_OK || !parcel->bytes) return status;
    TN_TRY(write_preface(queue));
    return tn_output_write(queue->output,
                           (tn_text){((tn_output_buffer *)parcel)->bytes.data, parcel->bytes});
}

static bool assist(tn_turn_queue *turns) {
    return tn_output_assist(((tn_output_queue *)turns)->output);
}

tn_status tn_output_queue_init(tn_context *ctx, tn_output_queue *queue, tn_output *output) {
    *queue = (tn_output_queue){.ctx = ctx, .output = output};
    queue->lanes = TN_NEW(ctx, &queue->arena, tn_output_lane, ctx->limits.threads);
    if (!queue->lanes) return TN_FAILED;
    for (unsigned i = 0; i < ctx->limits.threads; i++) queue->lanes[i].worker = i;
    return tn_turn_queue_init(ctx, &queue->arena, &queue->turns,
                              (tn_turn_settings){sizeof(tn_output_buffer),
                                                 ctx->limits.output_buffers, SIZE_MAX, write_buffer,
                                                 output->compressor ? assist : NULL});
}

void tn_output_queue_destroy(tn_output_queue *queue) {
    for (unsigned i = 0; queue->turns.lanes && i < queue->ctx->limits.threads; i++) {
        assert(!queue->lanes[i].filling && !queue->turns.lanes[i].first_parked);
        for (tn_parcel *parcel = queue->turns.lanes[i].spare; parcel; parcel = parcel->next)
            tn_buffer_free(queue->ctx, &((tn_output_buffer *)parcel)->bytes);
    }
    tn_arena_free(queue->ctx, &queue->arena);
}

static void take_spare(tn_output_queue *queue, tn_output_lane *lane) {
    lane->filling = (tn_output_buffer *)tn_turn_queue_spare(&queue->turns, lane->worker);
}

static tn_status hand_in(tn_output_queue *queue, tn_output_lane *lane, bool ends_turn) {
    tn_output_buffer *buffer = lane->filling;
    const size_t size = lane->cursor ? (size_t)(lane->cursor - buffer->bytes.data) : 0;
    lane->filling = NULL;
    lane->cursor = lane->limit = NULL;
    return tn_turn_queue_hand_in(&queue->turns, lane->worker, &buffer->parcel, size, ends_turn);
}

tn_status tn_output_queue_renew(tn_output_queue *queue, tn_output_lane *lane) {
    if (lane->filling) TN_TRY(hand_in(queue, lane, false));
    take_spare(queue, lane);
    while (tn_output_assist(queue->output)) continue;
    size_t size = queue->ctx->limits.output_size - TN_SLACK;
    TN_TRY(tn_buffer_reserve(queue->ctx, &lane->filling->bytes, size));
    lane->cursor = lane->filling->bytes.data;
    lane->limit = lane->cursor + size;
    return TN_OK;
}

tn_status tn_output_queue_end_turn(tn_output_queue *queue, tn_output_lane *lane) {
    if (!lane->filling && tn_output_has_turn(queue, lane)) take_spare(queue, lane);
    return lane->filling ? hand_in(queue, lane, true) : queue->turns.status;
}

tn_status tn_output_queue_finish(tn_output_queue *queue) {
    TN_TRY(queue->turns.status);
    return write_preface(queue);
}
