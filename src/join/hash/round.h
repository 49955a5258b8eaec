/* round.h: one build and probe, of the inputs or of a pair of spilled partitions.
 * - Equal keys share a partition, and a probe row is spilled only if its partition was.
 * - A probe row that is not spilled is settled in this round, and so is a build row.
 * - NULL keys never match; their rows are kept only if they come out alone. */
#ifndef TN_ROUND_H
#define TN_ROUND_H

#include "join/bloom.h"
#include "join/emit.h"
#include "join/hash/hash_join.h"
#include "join/hash/shortcut.h"

typedef struct {
    tn_emitter *emitter;
    tn_hash_stats *stats;
    tn_join_rules rules;
    tn_side build_side;
    unsigned depth; /* 0 for the inputs themselves */
    size_t memory;
    tn_load load;  /* expected of the build side */
    bool is_piece; /* it never spills, and says when it is full */
    bool spills_all;
    bool keeps_roles;               /* spilled pairs hash the same side, whichever is smaller */
    tn_bucket_histogram *histogram; /* if not NULL, the table is added to it */
} tn_round_settings;

typedef struct tn_partners tn_partners;

typedef struct {
    tn_context *ctx;
    tn_round_settings settings;
    tn_round_layout layout;
    tn_partitioner partitioner;
    tn_block_pool pool;
    tn_row_store stores[2]; /* by side; the probe side's only if the build side spilled */
    tn_hash_table table;
    tn_shortcut shortcut;
    tn_partners *partners; /* if not NULL, they stand in for those two */
    /* Holds every key of every spilled build partition, and keeps probe rows of those that cannot
     * match from being spilled. The others meet the table itself. */
    tn_bloom bloom;
    tn_bloom sieve;       /* if it exists, build rows whose key it lacks are not stored */
    bool drops_null_keys; /* probe rows that have one are as if they were not there */
    bool was_probed;
    tn_hits hits; /* of the first probing */
} tn_round;

/* It is safe to destroy the round whether or not this fails. */
TN_CHECKED tn_status tn_round_init(tn_context *ctx, tn_round *round, tn_round_settings settings);
void tn_round_destroy(tn_round *round);

/* Before the build, if the probe side is small and can be read twice, and build rows that match
 * nothing are not wanted: notes its keys, so that few of those are stored. */
TN_CHECKED tn_status tn_round_sift(tn_round *round, const tn_operator *probe);

/* These take the steps in order. Inputs give batches with keys. */
TN_CHECKED tn_status tn_round_build(tn_round *round, const tn_operator *input);
TN_CHECKED tn_status tn_round_probe(tn_round *round, const tn_operator *input, tn_join_rules rules);
TN_CHECKED tn_status tn_round_emit_build_rows(tn_round *round);

/* Frees all but what is needed to read the spilled partitions. */
void tn_round_free_memory(tn_round *round);

static inline tn_row_store *tn_round_build_store(tn_round *round) {
    return &round->stores[round->settings.build_side];
}

static inline bool tn_round_has_spilled(const tn_round *round) {
    return round->stores[round->settings.build_side].spilled_count > 0;
}

size_t tn_round_memory(const tn_round *round);

/* Of the partitions [first, end) of a side. */
tn_load tn_round_load(const tn_round *round, tn_side side, size_t first, size_t end);

#endif
