/* hash_join.h: the hybrid hash join, for every kind and either build side.
 *
 * optimal    The build side fits in memory.
 * one-pass   Some of its partitions were spilled, with the probe rows that could match them. Each
 *            such pair is joined afterwards, hashing its smaller half.
 * multipass  A pair's smaller half does not fit either. The pair is partitioned again or, if that
 *            would not help or would cost more, one half is loaded piece by piece. */
#ifndef TN_HASH_JOIN_H
#define TN_HASH_JOIN_H

#include "exec/sort/sorter.h"
#include "join/hash/hits.h"
#include "join/hash/sizing.h"
#include "join/join.h"

typedef enum { TN_OPTIMAL, TN_ONE_PASS, TN_MULTIPASS } tn_hash_mode;

typedef struct {
    tn_hash_mode mode;
    double built_at;    /* by tn_now: when the first table was ready */
    size_t buckets;     /* of the largest table */
    size_t batches;     /* tables built */
    size_t peak_memory; /* of one round */
    tn_spill_traffic traffic;
    uint64_t filter_tested, filter_rejected, filter_untested;
    size_t repartitions, role_reversals, extra_passes;
    bool probe_was_read_twice, gave_way;
    tn_sort_stats sort;
    tn_hindsight sizes;        /* if it spilled */
    tn_hit_listener *listener; /* may be set before a join without a residual runs */
} tn_hash_stats;

typedef struct tn_hash_join tn_hash_join;
struct tn_hash_join {
    tn_operator op;
    tn_join_spec spec;
    tn_side build_side;
    bool grace; /* both sides are partitioned to disk before anything is joined */
    tn_hash_stats *stats;
    /* If not NULL, does the join instead if the build side, which can be run again, does not fit.
     */
    tn_status (*give_way)(const tn_hash_join *join, tn_sink *sink);
};

/* Lasts as the query does. NULL if memory ran out. */
tn_hash_join *tn_hash_join_new(const tn_join_spec *spec, tn_side build_side, bool grace);

/* What is expected of a side, once stored. */
tn_load tn_expected_load(const tn_join_spec *spec, tn_side side);

const char *tn_hash_mode_name(tn_hash_mode mode);

#endif
