#include "join/crossing.h"

#define FEWEST_CROSSED 32 /* rows of one side, for a call that tests just those to pay */

bool tn_is_crossing(const tn_emitter *emitter, tn_join_rules rules, const tn_batch *batch,
                    const tn_matches *matches) {
    const tn_join_spec *spec = emitter->order.spec;
    return !spec->key_count && !spec->ordered && !spec->as_of && rules.pairs &&
           !rules.takes_first && rules.alone[TN_LEFT] == TN_NONE_ALONE &&
           rules.alone[TN_RIGHT] == TN_NONE_ALONE && matches->matched.count == batch->count &&
           tn_match_is_list(*matches->found) &&
           tn_max(batch->count, tn_match_list(*matches->found)->count) >= FEWEST_CROSSED;
}

/* Tests the longer batch, as it lies, against one row of the shorter after another. */
static TN_VECTORISED tn_status cross_batches(tn_emitter *emitter, unsigned worker,
                                             const tn_batch *const batches[2]) {
    const tn_side whole = batches[TN_LEFT]->count >= batches[TN_RIGHT]->count ? TN_LEFT : TN_RIGHT,
                  single = tn_other(whole);
    uint16_t rows[2][TN_BATCH_ROWS];
    const tn_share shares[2] = {{batches[TN_LEFT], .rows = rows[TN_LEFT]},
                                {batches[TN_RIGHT], .rows = rows[TN_RIGHT]}};
    size_t count = 0;
    for (size_t row = 0; row < batches[single]->count; row++) {
        TN_TRY(tn_check_cancelled(emitter->order.join->ctx));
        tn_selection passed;
        TN_TRY(tn_residual_test_row(emitter->workers[worker].residual, whole, batches[whole],
                                    batches[single], (uint16_t)row, &passed));
        if (count + passed.count > emitter->order.join->ctx->batch_rows) {
            TN_TRY(tn_emit_shares(emitter, worker, shares, count));
            count = 0;
        }
        memcpy(rows[whole] + count, passed.rows, passed.count * sizeof *passed.rows);
        for (size_t i = 0; i < passed.count; i++) rows[single][count + i] = (uint16_t)row;
        count += passed.count;
    }
    return count ? tn_emit_shares(emitter, worker, shares, count) : TN_OK;
}

tn_status tn_cross(tn_emitter *emitter, unsigned worker, tn_side side, const tn_batch *batch,
                   const tn_row_list *list) {
    tn_context *ctx = emitter->order.join->ctx;
    tn_row_decoder *decoder = &emitter->workers[worker].residual->decoders[tn_other(side)];
    for (size_t first = 0; first < list->count; first += ctx->batch_rows) {
        const tn_batch stored =
            tn_rows_decode(decoder, list->rows + first,
                           tn_min(ctx->batch_rows, list->count - first), TN_DECODE_POSITIONS);
        const tn_batch *batches[2] = {&stored, &stored};
        batches[side] = batch;
        TN_TRY(cross_batches(emitter, worker, batches));
    }
    return TN_OK;
}
