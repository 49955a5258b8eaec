/* audit.h: all that is checked and told about a command's joins, beside their result.
 * The calls come in the order in which they are listed. */
#ifndef TN_AUDIT_H
#define TN_AUDIT_H

#include "plan/plan.h"

typedef struct {
    bool is_unique[2]; /* --validate */
    bool requires_match;
    bool summarises, finds_near_misses;
    bool nulls_equal, is_ordered;
    unsigned matching;
    bool hides_result; /* nobody sees any of it if the run fails */
    /* The summary must not make the plan produce rows that it could do without: it is filtered, or
     * only counted, or its joins may be moved. */
    bool spares_rows;
    bool is_filtered; /* so a join may not get all of its inputs' rows */
} tn_audit_settings;

typedef struct tn_audit tn_audit;

/* Lasts as the query does, but is to be closed. NULL if memory ran out. */
tn_audit *tn_audit_new(tn_context *ctx, tn_audit_settings settings, size_t step_count);

/* Takes the next step: a join whose right is a scan, once it has all its columns. `equalities` are
 * those of its keys, the left's first. What is to stand in the join's place is left in `*join`. */
TN_CHECKED tn_status tn_audit_add_step(tn_audit *self, tn_relation **join, tn_exprs equalities,
                                       bool has_condition);

/* Before planning: takes the memory that is needed while the plan runs out of the limits. */
void tn_audit_set_memory_aside(tn_audit *self);

/* Makes the checks that can be made before any row is written. `*op` is what to run for the plan.
 */
TN_CHECKED tn_status tn_audit_begin(tn_audit *self, const tn_plan *plan, const tn_operator **op);

/* Once the result is complete: makes the summary's remarks, and that on a near miss. */
TN_CHECKED tn_status tn_audit_report(tn_audit *self, bool gives_count);

void tn_audit_close(tn_audit *audit); /* accepts NULL */

#endif
