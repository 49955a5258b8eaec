/* plan.h: from a logical plan to operators. */
#ifndef TN_PLAN_H
#define TN_PLAN_H

#include "exec/meter.h"
#include "exec/scan.h"
#include "exec/sort/sort.h"
#include "join/hash/hash_join.h"
#include "join/sweep.h"
#include "plan/logical/logical.h"

typedef enum {
    TN_SCAN_NODE,
    TN_JOIN_NODE,
    TN_FETCH_NODE,
    TN_AGGREGATE_NODE,
    TN_SORT_NODE,
    TN_LIMIT_NODE,
    TN_APPEND_NODE,
} tn_node_kind;

/* A way to do a join, and what it is expected to take with its inputs. */
typedef struct {
    tn_algorithm algorithm;
    tn_side outer; /* of a hash join, the side that probes */
    double pages, cost;
} tn_candidate;

#define TN_MAX_CANDIDATES 10

typedef struct {
    tn_candidate candidates[TN_MAX_CANDIDATES]; /* the winner first */
    size_t count;
    const char *reason;
} tn_choice;

/* An operator with the filter and the projection that follow it, and what EXPLAIN says of them. */
typedef struct tn_plan tn_plan;
struct tn_plan {
    tn_node_kind kind;
    const tn_relation *relation; /* of a fetch, the scan that it reads from */
    const tn_operator *op;
    tn_exprs layout;              /* the columns of its batches */
    tn_exprs outputs;             /* the same, as the query wrote them */
    const tn_typed_column *typed; /* of the top node, if they were asked for */
    tn_plan **inputs;             /* of a join, by side */
    size_t input_count;
    double startup_cost, cost; /* with its inputs'; about a microsecond of one core each */

    const tn_expr *filter;             /* may be NULL */
    const tn_key_filter **key_filters; /* of a scan: from the hashed sides of joins above it */
    size_t key_filter_count;
    bool diverts;                        /* its unmatched left rows to a second sink */
    bool is_watched;                     /* so no filter from above may drop its rows early */
    tn_reading *reading, *before_filter; /* under ANALYZE; the second if there is a filter */

    tn_scan *scan;
    const tn_operator **scanned; /* of a scan: where `op` takes its rows from */
    tn_exprs scanned_layout;
    const tn_hash_join *join; /* or else, for a join, a sweep */
    const tn_sweep_join *sweep;
    const tn_choice *choice;
    tn_exprs sort_keys[2];   /* of a merge's inputs */
    const tn_expr *range;    /* the conditions that a range join's bounds come from */
    bool is_sorted;          /* as its relation's sort_above would have it */
    tn_exprs keys[2];        /* of a join, by side */
    const bool *nulls_equal; /* for each of them */
    const tn_expr *residual; /* may be NULL */
    const tn_aggregate *aggregate;
    const tn_sort *sort;
};

typedef struct {
    bool ordered; /* the rows come in the order that joins define, and no join is moved */
    bool analyze;

    /* If not 0, the columns come raw, ready for a CSV writer with this delimiter. Otherwise they
     * come as values, one for each of the relation's. */
    char delimiter;
    bool typed; /* without a delimiter: they come as the plan's `typed` says, for Arrow */
    bool kept;  /* with neither: they come as tn_kept_columns lists them */
} tn_plan_options;

/* The plan lasts as the query does. The relation is used up. Sets the context's batch_rows. */
TN_CHECKED tn_status tn_plan_query(tn_context *ctx, tn_relation *relation, tn_plan_options options,
                                   const tn_plan **plan);

#endif
