/* checks.h: refuses a join whose inputs and options do not go together. */
#ifndef TN_CHECKS_H
#define TN_CHECKS_H

#include "api/request.h"

TN_CHECKED tn_status tn_check_join(tn_context *ctx, const tn_request *request);

#endif
