/* findings.h: what a census makes of its keys, once their rows are counted. */
#ifndef TN_FINDINGS_H
#define TN_FINDINGS_H

#include "check/census/census.h"
#include "join/hash/hits.h"

/* A batch of different keys. */
typedef struct {
    size_t count;
    const int64_t *rows[2];       /* the second is NULL in a census of one side */
    const tn_place *first, *last; /* NULL unless it is placed */
    bool ranks_by_place;    /* of keys that are equally busy the first wins, and not the least */
    const tn_column *shown; /* or else the keys are shown as the rows of `hits` have them */
    const tn_hit_keys *hits;
    const tn_context *ctx;
    tn_schema shown_schema;
} tn_counted_keys;

/* One worker's. Zeroed, it has nothing. */
typedef struct {
    _Alignas(TN_CACHE_LINE) tn_findings findings;
    char rank[64]; /* the start of what the busiest key is ranked by */
    size_t rank_size;
} tn_finder;

void tn_finder_take(tn_finder *finder, const tn_counted_keys *keys);
void tn_finder_merge(tn_finder *finder, const tn_finder *other);

#endif
