/* near_miss.h: looks in samples of two tables' keys for one that matched nothing, but nearly did.
 * A key is called unmatched only if all of the other table's rows were compared with it: either the
 * sample has all of that table's keys, or the table was read after the key had been sampled, and
 * was watched for it. */
#ifndef TN_NEAR_MISS_H
#define TN_NEAR_MISS_H

#include "plan/logical/logical.h"

typedef struct {
    tn_relation *scans[2];
    tn_exprs columns[2]; /* of those; their values are text */
    unsigned matching;
    bool is_missed[2];  /* whether it matters that a side's key has no partner */
    bool left_has_more; /* the left's keys come from other tables too */
    size_t memory;      /* the most that the samples may take */
} tn_near_miss_settings;

typedef struct tn_near_miss tn_near_miss;

/* Before planning. Takes its memory at once. Lasts as the query does, but is to be closed. NULL if
 * memory ran out. */
tn_near_miss *tn_near_miss_new(tn_context *ctx, const tn_near_miss_settings *settings);
void tn_near_miss_close(tn_near_miss *search); /* accepts NULL */

/* For a table that the join did not scan: samples its first rows, if fewer than all of the other's
 * were among the `matched`. */
TN_CHECKED tn_status tn_near_miss_read_head(tn_near_miss *search, tn_side side, uint64_t matched);

/* After the join: remarks on a pair, if there is one. Returns whether there was. */
bool tn_near_miss_remark(tn_near_miss *search);

#endif
