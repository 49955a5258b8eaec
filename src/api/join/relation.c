#include "api/join/relation.h"
#include "api/join/condition.h"

#include "expr/declared.h"
#include "expr/inspect.h"
#include "expr/matching.h"
#include "join/sides.h"
#include "plan/logical/columns.h"
#include "plan/outputs.h"

typedef struct {
    tn_context *ctx;
    const tn_request *request;
    const tn_inputs *inputs;
    const tn_steps *steps;
    const tn_join_products *products;
    tn_relation *joins[TN_MAX_INPUTS]; /* by their right input */
    const tn_expr *sides;              /* of the last of them, if it is needed */
    tn_relation *scans[TN_MAX_INPUTS];
    tn_relation *rows; /* the inputs that have been joined so far */
    /* By input and column: a key as those steps have merged it, or NULL. Absent if none is. */
    const tn_expr **merged[TN_MAX_INPUTS];
} builder;

static const tn_expr *column_of(const builder *self, size_t input, size_t column) {
    return self->scans[input]->columns.items[column];
}

static const tn_expr *value_of(const builder *self, tn_column_source source) {
    if (source.input == TN_INDICATOR) return self->sides;
    const tn_expr **merged = source.is_merged ? self->merged[source.input] : NULL;
    return merged && merged[source.column] ? merged[source.column]
                                           : column_of(self, source.input, source.column);
}

/* A key with one name needs no qualifier: both sides spell it the same. */
static tn_status bind_when(const builder *self, const tn_expr **condition) {
    tn_context *ctx = self->ctx;
    const tn_step *step = self->steps->items;
    const char **names = TN_NEW(ctx, &ctx->arena, const char *, step->key_count);
    if (!names) return TN_FAILED;
    tn_condition_scope scope = {self->inputs->items, self->scans, 2, .bare_names = names};
    for (size_t i = 0; i < step->key_count; i++) {
        if (!step->keys[i].has_one_name) continue;
        const tn_expr *key = value_of(self, step->keys[i].left);
        names[scope.bare.count] = key->name;
        TN_TRY(tn_exprs_add(ctx, &scope.bare, key));
    }
    return tn_read_condition(ctx, "--when", self->request->when, scope, condition);
}

/* Bare names are those of the result as it is before --select. */
static tn_status bind_where(const builder *self, const tn_expr **condition) {
    const tn_result_columns *all = &self->steps->columns;
    const size_t shown = tn_rules_of(self->request->kind).pairs ? self->inputs->count : 1;
    tn_condition_scope scope = {self->inputs->items, self->scans, shown, .bare_names = all->names};
    for (size_t i = 0; i < all->count; i++)
        TN_TRY(tn_exprs_add(self->ctx, &scope.bare, value_of(self, all->sources[i])));
    return tn_read_condition(self->ctx, "--where", self->request->where, scope, condition);
}

/* A text file's column with the blanks around its values, also where steps have merged it. */
static const tn_expr *with_blanks(tn_context *ctx, const tn_expr *column) {
    const tn_merged_column *merged = tn_merged_of(column);
    if (merged)
        return tn_merged_in_form(ctx, column, TN_AS_SPELLING,
                                 with_blanks(ctx, merged->sides[TN_LEFT]),
                                 with_blanks(ctx, merged->sides[TN_RIGHT]));
    return tn_has_only_file_cells(column)
               ? (const tn_expr *)tn_column_in_form(ctx, column, TN_AS_SPELLING)
               : column;
}

static const tn_expr *compared_form(const builder *self, const tn_expr *key) {
    const unsigned matching = self->request->matching;
    if (matching & TN_MATCH_EXACT) key = with_blanks(self->ctx, key);
    if (key && key->type.kind != TN_SQL_TEXT) key = tn_expr_as_text(self->ctx, key);
    return tn_expr_matched(self->ctx, key, matching);
}

static const tn_expr *equality_of(const builder *self, const tn_expr *left, const tn_expr *right) {
    tn_context *ctx = self->ctx;
    const tn_expr *keys[] = {left, right};
    if (!tn_keys_are_typed(keys))
        keys[TN_LEFT] = compared_form(self, left), keys[TN_RIGHT] = compared_form(self, right);
    else if (tn_match_typed_keys(ctx, keys) != TN_OK)
        return NULL;
    return tn_expr_make(ctx, self->request->nulls_equal ? TN_NOT_DISTINCT : TN_EQUAL, keys, 2);
}

/* Lists what each side of a step has to merge of its keys, in one type. Only columns can be merged,
 * so a side computes a key that has changed its type. */
static tn_status list_merged(const builder *self, const tn_step *step, size_t input,
                             tn_relation *sides[2], tn_exprs lists[2]) {
    for (size_t i = 0; i < step->key_count; i++) {
        const tn_expr *keys[] = {value_of(self, step->keys[i].left),
                                 column_of(self, input, step->keys[i].right)};
        if (step->keys[i].has_one_name && tn_keys_are_typed(keys))
            TN_TRY(tn_unify_typed_keys(self->ctx, keys));
        for (tn_side side = TN_LEFT; side <= TN_RIGHT; side++)
            TN_TRY(tn_exprs_add(self->ctx, &lists[side], keys[side]));
    }
    TN_TRY(tn_relation_compute(self->ctx, &sides[TN_LEFT], lists[TN_LEFT]));
    return tn_relation_compute(self->ctx, &sides[TN_RIGHT], lists[TN_RIGHT]);
}

