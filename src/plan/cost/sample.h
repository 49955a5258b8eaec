/* sample.h: estimates from samples of tables.
 * Each leaves its result as it is if there is no sample to be had, as of a pipe, or if an
 * expression fails on the sample: that fault is for the run to report, if the run meets it. */
#ifndef TN_SAMPLE_H
#define TN_SAMPLE_H

#include "join/merge/key_order.h"
#include "plan/logical/logical.h"

/* Gives `values` for the rows in about `bytes` of the scan's table that pass `filter`, which may be
 * NULL. Each morsel is a stretch of rows. NULL if there is no sample to be had. */
const tn_operator *tn_sample_of(tn_context *ctx, const tn_relation *scan, tn_exprs values,
                                const tn_expr *filter, size_t bytes);

/* The share of the scan's rows that pass. */
void tn_sample_selectivity(tn_context *ctx, const tn_relation *scan, const tn_expr *condition,
                           double *share);

/* How many different values the expression has over all of the scan's rows. */
void tn_sample_distinct(tn_context *ctx, const tn_relation *scan, const tn_expr *value,
                        double *distinct);

/* The same from a column's first values, for a table that cannot be sampled. Where they leave it
 * open, the count is `likely`. */
void tn_guess_distinct(tn_context *ctx, const tn_relation *scan, const tn_expr *value,
                       double likely, double *distinct);

/* Adds the orders that the scan's keys rule out. */
void tn_sample_orders(tn_context *ctx, const tn_relation *scan, tn_exprs keys,
                      tn_orders_seen *orders);

/* How many pairs of rows of two scans have equal keys. Returns whether there was a sample. */
bool tn_sample_pairs(tn_context *ctx, const tn_relation *const scans[2], const tn_exprs keys[2],
                     double *pairs);

typedef struct {
    const tn_relation *input; /* a scan, or a filter of one */
    tn_exprs keys;            /* for the tree's leading columns */
    const bool *nulls_equal;  /* for each */
    const tn_tree *tree;
    double bytes;  /* of the scan, that are worth reading */
    size_t memory; /* for the tree's pages */
} tn_lookup_sampling;

/* What looking the input's keys up would find. Returns whether there was a sample. */
bool tn_sample_lookups(tn_context *ctx, tn_lookup_sampling how, tn_index_yield *yield);

#endif
