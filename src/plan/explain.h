/* explain.h: a plan in PostgreSQL's layout and words, as text or JSON. */
#ifndef TN_EXPLAIN_H
#define TN_EXPLAIN_H

#include "plan/plan.h"

typedef struct {
    bool verbose, costs, alternatives, buffers, timing, summary, json;
    bool row_order; /* joins say how they keep it */
} tn_explain_options;

/* By tn_now. `ended` is 0 if the plan was not run. */
typedef struct {
    double begun, planned, ended;
} tn_query_times;

void tn_explain(FILE *out, const tn_plan *plan, tn_explain_options options, tn_query_times times);

#endif
