/* trace.h: the hash join's account of itself, in plain words. Without --trace these do nothing. */
#ifndef TN_TRACE_H
#define TN_TRACE_H

#include "join/hash/round.h"

/* The memory and its division, and what is expected. */
void tn_trace_start(const tn_round *first, const tn_join_spec *spec);

/* What became of each partition, once the round has been probed. */
void tn_trace_partitions(const tn_round *round);
void tn_trace_repartition(const tn_round *round);

void tn_trace_bundles(const tn_round *parent, size_t partition, size_t keys, tn_load rest);
void tn_trace_pair(const tn_round *parent, size_t partition, tn_side hashed, const char *decision);
void tn_trace_pass(const tn_round *piece, size_t pass, double rows_left, double rows_taken);

void tn_trace_end(const tn_context *ctx, const tn_hash_stats *stats,
                  const tn_bucket_histogram *histogram, tn_hot_keys *const hot_keys[2]);

#endif
