/* turn_queue.h: takes the parcels that workers make, and delivers them in order.
 * - A result is a sequence of turns. A turn belongs to one worker and may take several parcels.
 * - A worker whose turn has not come parks its parcel and goes on, up to its quota.
 * - Whoever hands in the parcel that is due delivers it, and all that are due after it. So there is
 *   no thread for that, and never two deliveries at once.
 * - Parcels are made beforehand, so ending a turn cannot fail and hold up the turns after it. */
#ifndef TN_TURN_QUEUE_H
#define TN_TURN_QUEUE_H

#include "base/context.h"

/* Starts the owner's own kind of parcel, of which the rest is zeroed at first. */
typedef struct tn_parcel tn_parcel;
struct tn_parcel {
    tn_parcel *next;
    uint64_t turn;
    size_t bytes;
    bool ends_turn;
};

/* One worker's. */
typedef struct {
    _Alignas(TN_CACHE_LINE) tn_parcel *spare, *first_parked, *last_parked;
    size_t parked_bytes;
    uint64_t turn;
    bool has_turn;
    tn_counter delivered;
} tn_turn_lane;

typedef struct tn_turn_queue tn_turn_queue;

typedef struct {
    size_t parcel_size;
    size_t parcels, most_bytes; /* a worker's quota: it waits while it has parked all, or more */
    /* Gets each parcel once, with the status so far, and returns the new one. Unless that is TN_OK,
     * it only drops what the parcel holds. */
    tn_status (*deliver)(tn_turn_queue *queue, tn_parcel *parcel, tn_status status);
    /* May be NULL: does other work for a worker that would wait. False if there is none. */
    bool (*assist)(tn_turn_queue *queue);
} tn_turn_settings;

struct tn_turn_queue {
    tn_context *ctx;
    tn_turn_settings settings;
    tn_turn_lane *lanes;
    _Atomic uint64_t next_turn;
    pthread_mutex_t lock;
    uint64_t due;
    bool is_delivering;
    _Atomic tn_status status;
    tn_counter delivered;
};

TN_CHECKED tn_status tn_turn_queue_init(tn_context *ctx, tn_arena *arena, tn_turn_queue *queue,
                                        tn_turn_settings settings);

/* Takes the next turn now. Otherwise a worker takes one when it first hands a parcel in. Each turn
 * must be ended, and the queue is empty once they all are. */
void tn_turn_queue_take_turn(tn_turn_queue *queue, unsigned worker);

/* A parcel to fill, once the worker is within its quota. It must be handed in. */
tn_parcel *tn_turn_queue_spare(tn_turn_queue *queue, unsigned worker);

/* Returns the status of the deliveries so far. */
TN_CHECKED tn_status tn_turn_queue_hand_in(tn_turn_queue *queue, unsigned worker, tn_parcel *parcel,
                                           size_t bytes, bool ends_turn);

#endif
