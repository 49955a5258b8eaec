#include "plan/join/never_null.h"

#include "expr/kernel.h"

bool tn_is_never_null(const tn_join_draft *join, const tn_expr *value) {
    while (value->function && !value->function->kernel) value = *value->operands.items;
    if (value->kind != TN_COLUMN) return false;
    const tn_plan_column *about = tn_about(value);
    const tn_relation *scan = about->source;
    return scan &&
           (scan == tn_scan_under(join, TN_LEFT) || scan == tn_scan_under(join, TN_RIGHT)) &&
           scan->table->columns[about->scanned.first].lacks_nulls;
}
