/* turns.h: lets the workers in a sink act one at a time, in the order of their morsels.
 * A worker waits only for earlier morsels, as a sink may. */
#ifndef TN_TURNS_H
#define TN_TURNS_H

#include "base/workers.h"

typedef struct {
    tn_counter ended;
    uint64_t taken, held[TN_MAX_THREADS];
} tn_turns;

/* For a sink's begin. */
static inline void tn_turn_take(tn_turns *turns, unsigned worker) {
    turns->held[worker] = turns->taken++;
}

static inline void tn_turn_await(tn_turns *turns, unsigned worker) {
    tn_counter_await(&turns->ended, turns->held[worker]);
}

/* For a sink's end. */
static inline void tn_turn_end(tn_turns *turns, unsigned worker) {
    tn_turn_await(turns, worker);
    tn_counter_raise(&turns->ended);
}

#endif
