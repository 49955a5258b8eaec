/* residual.h: the part of a join's condition that is not its key, tested on pairs of rows. */
#ifndef TN_RESIDUAL_H
#define TN_RESIDUAL_H

#include "expr/program.h"
#include "join/join.h"
#include "join/matches.h"

/* One worker's. Zeroed, it is safe to destroy. */
typedef struct {
    tn_program *program;
    tn_row_decoder decoders[2];
    tn_vectors columns; /* the left's payload, then the right's */
    size_t left_count;
    tn_batch tested;
} tn_residual;

TN_CHECKED tn_status tn_residual_init(tn_context *ctx, tn_arena *arena, tn_residual *residual,
                                      const tn_join_spec *spec, const tn_expr *condition,
                                      const tn_row_layout layouts[2]);
void tn_residual_destroy(tn_residual *residual);

/* Selects the pairs that pass or are undecided, as tn_program_sift does. `batch` is of `side`, and
 * the stored rows of the other. */
TN_CHECKED tn_status tn_residual_test(tn_residual *residual, tn_side side, const tn_batch *batch,
                                      const tn_pairs *pairs, tn_selection *passed,
                                      tn_selection *undecided);

/* Selects the batch's rows that pass with one of `others`. A pair that is undecided is an error. */
TN_CHECKED tn_status tn_residual_test_row(tn_residual *residual, tn_side side,
                                          const tn_batch *batch, const tn_batch *others,
                                          uint16_t other, tn_selection *passed);

/* Raises the error of an undecided pair of the latest test. */
void tn_residual_blame(tn_residual *residual, uint16_t pair);

#endif
