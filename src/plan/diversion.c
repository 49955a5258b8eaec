/* diversion.c: the plan of a diversion, which adds no node of its own. */
#include "plan/outputs.h"
#include "plan/planner.h"

/* Has a text file's raw cells written in the diversion's dialect. In the result's, cells that the
 * result takes too are carried only once. */
static const tn_expr *adapt(const tn_diversion *diversion, tn_exprs passed, const tn_expr *value) {
    if (value->kind != TN_COLUMN || value->type.kind != TN_SQL_RAW) return value;
    tn_plan_column *own = tn_about(value);
    if (diversion->has_own_dialect) own->dialect = &diversion->dialect;
    for (size_t i = 0; !own->dialect && i < passed.count; i++) {
        const tn_plan_column *other = tn_about(passed.items[i]);
        if (other->source == own->source && other->scanned.form == TN_AS_OUTPUT &&
            other->scanned.first == own->scanned.first &&
            other->scanned.cells == own->scanned.cells)
            return &other->expr;
    }
    return value;
}

tn_plan *tn_plan_diversion(tn_planner *self, tn_relation *relation, tn_exprs columns) {
    tn_context *ctx = self->ctx;
    tn_diversion *diversion = relation->diversion;
    tn_exprs values = {0};
    char delimiter = diversion->dialect.delimiter;
    if ((delimiter ? tn_output_columns(ctx, diversion->columns, delimiter, &values)
                   : tn_typed_columns(ctx, relation, diversion->columns, &values,
                                      &diversion->typed)) != TN_OK)
        return NULL;
    for (size_t i = 0; i < values.count; i++)
        values.items[i] = adapt(diversion, columns, values.items[i]);
    tn_column_list used = {.ctx = ctx};
    if (tn_list_columns_of_all(&used, columns) != TN_OK ||
        tn_list_columns_of_all(&used, values) != TN_OK ||
        tn_exprs_add(ctx, &used.columns, relation->sides) != TN_OK)
        return NULL;
    tn_plan *plan = tn_plan_values(self, relation->inputs[0], used.columns);
    if (!plan) return NULL;
    plan->op = tn_diversion_new(diversion, plan->op, used.columns, columns.count, values);
    plan->diverts = true;
    plan->layout = plan->outputs = columns;
    return plan->op ? plan : NULL;
}
