/* output_queue.h: takes the buffers that workers fill, and writes them in turns. */
#ifndef TN_OUTPUT_QUEUE_H
#define TN_OUTPUT_QUEUE_H

#include "io/output.h"
#include "io/turn_queue.h"

typedef struct tn_output_buffer tn_output_buffer;

/* One worker's end of the queue. It writes at `cursor`, up to `limit`, which slack follows. */
typedef struct {
    _Alignas(TN_CACHE_LINE) char *cursor;
    char *limit;
    tn_output_buffer *filling;
    unsigned worker;
} tn_output_lane;

typedef struct {
    tn_turn_queue turns;
    tn_context *ctx;
    tn_output *output;
    tn_text preface; /* goes before the first buffer, so a run that fails early writes nothing */
    tn_output_lane *lanes;
    tn_arena arena;
} tn_output_queue;

TN_CHECKED tn_status tn_output_queue_init(tn_context *ctx, tn_output_queue *queue,
                                          tn_output *output);
void tn_output_queue_destroy(tn_output_queue *queue);

static inline void tn_output_queue_take_turn(tn_output_queue *queue, const tn_output_lane *lane) {
    tn_turn_queue_take_turn(&queue->turns, lane->worker);
}

static inline bool tn_output_has_turn(const tn_output_queue *queue, const tn_output_lane *lane) {
    return queue->turns.lanes[lane->worker].has_turn;
}

/* Hands in what the lane holds, if anything, and gives it an empty buffer. */
TN_CHECKED tn_status tn_output_queue_renew(tn_output_queue *queue, tn_output_lane *lane);

/* Hands in what the lane holds, and ends its turn. The lane is left with no room. */
TN_CHECKED tn_status tn_output_queue_end_turn(tn_output_queue *queue, tn_output_lane *lane);

/* After the last turn: writes the preface if nothing else has. */
TN_CHECKED tn_status tn_output_queue_finish(tn_output_queue *queue);

#endif
