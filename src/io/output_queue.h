/* output_queue.h: takes the buffers that workers fill, and writes them in order.
 * - Output is a sequence of turns. A turn belongs to one worker and may take several buffers.
 * - A worker whose turn has not come parks its buffer and goes on, up to its quota of buffers.
 * - Whoever hands in the buffer that is due writes it, and all that are due after it. So there is
 *   no writing thread, and never a second writer to contend for the file. */
#ifndef TN_OUTPUT_QUEUE_H
#define TN_OUTPUT_QUEUE_H

#include "io/output.h"

typedef struct tn_output_buffer tn_output_buffer;

/* One worker's end of the queue. It writes at `cursor`, up to `limit`, which slack follows. */
typedef struct {
    _Alignas(TN_CACHE_LINE) char *cursor;
    char *limit;
    tn_output_buffer *filling, *spare, *first_parked, *last_parked;
    uint64_t turn;
    bool has_turn;
} tn_output_lane;

typedef struct {
    tn_context *ctx;
    tn_output *output;
    tn_text preface; /* goes before the first buffer, so a run that fails early writes nothing */
    tn_output_lane *lanes;
    tn_arena arena;
    _Atomic uint64_t next_turn;
    pthread_mutex_t lock;
    uint64_t due;
    bool writing;
    tn_status status; /* once it is not TN_OK, buffers are dropped */
    tn_counter freed;
} tn_output_queue;

TN_CHECKED tn_status tn_output_queue_init(tn_context *ctx, tn_output_queue *queue,
                                          tn_output *output);
void tn_output_queue_destroy(tn_output_queue *queue);

/* Takes the next turn now. Otherwise a lane takes one when it first hands a buffer in. */
void tn_output_queue_take_turn(tn_output_queue *queue, tn_output_lane *lane);

/* Hands in what the lane holds, if anything, and gives it an empty buffer. */
TN_CHECKED tn_status tn_output_queue_renew(tn_output_queue *queue, tn_output_lane *lane);

/* Hands in what the lane holds, and ends its turn. The lane is left with no room. */
TN_CHECKED tn_status tn_output_queue_end_turn(tn_output_queue *queue, tn_output_lane *lane);

/* After the last turn: writes the preface if nothing else has. */
TN_CHECKED tn_status tn_output_queue_finish(tn_output_queue *queue);

#endif