/* Where a row may lack the left, a key with one name is filled from the right. */
static tn_status merge_keys(builder *self, const tn_step *step, const tn_exprs lists[2]) {
    tn_context *ctx = self->ctx;
    for (size_t i = 0; i < lists->count; i++) {
        tn_column_source left = step->keys[i].left;
        const tn_expr *key = value_of(self, left), ***merged = &self->merged[left.input];
        if (!step->keys[i].has_one_name || tn_about(key)->source == self->rows) continue;
        if (!*merged)
            *merged =
                TN_NEW(ctx, &ctx->arena, const tn_expr *, self->scans[left.input]->columns.count);
        if (!*merged || !((*merged)[left.column] = tn_relation_merge(
                              ctx, self->rows, lists[TN_LEFT].items[i], lists[TN_RIGHT].items[i])))
            return TN_FAILED;
    }
    return TN_OK;
}

/* The left rows that --unmatched wants must come out of the join, whatever becomes of them then. */
static tn_join_kind kind_to_run(const tn_request *request) {
    if (!request->unmatched || request->kind == TN_ANTI_JOIN) return request->kind;
    return tn_rules_of(request->kind).alone[TN_RIGHT] == TN_NONE_ALONE ? TN_LEFT_JOIN
                                                                       : TN_FULL_JOIN;
}

static bool takes_first(const tn_request *request) {
    if (request->kind == TN_SEMI_JOIN) return request->unmatched && !request->as_of;
    return request->first && request->kind != TN_ANTI_JOIN;
}

/* A text file's raw cells have padding of their own, which costs nothing. */
static bool is_filled_by_value(const builder *self, size_t input) {
    const tn_join_rules rules = tn_rules_of(self->request->kind);
    bool pads = rules.pairs && (rules.alone[TN_LEFT] || rules.alone[TN_RIGHT]);
    return self->request->fill && pads &&
           !(self->products->delimiter && self->scans[input]->table->padding);
}

static bool needs_sides(const builder *self) {
    bool needs = self->request->indicator || self->request->unmatched;
    for (size_t input = 0; input < self->inputs->count; input++)
        needs |= is_filled_by_value(self, input);
    return needs;
}

static bool can_be_padded(const builder *self, tn_column_source source) {
    const tn_join_rules rules = tn_rules_of(self->request->kind);
    const size_t last = self->inputs->count - 1;
    if (tn_about(value_of(self, source))->source == self->joins[last]) return false;
    return (rules.alone[TN_LEFT] && source.input) || (rules.alone[TN_RIGHT] && source.input < last);
}

static const tn_expr *text_constant(tn_context *ctx, tn_text text) {
    return tn_expr_constant(ctx, tn_type_of_kind(TN_SQL_TEXT), &(tn_datum){.text = text});
}

/* A column keeps its type if that has a value which is spelled as the fill is. Else it is text. */
static const tn_expr *fill_for(const builder *self, tn_sql_type type) {
    tn_context *ctx = self->ctx;
    const tn_expr *text = text_constant(ctx, tn_text_of(self->request->fill));
    if (!text || tn_is_text(tn_storage_of(type))) return text;
    const tn_expr *typed = tn_expr_cast(ctx, text, type, TN_EXPLICIT_CAST);
    const tn_expr *again = tn_expr_as_text(ctx, typed);
    return again && tn_expr_same(again, text) ? typed : text;
}

/* A later step that pads an earlier one's rows makes its column of sides NULL. */
static const tn_expr *filled_value_of(const builder *self, tn_column_source source) {
    tn_context *ctx = self->ctx;
    const tn_expr *value = value_of(self, source);
    if (source.input == TN_INDICATOR || !is_filled_by_value(self, source.input) ||
        !can_be_padded(self, source))
        return value;
    const tn_relation *maker = tn_about(value)->source;
    const tn_text lacking = tn_sides_text(source.input ? TN_LEFT_ROW_ONLY : TN_RIGHT_ROW_ONLY);
    const tn_expr *has_row =
        maker->sides ? TN_EXPR(ctx, TN_NOT, TN_EXPR(ctx, TN_IS_NULL, maker->sides))
                     : TN_EXPR(ctx, TN_NOT_EQUAL, self->joins[tn_max(source.input, 1)]->sides,
                               text_constant(ctx, lacking));
    const tn_expr *fill = fill_for(self, value->type);
    if (!fill) return NULL;
    if (tn_has_only_file_cells(value)) value = with_blanks(ctx, value);
    return TN_EXPR(ctx, TN_CASE, has_row,
                   fill->type.kind == TN_SQL_TEXT ? tn_expr_as_text(ctx, value) : value, fill);
}

