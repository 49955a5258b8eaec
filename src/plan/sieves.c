#include "plan/sieves.h"

#include "plan/logical/inequalities.h"
#include "value/units.h"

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

/* The integer, or the units of the column's declared scale, that a constant bounds a column by. */
static bool read_bound(const tn_expr *constant, const tn_expr *column, int64_t *bound) {
    if (constant->kind != TN_CONSTANT || constant->is_null) return false;
    if (tn_storage_of(constant->type) == TN_INT64) return *bound = constant->value.integer, true;
    if (constant->type.kind != TN_SQL_NUMERIC) return false;
    /* No value of that scale lies between the constant and either rounding of it. */
    tn_decimal rounded = constant->value.decimal;
    return rounded.number_class == TN_FINITE &&
           tn_decimal_round(rounded, column->type.scale, TN_DOWNWARDS, &rounded) &&
           tn_units_of(&rounded, 1, column->type.scale, bound);
}

/* The column that `test` confines, if any. The bounds may let more through than it does. */
static const tn_expr *find_bounds(const tn_expr *test, tn_sieve *sieve) {
    const tn_expr *pair[2];
    if (tn_is_inequality(test, pair)) {
        if (read_bound(pair[0], pair[1], &sieve->least)) return pair[1];
        return read_bound(pair[1], pair[0], &sieve->most) ? pair[0] : NULL;
    }
    if (test->kind != TN_EQUAL && test->kind != TN_IN) return NULL;
    const size_t place = test->kind == TN_EQUAL && test->operands.items[0]->kind == TN_CONSTANT;
    *sieve = (tn_sieve){.least = INT64_MAX, .most = INT64_MIN};
    for (size_t i = 0; i < test->operands.count; i++) {
        int64_t value;
        if (i == place) continue;
        if (!read_bound(test->operands.items[i], test->operands.items[place], &value)) return NULL;
        if (value < sieve->least) sieve->least = value;
        if (value > sieve->most) sieve->most = value;
    }
    return test->operands.items[place];
}

tn_status tn_sieve_by_condition(tn_context *ctx, tn_scan *scan, const tn_expr *condition) {
    const tn_table *table = scan->table;
    if (!table->heeds_sieves && !table->heeds_bounds) return TN_OK;
    for (size_t i = 0; condition->kind == TN_AND && i < condition->operands.count; i++)
        TN_TRY(tn_sieve_by_condition(ctx, scan, condition->operands.items[i]));
    tn_sieve found = {.least = INT64_MIN, .most = INT64_MAX};
    const tn_expr *column = find_bounds(condition, &found);
    if (!column || !is_table_column(table, column)) return TN_OK;
    const bool is_decimal = column->type.kind == TN_SQL_NUMERIC;
    if (is_decimal ? !table->heeds_bounds : tn_storage_of(column->type) != TN_INT64) return TN_OK;
    tn_sieve *sieve = TN_NEW(ctx, &ctx->arena, tn_sieve, 1);
    if (!sieve) return TN_FAILED;
    *sieve = (tn_sieve){.is_ready = true,
                        .least = found.least,
                        .most = found.most,
                        .scale = is_decimal ? column->type.scale : 0};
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
