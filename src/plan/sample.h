/* sample.h: estimates how many pairs a join of two files has, by joining samples of their keys. */
#ifndef TN_SAMPLE_H
#define TN_SAMPLE_H

#include "plan/logical.h"

/* Leaves `*pairs` as it is unless both inputs are tables that can be sampled. */
TN_CHECKED tn_status tn_sample_pairs(tn_context *ctx, const tn_relation *join, double *pairs);

#endif
