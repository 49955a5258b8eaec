/* run_merge.h: the merge of outer rows with a sorted run. */
#ifndef TN_RUN_MERGE_H
#define TN_RUN_MERGE_H

#include "join/merge/sorted_run.h"

/* Drains the sorter, and emits. With `streams` the sorter is empty, and the outer input is run
 * first, as in streaming.h. */
TN_CHECKED tn_status tn_merge_with_run(tn_sweep *sweep, tn_key_sorter *outer,
                                       const tn_sorted_run *run, bool streams);

#endif
