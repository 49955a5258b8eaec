/* candidates.h: the candidate pairs that a sweep finds for one outer batch. */
#ifndef TN_CANDIDATES_H
#define TN_CANDIDATES_H

#include "join/sweep.h"

typedef struct {
    tn_emission emission;
    tn_pairs pairs;
    bool one_is_enough; /* the first pair of a row settles it */
} tn_candidates;

static inline void tn_candidates_begin(tn_candidates *found, const tn_sweep *sweep, unsigned worker,
                                       const tn_batch *batch) {
    tn_emission_begin(&found->emission, sweep->emitter, worker, sweep->rules, sweep->outer, batch);
    found->pairs.count = 0;
    found->one_is_enough = tn_one_row_per_key_matters(sweep->rules, tn_other(sweep->outer));
}

/* True if they must be flushed now. */
static inline TN_CHECKED bool tn_candidates_add(tn_candidates *found, size_t row, tn_row *stored) {
    found->pairs.rows[found->pairs.count] = (uint16_t)row;
    found->pairs.stored[found->pairs.count++] = stored;
    return found->pairs.count == found->emission.room;
}

static inline TN_CHECKED tn_status tn_candidates_flush(tn_candidates *found) {
    tn_status status =
        found->pairs.count ? tn_emission_add(&found->emission, &found->pairs) : TN_OK;
    found->pairs.count = 0;
    return status;
}

/* For a row that has just had a pair added. */
static inline bool tn_candidates_suffice(const tn_candidates *found, size_t row) {
    return found->one_is_enough ||
           (!found->pairs.count && tn_emission_is_settled(&found->emission, row));
}

#endif
