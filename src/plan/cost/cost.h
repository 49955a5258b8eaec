/* cost.h: what the planner expects work to take, in microseconds of one core. */
#ifndef TN_COST_H
#define TN_COST_H

#include "plan/plan.h"

/* From this many bytes on, a row is worth leaving in its file. */
#define TN_WIDE_ROW 256

typedef struct {
    double build;
    double rest; /* probing, spilling and restoring order */
} tn_join_cost;

double tn_scan_cost(const tn_table *table);
double tn_fetch_cost(const tn_operator *late, double rows);

double tn_filter_cost(double rows);
double tn_aggregate_cost(const tn_operator *input, double groups);
double tn_sort_cost(double rows, double width, size_t memory);

/* Of an ORDER BY on a join's rows, of which `limit` are used. */
double tn_order_cost(const tn_join_spec *spec, double rows, uint64_t limit);

/* The memory that rows take in a sort or a grouping. */
double tn_held_bytes(double rows, tn_schema schema);

/* Without the cost of the inputs. */
tn_join_cost tn_hash_join_cost(const tn_join_spec *spec, tn_side build_side);

/* What is known of one side's bounds in a range join. */
typedef struct {
    size_t columns; /* 1 or 2 */
    double size;    /* of one bound */
    bool rise;      /* from row to row, by and large */
    double keys;    /* distinct, in a sample */
} tn_bounds_seen;

/* Whether a side's rows are likely to stream well past the other's, if those are on disk. */
bool tn_range_may_stream(const tn_join_spec *spec, const tn_bounds_seen bounds[2], tn_side side);

typedef struct {
    tn_algorithm algorithm;
    tn_side outer;
    double scans[2];                   /* the cost of reading each input once */
    bool seems_sorted[2], gives_order; /* of a merge: an input is in order; its result must be */
    tn_bounds_seen bounds[2];
    size_t alternatives;   /* of an any-key join, */
    double candidates;     /* and the pairs that meet one */
    const tn_index *index; /* of the inner input; NULL if one would have to be built */
    tn_index_yield yield;  /* of that index */
} tn_join_setting;

/* For so many look-ups that find so many rows, of which no more is known. */
tn_index_yield tn_even_yield(double keys, double rows);

/* The spec's pairs are those with equal keys. Pages are those of the inputs' rows as they are
 * stored. */
tn_candidate tn_cost_candidate(const tn_join_spec *spec, tn_join_setting setting);

#define TN_PAGE_BYTES 8192

bool tn_hash_join_fits(const tn_join_spec *spec, tn_side build_side);

#endif
