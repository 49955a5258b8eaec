/* tap.h: shows each of a table's rows once to someone beside the plan, as the plan reads it.
 * A tap works the same whatever the plan does with the rows, and needs no second reading of a pipe.
 * If a scan stops early, a later one shows the rest. Rows that are only fetched are not shown. */
#ifndef TN_TAP_H
#define TN_TAP_H

#include "exec/scan.h"

typedef struct tn_tap tn_tap;
struct tn_tap {
    const tn_scan_column *columns; /* of a table; the batches that it sees have just these */
    size_t count;
    /* `start` and `finish` come once, between pipelines, on the thread that runs the query. Either
     * may be NULL. */
    tn_status (*start)(tn_tap *tap);
    /* On any worker. The batch has an origin. If that has no name, its "lines" only give the rows'
     * order. TN_STOP ends the scan, once the morsel is through. */
    tn_status (*see)(tn_tap *tap, unsigned worker, size_t morsel, const tn_batch *batch);
    tn_status (*finish)(tn_tap *tap);
    bool has_started, has_finished;
    size_t morsels_seen;
    tn_tap *next;
};

static inline void tn_tap_add(tn_tap **list, tn_tap *tap) {
    while (*list) list = &(*list)->next;
    *list = tap;
}

/* Runs a scan for `sink` and for those of the listed taps that have not finished. Where a table
 * cannot fetch rows, the offsets that it gives are made up, but are still each row's own. */
TN_CHECKED tn_status tn_scan_past_taps(const tn_scan *scan, tn_tap *taps, tn_sink *sink);

/* Reads the table for one tap's sake, if that has not finished. */
TN_CHECKED tn_status tn_tap_read(tn_context *ctx, tn_table *table, tn_tap *tap);

/* An operator that gives its input's first `kept` columns, and shows the others to the listed taps.
 * Lasts as the query does. NULL if memory ran out. */
const tn_operator *tn_tee_new(const tn_operator *input, size_t kept, tn_tap *taps);

#endif
