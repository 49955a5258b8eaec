#include "plan/sieves.h"

#include "plan/logical/inequalities.h"

#define SCANNED_PER_HASHED 16 /* at least, or filling the filter would cost more than it spares */

static void attach(tn_scan *scan, tn_sieve *sieve, const tn_expr *column) {
    sieve->column = tn_about(column)->scanned.first;
    sieve->next = scan->spec.sieves;
    scan->spec.sieves = sieve;
}

static bool is_table_column(const tn_table *table, const tn_expr *value) {
    if (value->kind != TN_COLUMN) return false;
    const tn_plan_column *about = tn_about(value);
    return about->source && about->source->table == table && !tn_is_place(about->scanned.form);
}

static bool is_integer(const tn_expr *value) {
    return value->kind == TN_CONSTANT && !value->is_null && tn_storage_of(value->type) == TN_INT64;
}

/* The column that `test` confines, if any. The bounds may let more through than it does. */
static const tn_expr *find_bounds(const tn_expr *test, tn_sieve *sieve) {
    const tn_expr *pair[2];
    if (tn_is_inequality(test, pair)) {
        if (is_integer(pair[0])) return sieve->least = pair[0]->value.integer, pair[1];
        return is_integer(pair[1]) ? sieve->most = pair[1]->value.integer, pair[0] : NULL;
    }
    if (test->kind != TN_EQUAL && test->kind != TN_IN) return NULL;
    const size_t place = test->kind == TN_EQUAL && is_integer(test->operands.items[0]);
    *sieve = (tn_sieve){.least = INT64_MAX, .most = INT64_MIN};
    for (size_t i = 0; i < test->operands.count; i++) {
        const tn_expr *value = test->operands.items[i];
        if (i == place) continue;
        if (!is_integer(value)) return NULL;
        if (value->value.integer < sieve->least) sieve->least = value->value.integer;
        if (value->value.integer > sieve->most) sieve->most = value->value.integer;
    }
    return test->operands.items[place];
}

tn_status tn_sieve_by_condition(tn_context *ctx, tn_scan *scan, const tn_expr *condition) {
    if (!scan->table->heeds_sieves) return TN_OK;
    for (size_t i = 0; condition->kind == TN_AND && i < condition->operands.count; i++)
        TN_TRY(tn_sieve_by_condition(ctx, scan, condition->operands.items[i]));
    tn_sieve found = {.least = INT64_MIN, .most = INT64_MAX};
    const tn_expr *column = find_bounds(condition, &found);
    if (!column || !is_table_column(scan->table, column) || tn_storage_of(column->type) != TN_INT64)
        return TN_OK;
    tn_sieve *sieve = TN_NEW(ctx, &ctx->arena, tn_sieve, 1);
    if (!sieve) return TN_FAILED;
    *sieve = (tn_sieve){.is_ready = true, .least = found.least, .most = found.most};
    attach(scan, sieve, column);
    return TN_OK;
}

bool tn_can_sieve_by_keys(const tn_plan *scan, tn_exprs keys, double hashed_rows) {
    const tn_table *table = scan->scan->table;
    return table->heeds_sieves && !scan->is_watched && !table->taps && keys.count == 1 &&
           is_table_column(table, *keys.items) && hashed_rows * SCANNED_PER_HASHED < table->rows;
}

void tn_sieve_by_keys(tn_scan *scan, tn_key_filter *filter) {
    attach(scan, tn_key_filter_sieve(filter), *tn_key_filter_keys(filter).items);
}
