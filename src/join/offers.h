/* offers.h: offers an outer batch's rows their candidates, and no more than they need.
 * Where one match settles a row, it gets them in growing groups until one has passed. */
#ifndef TN_OFFERS_H
#define TN_OFFERS_H

#include "join/candidates.h"

/* Testing this many candidates in vain costs about as much as emitting a short batch. */
#define TN_FIRST_QUOTA 4

typedef struct {
    tn_candidates candidates;
    size_t first_quota;
    bool first_is_match; /* and settles the row */
    size_t row, given;
    size_t quota; /* how many the row is given before asking if it needs more; 0 once it does not */
} tn_offers;

static inline bool tn_one_match_settles(const tn_sweep *sweep) {
    return !sweep->rules.pairs || sweep->join->spec.as_of;
}

/* `bounds_hold` as for an emission. */
static inline void tn_offers_begin(tn_offers *self, const tn_sweep *sweep, unsigned worker,
                                   const tn_batch *batch, bool bounds_hold) {
    tn_candidates_begin(&self->candidates, sweep, worker, batch);
    self->first_quota = tn_one_match_settles(sweep) ? TN_FIRST_QUOTA : SIZE_MAX;
    self->candidates.emission.bounds_hold = bounds_hold;
    self->first_is_match =
        tn_one_match_settles(sweep) && bounds_hold && !sweep->join->spec.beyond_bounds;
}

/* Emits those made, after which their stored rows may go. */
static inline TN_CHECKED tn_status tn_offers_flush(tn_offers *self) {
    return tn_candidates_flush(&self->candidates);
}

static inline TN_CHECKED tn_status tn_offers_end(tn_offers *self) {
    TN_TRY(tn_offers_flush(self));
    return tn_emission_end(&self->candidates.emission);
}

/* Rows come in rising order. */
static inline void tn_offers_turn_to(tn_offers *self, size_t row) {
    self->row = row;
    self->given = 0;
    self->quota = self->first_quota;
}

static inline bool tn_offers_are_wanted(const tn_offers *self) { return self->quota; }

static TN_ALWAYS_INLINE TN_CHECKED tn_status tn_offer(tn_offers *self, tn_row *stored) {
    if (TN_UNLIKELY(self->given++ == self->quota)) {
        TN_TRY(tn_offers_flush(self));
        self->quota *= tn_emission_is_settled(&self->candidates.emission, self->row) ? 0 : 4;
        if (!self->quota) return TN_OK;
    }
    if (self->first_is_match) self->quota = 0;
    tn_row_prefetch(stored);
    return tn_candidates_add(&self->candidates, self->row, stored) ? tn_offers_flush(self) : TN_OK;
}

#endif
