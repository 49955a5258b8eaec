/* program.h: evaluates expressions a batch at a time, for one worker.
 * AND, OR, CASE and COALESCE evaluate an operand only for the rows that the ones before it left
 * open. */
#ifndef TN_PROGRAM_H
#define TN_PROGRAM_H

#include "expr/expr.h"

typedef struct tn_program tn_program;

/* `layout` lists the columns of the batches. `*program` is NULL on failure. */
TN_CHECKED tn_status tn_program_new(tn_context *ctx, tn_exprs exprs, tn_exprs layout,
                                    tn_program **program);
void tn_program_free(tn_program *program); /* accepts NULL */

/* Sets a column for each expression. They last until the next call, and no longer than the batch.
 */
TN_CHECKED tn_status tn_program_evaluate(tn_program *program, const tn_batch *batch,
                                         tn_column *results);

/* For a program of one condition: selects the rows for which it is true. */
TN_CHECKED tn_status tn_program_select(tn_program *program, const tn_batch *batch,
                                       tn_selection *kept);

/* The same, but it also keeps the rows on which a conjunct fails, unless another conjunct is false
 * or NULL there. Those are listed in `undecided` as well. */
TN_CHECKED tn_status tn_program_sift(tn_program *program, const tn_batch *batch, tn_selection *kept,
                                     tn_selection *undecided);

/* Raises the error that left a row undecided. */
void tn_program_blame(tn_program *program, const tn_batch *batch, uint16_t row);

#endif
