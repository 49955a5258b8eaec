#include "join/doubts.h"

void tn_doubts_add(tn_doubts *doubts, tn_residual *residual, uint16_t pair, tn_row *stored) {
    if (!doubts->error.raised) {
        pthread_mutex_lock(&doubts->lock);
        tn_error *errors = tn_divert_errors(&doubts->error);
        if (!doubts->error.raised) tn_residual_blame(residual, pair);
        tn_divert_errors(errors);
        pthread_mutex_unlock(&doubts->lock);
    }
    if (stored && __atomic_compare_exchange_n(&stored->matched, &(uint8_t){0}, TN_ROW_IN_DOUBT,
                                              false, __ATOMIC_RELAXED, __ATOMIC_RELAXED))
        doubts->stored_rows++;
}

tn_status tn_doubts_fail(tn_context *ctx, const tn_doubts *doubts) {
    tn_raise(ctx, false, NULL, doubts->error.line, "%s", doubts->error.message);
    return TN_FAILED;
}