static tn_status join_input(builder *self, size_t input) {
    tn_context *ctx = self->ctx;
    const tn_request *request = self->request;
    const tn_step *step = &self->steps->items[input - 1];
    tn_exprs terms = {0};
    for (size_t i = 0; i < step->key_count; i++)
        TN_TRY(tn_exprs_add(ctx, &terms,
                            equality_of(self, value_of(self, step->keys[i].left),
                                        column_of(self, input, step->keys[i].right))));
    const tn_expr *condition = NULL;
    if (request->when) {
        TN_TRY(bind_when(self, &condition));
        TN_TRY(tn_exprs_add(ctx, &terms, condition));
    }
    if (terms.count && !(condition = tn_expr_make(ctx, TN_AND, terms.items, terms.count)))
        return TN_FAILED;
    tn_relation *sides[] = {self->rows, self->scans[input]};
    tn_exprs merged[2] = {0};
    if (tn_rules_of(request->kind).alone[TN_RIGHT] != TN_NONE_ALONE)
        TN_TRY(list_merged(self, step, input, sides, merged));
    tn_relation *join = self->rows = self->joins[input] =
        tn_relation_join(ctx, kind_to_run(request), sides[TN_LEFT], sides[TN_RIGHT], condition);
    if (!join) return TN_FAILED;
    join->hints = request->hints;
    if ((join->takes_first = takes_first(request))) join->hints.has_build_side = false;
    if (needs_sides(self) && !(self->sides = tn_relation_sides(ctx, join))) return TN_FAILED;
    TN_TRY(merge_keys(self, step, merged));
    const size_t *as_of = self->steps->as_of;
    if (request->as_of &&
        !(join->as_of = TN_EXPR(ctx, TN_GREATER_EQUAL, column_of(self, TN_LEFT, as_of[TN_LEFT]),
                                column_of(self, TN_RIGHT, as_of[TN_RIGHT]))))
        return TN_FAILED;
    return tn_audit_add_step(self->products->audit, &self->rows,
                             (tn_exprs){terms.items, step->key_count},
                             request->when || request->as_of);
}

/* Only a condition reads cells as anything but text, and text costs less for each column. */
static tn_status make_scan(builder *self, size_t input) {
    const tn_join_input *own = &self->inputs->items[input];
    tn_table *table = own->table;
    tn_buffer types = {0};
    if (table->padding && !tn_request_reads_cells(self->request)) {
        TN_TRY(tn_buffer_reserve(self->ctx, &types, table->column_count * sizeof(tn_sql_type)));
        for (size_t i = 0; i < table->column_count; i++)
            ((tn_sql_type *)types.data)[i] = tn_type_of_kind(TN_SQL_TEXT);
    }
    self->scans[input] =
        tn_relation_scan(self->ctx, table, own->alias, (const tn_sql_type *)types.data);
    tn_buffer_free(self->ctx, &types);
    return self->scans[input] ? TN_OK : TN_FAILED;
}

static tn_status fill_raw_cells(const builder *self) {
    tn_context *ctx = self->ctx;
    const tn_expr *cell = tn_expr_output(ctx, text_constant(ctx, tn_text_of(self->request->fill)),
                                         self->products->delimiter);
    for (size_t input = 0; cell && input < self->inputs->count; input++)
        self->scans[input]->fill = cell->value.text;
    return cell ? TN_OK : TN_FAILED;
}

static tn_relation *take_columns(const builder *self) {
    const tn_result_columns *columns = &self->products->columns;
    tn_context *ctx = self->ctx;
    tn_exprs values = {TN_NEW(ctx, &ctx->arena, const tn_expr *, columns->count), columns->count};
    if (!values.items) return NULL;
    for (size_t i = 0; i < columns->count; i++)
        values.items[i] = filled_value_of(self, columns->sources[i]);
    return tn_relation_project(ctx, self->rows, values);
}

tn_status tn_join_relation(tn_context *ctx, const tn_request *request, const tn_inputs *inputs,
                           const tn_steps *steps, const tn_join_products *products,
                           tn_relation **relation) {
    builder self = {
        .ctx = ctx, .request = request, .inputs = inputs, .steps = steps, .products = products};
    assert(inputs->count >= 2);
    for (size_t input = 0; input < inputs->count; input++) TN_TRY(make_scan(&self, input));
    if (request->fill && products->delimiter) TN_TRY(fill_raw_cells(&self));
    self.rows = *self.scans;
    for (size_t input = 1; input < inputs->count; input++) TN_TRY(join_input(&self, input));
    if (products->unmatched) {
        products->unmatched->columns = self.scans[TN_LEFT]->columns;
        self.rows = tn_relation_divert(ctx, self.rows, self.sides, products->unmatched);
    }
    if (request->where) {
        const tn_expr *condition;
        TN_TRY(bind_where(&self, &condition));
        self.rows = tn_relation_filter(ctx, self.rows, condition);
    }
    *relation =
        request->count ? tn_relation_count(ctx, self.rows, (tn_exprs){0}) : take_columns(&self);
    return *relation ? TN_OK : TN_FAILED;
}
