/* timeline.h: the right rows of an as-of join, where they come in the order of their bounds.
 * Such rows need no sorting and no directory, and left rows that rise too find each match close to
 * the last. A row is two words: its bound, and its one column, such as its number. */
#ifndef TN_TIMELINE_H
#define TN_TIMELINE_H

#include "join/range/key_groups.h"
#include "join/sweep.h"

typedef struct {
    uint64_t time;
    int64_t value;
} tn_event;

/* Zeroed, it can be freed. */
typedef struct {
    tn_buffer events; /* those of a key are neighbours, in their input's order */
    size_t count;
    tn_key_groups groups; /* if the join has keys */
} tn_timeline;

/* Of the bound of an integer or a double. */
static inline uint64_t tn_time_of(tn_text bound) {
    return __builtin_bswap64(tn_load64(bound.data + 1));
}

/* Runs the right input, which must be repeatable. `*is_made` is false if its rows prove out of
 * order, are too many for the sweep's memory, or have many keys, a long key or a NULL value. */
TN_CHECKED tn_status tn_timeline_make(tn_timeline *timeline, const tn_sweep *sweep, bool *is_made);
void tn_timeline_free(tn_context *ctx, tn_timeline *timeline);

/* Does the sweep by a timeline, if it can. Otherwise it has emitted nothing. */
TN_CHECKED tn_status tn_sweep_timeline(tn_sweep *sweep, bool *is_done);

#endif
