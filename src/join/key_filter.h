/* key_filter.h: a Bloom filter of a join's hashed keys, applied early on its probing side.
 * Rows that the join would drop are then dropped as they are scanned, before other joins work on
 * them. */
#ifndef TN_KEY_FILTER_H
#define TN_KEY_FILTER_H

#include "data/sieve.h"
#include "exec/operator.h"
#include "exec/store/row_store.h"
#include "expr/expr.h"

typedef struct tn_key_filter tn_key_filter;

/* Lasts as the query does; its bits exist while its join runs. NULL if memory ran out. */
tn_key_filter *tn_key_filter_new(tn_context *ctx, tn_exprs keys);

/* Adds the keys of a store that is all resident. Until then, and once emptied, all rows pass. */
TN_CHECKED tn_status tn_key_filter_fill(tn_key_filter *filter, const tn_row_store *store);
void tn_key_filter_empty(tn_key_filter *filter);

/* What is tested: expressions that give the join's keys from the scanned rows. */
tn_exprs tn_key_filter_keys(const tn_key_filter *filter);
uint64_t tn_key_filter_removed(const tn_key_filter *filter);

/* For a filter of one key that is a table's column. The sieve is ready while the filter is filled.
 */
tn_sieve *tn_key_filter_sieve(tn_key_filter *filter);

/* An operator that gives the rows of `input` that may pass. `layout` lists its columns. It lets all
 * rows through while the filter removes too few. NULL if memory ran out. */
tn_operator *tn_key_filter_apply(tn_key_filter *filter, const tn_operator *input, tn_exprs layout);

#endif
