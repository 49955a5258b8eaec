/* taken_rows.h: which rows of an input have been given a partner, by their positions.
 * A sweep with the roles swapped finds the rows that could match. Where a row takes only one of its
 * matches, those are not the ones that did, so the first sweep has to keep count.
 * There is a bit for each row while the memory lasts, and then a byte in a temporary file. */
#ifndef TN_TAKEN_ROWS_H
#define TN_TAKEN_ROWS_H

#include "base/spill_file.h"
#include "join/keyed_input.h"

/* Zeroed, it is not in use, and can be freed. */
typedef struct {
    tn_context *ctx;
    uint64_t morsel_rows; /* no morsel has more */
    uint64_t resident_rows;
    tn_buffer bits;
    tn_spill_file file;
} tn_taken_rows;

/* `extent` is that of a finished run over the input. */
TN_CHECKED tn_status tn_taken_rows_init(tn_context *ctx, tn_taken_rows *taken,
                                        tn_input_extent extent, size_t memory);
void tn_taken_rows_free(tn_taken_rows *taken);

/* For any worker. It marks the row, so that a resident one is noted only once. */
TN_CHECKED tn_status tn_taken_rows_add(tn_taken_rows *taken, tn_row *row);
TN_CHECKED tn_status tn_taken_rows_add_at(tn_taken_rows *taken, uint64_t position);

/* Selects the rows that were not taken, in a batch of a later run over the input. */
TN_CHECKED tn_status tn_taken_rows_select_others(const tn_taken_rows *taken, const tn_batch *batch,
                                                 tn_selection *others);

#endif
