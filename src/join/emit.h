/* emit.h: decides from a batch's matches which rows a kind of join gives. */
#ifndef TN_EMIT_H
#define TN_EMIT_H

#include "join/emitter.h"

/* Emits the pairs, and the batch's rows that come out alone; left rows stay in their order. If the
 * stored side has rows that come out alone, marks those that matched, for a later tn_emit_alone. */
TN_CHECKED tn_status tn_emit_matches(tn_emitter *emitter, unsigned worker, tn_join_rules rules,
                                     tn_side side, const tn_batch *batch,
                                     const tn_matches *matches);

/* The same for matches that are known to pass the residual. */
TN_CHECKED tn_status tn_emit_true_matches(tn_emitter *emitter, unsigned worker, tn_join_rules rules,
                                          tn_side side, const tn_batch *batch,
                                          const tn_matches *matches);

/* The emitting for one batch, from candidate pairs that come a few at a time. */
typedef struct {
    tn_emitter *emitter;
    unsigned worker;
    tn_join_rules rules;
    tn_side side;
    const tn_batch *batch;
    size_t room;        /* the most pairs that may be added at once */
    tn_matches settled; /* one true match for each row that has any */
    size_t padded;      /* how many of the tried rows have been passed */
    bool bounds_hold;   /* a range join sets it if its candidates need no test of their bounds */
    uint64_t least_position; /* where the first is sought: of the latest row's matches */
    uint64_t
        doubted_position; /* where the first match is sought: the latest row's earliest doubt */
    bool counts_matched;  /* set by one who reads `settled` even where the join has no need of it */
    bool has_doubts;
    bool is_in_doubt[TN_BATCH_ROWS]; /* by row, if it has any */
} tn_emission;

void tn_emission_begin(tn_emission *emission, tn_emitter *emitter, unsigned worker,
                       tn_join_rules rules, tn_side side, const tn_batch *batch);

/* Tests the residual, if there is one, and emits and marks as tn_emit_matches does. The candidates'
 * keys are equal, and their stored rows need last only for this call. Over all calls, the batch's
 * rows never go down. */
TN_CHECKED tn_status tn_emission_add(tn_emission *emission, const tn_pairs *candidates);

/* Whether a row needs no more candidates: it has a match, and one is all that counts. */
bool tn_emission_is_settled(const tn_emission *emission, size_t row);

/* Emits the rows that come out alone. */
TN_CHECKED tn_status tn_emission_end(tn_emission *emission);

#endif
