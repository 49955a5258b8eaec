/* relation.h: the logical plan of a join that was asked for by options. */
#ifndef TN_RELATION_H
#define TN_RELATION_H

#include "api/steps.h"

TN_CHECKED tn_status tn_join_relation(tn_context *ctx, const tn_request *request,
                                      const tn_inputs *inputs, const tn_steps *steps,
                                      const tn_result_columns *columns, tn_relation **relation);

#endif
