/* checks.h: what a request wants checked and told about its keys. */
#ifndef TN_API_CHECKS_H
#define TN_API_CHECKS_H

#include "api/request.h"
#include "check/audit.h"

/* Refuses the options that are about keys in a join that has none. */
TN_CHECKED tn_status tn_check_key_options(tn_context *ctx, const tn_request *request);

/* As tn_audit_new. */
tn_audit *tn_audit_for(tn_context *ctx, const tn_request *request);

#endif
