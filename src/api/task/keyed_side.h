/* keyed_side.h: one input of a planned join, as it is sent to the segments. */
#ifndef TN_TASK_KEYED_SIDE_H
#define TN_TASK_KEYED_SIDE_H

#include "motion/router.h"
#include "plan/plan.h"

/* The number of equalities by which rows can be sent to segments. */
size_t tn_routing_key_count(const tn_plan *join);

/* The rows that pass the side's own conditions, with the columns that its scan reads and then its
 * keys. A sample passes over faults. The caller frees the router, unless this fails. */
TN_CHECKED tn_status tn_keyed_side(tn_context *ctx, const tn_plan *join, tn_side side,
                                   bool is_sample, const tn_operator **rows, tn_router *router);

#endif
