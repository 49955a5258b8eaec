/* emit.h: turns matches into the rows that a kind of join gives, in batches of bounded size. */
#ifndef TN_EMIT_H
#define TN_EMIT_H

#include "join/doubts.h"
#include "join/order.h"
#include "join/taken_rows.h"

typedef struct tn_emit_worker tn_emit_worker;

typedef struct {
    tn_order order;
    tn_row_layout layouts[2]; /* of the sides' stored rows */
    tn_row *missing_right;    /* a stored row of padding */
    tn_row_layout shown[2];   /* the same, up to the last column that the output has */
    bool seeks_first; /* a row takes its first match, and its candidates come in any order */
    tn_doubts doubts;
    tn_taken_rows taken; /* of the right, if the sweep has set it up */
    tn_emit_worker *workers;
    tn_arena arena;
} tn_emitter;

/* It is safe to destroy the emitter whether or not this fails. */
TN_CHECKED tn_status tn_emitter_init(tn_emitter *emitter, const tn_join_spec *spec,
                                     const tn_operator *join, tn_sink *out, tn_sort_stats *stats);
void tn_emitter_destroy(tn_emitter *emitter);

/* After the last pair: fails if a stored row's fate hangs on a pair that could not be tested. */
TN_CHECKED tn_status tn_emitter_check(const tn_emitter *emitter);

/* Emits the pairs, and the batch's rows that come out alone; left rows stay in their order. If the
 * stored side has rows that come out alone, marks those that matched, for a later tn_emit_alone. */
TN_CHECKED tn_status tn_emit_matches(tn_emitter *emitter, unsigned worker, tn_join_rules rules,
                                     tn_side side, const tn_batch *batch,
                                     const tn_matches *matches);

/* The same for matches that are known to pass the residual. */
TN_CHECKED tn_status tn_emit_true_matches(tn_emitter *emitter, unsigned worker, tn_join_rules rules,
                                          tn_side side, const tn_batch *batch,
                                          const tn_matches *matches);

/* For rows that go straight out, in a join that gives neither weights nor sides: emits the listed
 * rows of one side, or all if `rows` is NULL, each with the next of `partners`. */
TN_CHECKED tn_status tn_emit_with_partners(tn_emitter *emitter, unsigned worker, tn_side side,
                                           const tn_batch *batch, const uint16_t *rows,
                                           const tn_batch *partners);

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

/* `tried` are the rows whose fate is settled here; NULL for all. */
void tn_emission_begin(tn_emission *emission, tn_emitter *emitter, unsigned worker,
                       tn_join_rules rules, tn_side side, const tn_batch *batch,
                       const tn_selection *tried);

/* Tests the residual, if there is one, and emits and marks as tn_emit_matches does. The candidates'
 * keys are equal, and their stored rows need last only for this call. Over all calls, the batch's
 * rows never go down. */
TN_CHECKED tn_status tn_emission_add(tn_emission *emission, const tn_pairs *candidates);

/* Whether a row needs no more candidates: it has a match, and one is all that counts. */
bool tn_emission_is_settled(const tn_emission *emission, size_t row);

/* Emits the rows that come out alone. */
TN_CHECKED tn_status tn_emission_end(tn_emission *emission);

/* Emits the selected rows of one side, or all if there is no selection, padded. */
TN_CHECKED tn_status tn_emit_alone(tn_emitter *emitter, unsigned worker, tn_side side,
                                   const tn_batch *batch, const tn_selection *selection);

#endif
