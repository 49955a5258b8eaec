/* condition.h: the SQL of --when and --where. */
#ifndef TN_CONDITION_H
#define TN_CONDITION_H

#include "api/join/inputs.h"

/* What a condition can name: the columns of some inputs, by their aliases, and others without. */
typedef struct {
    const tn_join_input *inputs;
    tn_relation *const *scans;
    size_t input_count;
    tn_exprs bare;
    const char *const *bare_names;
} tn_condition_scope;

TN_CHECKED tn_status tn_read_condition(tn_context *ctx, const char *option, const char *text,
                                       tn_condition_scope scope, const tn_expr **condition);

#endif
