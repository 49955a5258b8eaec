/* run.h: carries out a request for a join: opens, plans, joins and writes. */
#ifndef TN_RUN_H
#define TN_RUN_H

#include "api/join/inputs.h"
#include "plan/plan.h"

/* Where someone who runs only a part of a join steps in. */
typedef struct tn_run_hooks tn_run_hooks;
struct tn_run_hooks {
    tn_status (*take_inputs)(tn_run_hooks *hooks, tn_inputs *inputs); /* may change their tables */
    /* Sets `*op` to what gives the rows to be written, or to NULL if none are. */
    tn_status (*take_plan)(tn_run_hooks *hooks, const tn_plan *plan, const tn_operator **op);
};

/* If the request asks for the plan, sets `*plan_text`, which the caller frees with free. */
TN_CHECKED tn_status tn_run_join(tn_context *ctx, const tn_request *request, char **plan_text);

#endif
