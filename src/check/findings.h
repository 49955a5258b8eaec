/* findings.h: what a census makes of its keys, once their rows are counted. */
#ifndef TN_FINDINGS_H
#define TN_FINDINGS_H

#include "check/census.h"

/* A batch of different keys. */
typedef struct {
    size_t count;
    const int64_t *rows[2];       /* the second is NULL in a census of one side */
    const tn_place *first, *last; /* NULL unless it is placed */
    const tn_column *shown;
    tn_schema shown_schema;
} tn_counted_keys;

/* One worker's. Zeroed, it has nothing. */
typedef struct {
    _Alignas(TN_CACHE_LINE) tn_findings findings;
    /* Of keys that are equally busy the first in the file wins, or if that is not known the least.
     * This is the start of the winner's rank. */
    char rank[64];
    size_t rank_size;
} tn_finder;

void tn_finder_take(tn_finder *finder, const tn_counted_keys *keys);
void tn_finder_merge(tn_finder *finder, const tn_finder *other);

#endif
