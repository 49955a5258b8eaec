/* plan.h: from a logical plan to operators. */
#ifndef TN_PLAN_H
#define TN_PLAN_H

#include "exec/meter.h"
#include "join/hash/hash_join.h"
#include "plan/logical.h"

typedef enum { TN_SCAN_NODE, TN_JOIN_NODE, TN_FETCH_NODE } tn_node_kind;

/* An operator, with what EXPLAIN says of it. */
typedef struct tn_plan tn_plan;
struct tn_plan {
    tn_node_kind kind;
    const tn_relation *relation; /* of a fetch, the table that it reads */
    const tn_operator *op;
    const tn_plan *inputs[2];
    const tn_hash_join *join;
    double startup_cost, cost; /* with its inputs'; about a microsecond of one core each */
    tn_reading *reading;       /* under ANALYZE */
};

typedef struct {
    bool ordered; /* the rows come in the order that joins define */
    bool analyze;
} tn_plan_options;

/* Plans to give all of the relation's columns as output. The plan lasts as the query does. */
TN_CHECKED tn_status tn_plan_query(tn_context *ctx, const tn_relation *relation,
                                   tn_plan_options options, const tn_plan **plan);

#endif
