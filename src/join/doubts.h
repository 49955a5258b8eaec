/* doubts.h: pairs for which a semi or anti join's condition failed.
 * Such a pair is an error only if its row finds no match elsewhere. Otherwise the outcome would
 * depend on which of the two an algorithm happens to try first. */
#ifndef TN_DOUBTS_H
#define TN_DOUBTS_H

#include "join/residual.h"

/* Any worker may use it. */
typedef struct {
    pthread_mutex_t lock;
    tn_error error;              /* that of the first such pair: describing one is costly */
    _Atomic int64_t stored_rows; /* that are in doubt */
} tn_doubts;

#define TN_DOUBTS_INIT                                                                             \
    { .lock = PTHREAD_MUTEX_INITIALIZER, .error.lock = PTHREAD_MUTEX_INITIALIZER }

/* Notes that a pair which `residual` has just tested is undecided. `stored` is the row that is in
 * doubt, or NULL if the caller keeps track of that. */
void tn_doubts_add(tn_doubts *doubts, tn_residual *residual, uint16_t pair, tn_row *stored);

/* Marks a stored row as matched, which ends any doubt about it. */
static inline void tn_doubts_mark(tn_doubts *doubts, tn_row *stored) {
    if (!tn_row_is_marked(stored) &&
        __atomic_exchange_n(&stored->matched, TN_ROW_MATCHED, __ATOMIC_RELAXED) == TN_ROW_IN_DOUBT)
        doubts->stored_rows--;
}

/* For a row that has stayed in doubt. */
TN_CHECKED tn_status tn_doubts_fail(tn_context *ctx, const tn_doubts *doubts);

#endif
