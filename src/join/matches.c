#include "join/matches.h"

TN_VECTORISED void tn_select_matched(tn_matches *matches) {
    bool is_found[TN_BATCH_ROWS + 8];
    TN_EACH_IN_BATCH(row, matches->tried.count, is_found[row] = matches->found[row]);
    memset(is_found + matches->tried.count, false, 8);
    tn_select_flagged(&matches->matched, &matches->tried, is_found);
}

TN_VECTORISED void tn_select_unmatched(const tn_matches *matches, tn_selection *unmatched) {
    const tn_selection *tried = &matches->tried;
    bool is_alone[TN_BATCH_ROWS + 8];
    if (tried->count == TN_BATCH_ROWS)
        for (size_t row = 0; row < TN_BATCH_ROWS; row++) is_alone[row] = !matches->found[row];
    else
        for (size_t i = 0; i < tried->count; i++) is_alone[i] = !matches->found[tried->rows[i]];
    memset(is_alone + tried->count, false, 8);
    tn_select_flagged(unmatched, tried, is_alone);
}
