/* emitter.h: makes a join's output rows of its sides' rows, in batches of bounded size. */
#ifndef TN_EMITTER_H
#define TN_EMITTER_H

#include "join/doubts.h"
#include "join/order.h"
#include "join/taken_rows.h"

typedef struct {
    _Alignas(TN_CACHE_LINE) tn_vectors output;
    tn_row_decoder decoders[2];
    tn_residual *residual, *beyond_bounds; /* NULL for those that the join does not have */
} tn_emit_worker;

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

/* One side's share of some output rows. */
typedef struct {
    const tn_batch *batch; /* NULL if they have no row of this side */
    const uint16_t *rows;  /* NULL if they have the batch's rows, one each */
    const tn_pairs *pairs; /* if the batch is their stored rows, some of which may be padding */
} tn_share;

TN_CHECKED tn_status tn_emit_shares(tn_emitter *emitter, unsigned worker, const tn_share shares[2],
                                    size_t count);

/* With `one_each`, the pairs have all the batch's rows, once each. */
TN_CHECKED tn_status tn_emit_pairs(tn_emitter *emitter, unsigned worker, tn_side side,
                                   const tn_batch *batch, const tn_pairs *some, bool one_each);

/* For rows that go straight out, in a join that gives neither weights nor sides: emits the listed
 * rows of one side, or all if `rows` is NULL, each with the next of `partners`. */
TN_CHECKED tn_status tn_emit_with_partners(tn_emitter *emitter, unsigned worker, tn_side side,
                                           const tn_batch *batch, const uint16_t *rows,
                                           const tn_batch *partners);

/* Emits the selected rows of one side, or all if there is no selection, padded. */
TN_CHECKED tn_status tn_emit_alone(tn_emitter *emitter, unsigned worker, tn_side side,
                                   const tn_batch *batch, const tn_selection *selection);

#endif
