/* explain.h: a plan as text, in PostgreSQL's layout and words. */
#ifndef TN_EXPLAIN_H
#define TN_EXPLAIN_H

#include "plan/plan.h"

/* By tn_now. `ended` is 0 if the plan was not run. */
typedef struct {
    double begun, planned, ended;
} tn_query_times;

void tn_explain(FILE *out, const tn_plan *plan, tn_query_times times);

#endif
