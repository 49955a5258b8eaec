#include "join/matches.h"

TN_VECTORISED void tn_select_matched(tn_matches *matches) {
    bool is_found[TN_BATCH_ROWS + 8];
    TN_EACH_IN_BATCH(row, matches->tried.count, is_found[row] = matches->found[row]);
    memset(is_found + matches->tried.count, false, 8);
    tn_select_flagged(&matches->matched, &matches->tried, is_found);
}
