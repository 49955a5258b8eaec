/* run.h: carries out a request: opens, plans, joins and writes. */
#ifndef TN_RUN_H
#define TN_RUN_H

#include "api/request.h"

/* If the request asks for the plan, sets `*plan_text`, which the caller frees with free. */
TN_CHECKED tn_status tn_run_request(tn_context *ctx, const tn_request *request, char **plan_text);

#endif
