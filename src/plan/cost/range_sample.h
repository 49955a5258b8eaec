/* range_sample.h: how many pairs pass a join's keys and inequalities, from samples of its inputs.
 */
#ifndef TN_RANGE_SAMPLE_H
#define TN_RANGE_SAMPLE_H

#include "plan/logical/inequalities.h"

#define TN_MOST_INEQUALITIES 12 /* that are compared; any others are only tested */

typedef struct tn_range_sample tn_range_sample;

/* NULL if there is no sample to be had, as of a pipe. */
tn_range_sample *tn_range_sample_new(tn_context *ctx, const tn_relation *const scans[2],
                                     const tn_exprs keys[2], const tn_inequality *inequalities,
                                     size_t count);
void tn_range_sample_free(tn_range_sample *sample); /* accepts NULL */

/* The share of all pairs that have equal keys and pass the `chosen` inequalities, which are listed
 * by the side of their low operand. One may be NULL. */
double tn_range_sample_share(tn_range_sample *sample, const tn_inequality *const chosen[2]);

/* Of the side's operands of an inequality: whether they rise, if only by and large; and the mean
 * size of their bounds. */
bool tn_range_sample_rises(const tn_range_sample *sample, const tn_inequality *one, tn_side side);
double tn_range_sample_size(const tn_range_sample *sample, const tn_inequality *one, tn_side side);

/* How many different keys the side's sample has. */
double tn_range_sample_keys(const tn_range_sample *sample, tn_side side);

#endif
