/* relation.h: the logical plan of a join that was asked for by options. */
#ifndef TN_RELATION_H
#define TN_RELATION_H

#include "api/join/steps.h"
#include "check/audit.h"

/* What is to come of a join. */
typedef struct {
    tn_result_columns columns;
    char delimiter;          /* of their raw cells; 0 if they are taken as values */
    tn_diversion *unmatched; /* NULL without --unmatched; its columns are set here */
    tn_audit *audit;
} tn_join_products;

/* With --count, the relation's one row has the number. */
TN_CHECKED tn_status tn_join_relation(tn_context *ctx, const tn_request *request,
                                      const tn_inputs *inputs, const tn_steps *steps,
                                      const tn_join_products *products, tn_relation **relation);

#endif
