/* timeline.h: the right rows of an as-of join, where they come in the order of their bounds.
 * Such rows need no sorting and no directory, and left rows that rise too find each match close to
 * the last. A row is two words: its bound, and its one column, such as its number.
 * Where the times are a bare column and only row numbers are wanted, no timeline is made. */
#ifndef TN_TIMELINE_H
#define TN_TIMELINE_H

#include "join/range/key_groups.h"
#include "join/sweep.h"

typedef struct {
    int64_t time, value;
} tn_event;

/* Zeroed, it can be freed. */
typedef struct {
    tn_buffer events; /* those of a key are neighbours, in their input's order */
    size_t count;
    tn_key_groups groups; /* if the join has keys */
} tn_timeline;

/* Of the bound of an integer or a double. */
static inline int64_t tn_time_of(tn_text bound) {
    return (int64_t)(__builtin_bswap64(tn_load64(bound.data + 1)) ^ UINT64_C(1) << 63);
}

/* Runs the right input, which must be repeatable. `*is_made` is false if its rows prove out of
 * order, are too many for the sweep's memory, or have many keys, a long key or a NULL value. */
TN_CHECKED tn_status tn_timeline_make(tn_timeline *timeline, const tn_sweep *sweep, bool *is_made);
void tn_timeline_free(tn_context *ctx, tn_timeline *timeline);

static TN_ALWAYS_INLINE int64_t tn_bare_time(tn_bare_piece times, size_t place) {
    return times.size == sizeof(int64_t) ? ((const int64_t *)times.values)[place]
                                         : ((const int32_t *)times.values)[place];
}

TN_CHECKED tn_status tn_prove_rising(tn_context *ctx, tn_bare_column times, bool *rises);

/* Whether each left row just takes the last right row that its bound allows. */
static inline bool tn_timeline_serves(const tn_join_spec *spec) {
    return tn_rules_of(spec->kind).pairs && !spec->beyond_bounds && !tn_keeps_untaken_rows(spec) &&
           !spec->gives_sides && !spec->gives_weight;
}

/* Does the sweep by a timeline, if it can. Otherwise it has emitted nothing. */
TN_CHECKED tn_status tn_sweep_timeline(tn_sweep *sweep, bool *is_done);

#endif
