/* planner.h: what the parts of physical planning share.
 * Each node asks its inputs for just the expressions that it needs, so no other column is read.
 * Functions that return a plan return NULL, with the error set, on failure. */
#ifndef TN_PLANNER_H
#define TN_PLANNER_H

#include "exec/scan.h"
#include "plan/logical/columns.h"
#include "plan/plan.h"

/* An operator that holds rows. */
typedef struct tn_memory_claim tn_memory_claim;
struct tn_memory_claim {
    size_t *memory;
    double need;
    tn_memory_claim *next;
};

typedef struct {
    tn_context *ctx;
    tn_plan_options options;
    size_t equal_share; /* the memory that each operator is planned with */
    tn_memory_claim *claims;
} tn_planner;

#define TN_PLANNED(type, count) TN_NEW(self->ctx, &self->ctx->arena, type, count)

/* A plan whose batches have the values of `wanted`, which are over the relation's columns. */
tn_plan *tn_plan_values(tn_planner *self, tn_relation *relation, tn_exprs wanted);

/* A node whose layout has `columns`, all of which are the join's. */
tn_plan *tn_plan_join(tn_planner *self, tn_relation *relation, tn_exprs columns);

tn_plan *tn_plan_diversion(tn_planner *self, tn_relation *relation, tn_exprs columns);

/* Finishes a node that has its operator and layout; NULL if it has no operator. */
tn_plan *tn_plan_node(tn_planner *self, tn_plan node, tn_plan *const *inputs, size_t input_count);

/* `*memory` will be set once all operators' needs are known. */
TN_CHECKED tn_status tn_claim_memory(tn_planner *self, size_t *memory, double need);

/* The operator that reads these columns of a scan. */
tn_scan *tn_scan_of(tn_context *ctx, const tn_relation *scan, tn_exprs columns);

#endif
