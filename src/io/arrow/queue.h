/* queue.h: takes the arrays that workers make, and gives them to a consumer in order.
 * As with buffers of text, a worker whose turn has not come parks its array and goes on, and
 * whoever hands in the one that is due delivers all that are. */
#ifndef TN_ARROW_QUEUE_H
#define TN_ARROW_QUEUE_H

#include "io/arrow/consumer.h"
#include "io/arrow/layout.h"

#define TN_PARKED_ARRAYS 64

typedef struct {
    struct ArrowArray array; /* released, if it only ends a turn */
    size_t bytes;
    uint64_t turn;
    bool ends_turn;
} tn_parcel;

typedef struct {
    tn_parcel parked[TN_PARKED_ARRAYS];
    size_t added, taken, bytes;
} tn_parcel_lane;

typedef struct {
    tn_context *ctx;
    tn_arrow_consumer *consumer;
    size_t most_bytes; /* that a worker may have parked and still go on */
    tn_parcel_lane *lanes;
    pthread_mutex_t lock;
    tn_counter delivered;
    uint64_t due;
    bool is_delivering;
    tn_status status; /* once it is not TN_OK, arrays are dropped */
} tn_arrow_queue;

TN_CHECKED tn_status tn_arrow_queue_init(tn_context *ctx, tn_arena *arena, tn_arrow_queue *queue,
                                         tn_arrow_consumer *consumer, size_t most_bytes);

/* Turns are numbered from 0, and each must be ended. The queue is empty once they all are. */
TN_CHECKED tn_status tn_arrow_queue_add(tn_arrow_queue *queue, unsigned worker, tn_parcel parcel);

#endif
