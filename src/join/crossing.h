/* crossing.h: tests every row of a batch against one list of stored rows, in a join without keys.
 */
#ifndef TN_CROSSING_H
#define TN_CROSSING_H

#include "join/emitter.h"

/* Whether all the batch's rows have the same candidates, and only pairs come out, in any order. */
bool tn_is_crossing(const tn_emitter *emitter, tn_join_rules rules, const tn_batch *batch,
                    const tn_matches *matches);

/* No pair is listed before it has passed, and a stored row is decoded once for the whole batch. */
TN_CHECKED tn_status tn_cross(tn_emitter *emitter, unsigned worker, tn_side side,
                              const tn_batch *batch, const tn_row_list *list);

#endif
