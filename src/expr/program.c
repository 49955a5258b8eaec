/* program.c: walks the expressions once for each batch, calling a kernel at each node.
 * The value of a part that occurs twice is remembered. It holds for the rows that it was computed
 * for, so whoever narrows the rows forgets, when done, all that was remembered meanwhile. */
#include "expr/program.h"

#include "expr/bound.h"
#include "expr/inspect.h"
#include "expr/node.h"

#define MOST_BUCKETS 4096

/* Stands for all the computed parts that are the same. */
typedef struct part part;
struct part {
    const tn_expr *expr;
    part *next_in_bucket, *remembered_before;
    tn_vector value;
    bool is_shared, is_remembered;
};

struct tn_program {
    tn_arena arena;
    tn_scratch scratch;
    tn_exprs exprs, layout;
    uint32_t *places; /* open addressing: 1 more than a column's place in the layout */
    part **buckets;
    size_t place_mask, bucket_mask;
    part *remembered; /* the latest */
    const tn_batch *batch;
    tn_selection all;
};

static uint32_t *place_of(const tn_program *self, const tn_expr *column) {
    for (size_t at = column->hash;; at++) {
        uint32_t *place = &self->places[at & self->place_mask];
        if (!*place || self->layout.items[*place - 1] == column) return place;
    }
}

static part **link_to(const tn_program *self, const tn_expr *expr) {
    part **link = &self->buckets[expr->hash & self->bucket_mask];
    while (*link && !tn_expr_same((*link)->expr, expr)) link = &(*link)->next_in_bucket;
    return link;
}

static tn_status add_parts(tn_context *ctx, tn_program *self, const tn_expr *expr) {
    if (expr->kind == TN_COLUMN && !*place_of(self, expr))
        return tn_fail(ctx, "internal error: column \"%s\" is not in its operator's input",
                       expr->name);
    if (expr->kind == TN_COLUMN || expr->kind == TN_CONSTANT) return TN_OK;
    part **link = link_to(self, expr);
    if (*link) {
        (*link)->is_shared = true;
        return TN_OK;
    }
    *link = TN_NEW(ctx, &self->arena, part, 1);
    if (!*link) return TN_FAILED;
    (*link)->expr = expr;
    for (size_t i = 0; i < tn_computed_operands(expr); i++)
        TN_TRY(add_parts(ctx, self, expr->operands.items[i]));
    return TN_OK;
}

static tn_status copy_list(tn_context *ctx, tn_arena *arena, tn_exprs from, tn_exprs *to) {
    *to = (tn_exprs){TN_NEW(ctx, arena, const tn_expr *, from.count), from.count};
    for (size_t i = 0; to->items && i < from.count; i++) to->items[i] = from.items[i];
    return to->items ? TN_OK : TN_FAILED;
}

static tn_status prepare(tn_context *ctx, tn_program *self, tn_exprs exprs, tn_exprs layout) {
    TN_TRY(copy_list(ctx, &self->arena, exprs, &self->exprs));
    TN_TRY(copy_list(ctx, &self->arena, layout, &self->layout));
    size_t parts = 0;
    for (size_t i = 0; i < exprs.count; i++) parts += exprs.items[i]->weight - 1;
    self->place_mask = 4 * tn_power_of_two_below(layout.count) - 1;
    self->bucket_mask = tn_power_of_two_below(tn_min(2 * parts, MOST_BUCKETS)) - 1;
    self->places = TN_NEW(ctx, &self->arena, uint32_t, self->place_mask + 1);
    self->buckets = TN_NEW(ctx, &self->arena, part *, self->bucket_mask + 1);
    if (!self->places || !self->buckets) return TN_FAILED;
    for (size_t i = layout.count; i > 0; i--) *place_of(self, layout.items[i - 1]) = (uint32_t)i;
    for (size_t i = 0; i < exprs.count; i++) TN_TRY(add_parts(ctx, self, exprs.items[i]));
    tn_select_all(&self->all, 0);
    return TN_OK;
}

tn_status tn_program_new(tn_context *ctx, tn_exprs exprs, tn_exprs layout, tn_program **program) {
    tn_arena arena = {0};
    tn_program *self = TN_NEW(ctx, &arena, tn_program, 1);
    *program = NULL;
    if (!self) return TN_FAILED;
    self->arena = arena;
    self->scratch.ctx = ctx;
    if (prepare(ctx, self, exprs, layout) != TN_OK) {
        tn_program_free(self);
        return TN_FAILED;
    }
    *program = self;
    return TN_OK;
}

void tn_program_free(tn_program *program) {
    if (!program) return;
    tn_scratch_free(&program->scratch);
    tn_arena_free(program->scratch.ctx, &program->arena);
}

typedef struct {
    const part *remembered;
    tn_scratch_mark scratch;
} moment;

static moment now(const tn_program *self) {
    return (moment){self->remembered, tn_scratch_now(&self->scratch)};
}

static void forget_since(tn_program *self, moment then) {
    for (; self->remembered != then.remembered;
         self->remembered = self->remembered->remembered_before)
        self->remembered->is_remembered = false;
}

/* Takes back the memory of values that have been used, unless one of them is remembered. */
static void discard_since(tn_program *self, moment then) {
    if (self->remembered == then.remembered) tn_scratch_rewind(&self->scratch, then.scratch);
}

static uint16_t *new_rows(tn_program *self, size_t count) {
    return tn_scratch_take(&self->scratch, count * sizeof(uint16_t));
}

static tn_status evaluate(tn_program *self, const tn_expr *expr, tn_rows rows, tn_vector *value);

/* Whether testing all rows costs less than listing those that still need it. */
static bool is_cheap(const tn_expr *test) {
    const tn_expr *const *operands = test->operands.items;
    return test->kind >= TN_EQUAL && test->kind <= TN_GREATER_EQUAL && !test->can_fail &&
           tn_storage_of(operands[0]->type) == TN_INT64 && !operands[0]->operands.count &&
           !operands[1]->operands.count;
}

static TN_VECTORISED void close_rows(int64_t *restrict is_open, const int64_t *restrict truths,
                                     size_t count) {
    for (size_t row = 0; row < count; row++) is_open[row] &= !truths[row];
}

static TN_VECTORISED void negate(int64_t *truths, size_t count) {
    for (size_t row = 0; row < count; row++) truths[row] = !truths[row];
}

/* An OR, for whoever takes NULL for false. Places of rows that an operand was not evaluated for
 * are closed already, or are not among `rows`. */
static tn_status find_any_true(tn_program *self, const tn_expr *any, tn_rows rows,
                               tn_vector *truths) {
    const size_t span = tn_dense_span(rows);
    int64_t *is_open = tn_scratch_take(&self->scratch, span * sizeof *is_open);
    uint16_t *open = new_rows(self, rows.count);
    if (!is_open || !open) return TN_FAILED;
    tn_integers_of((tn_vector){&(int64_t){true}, NULL, 0}, span, is_open);
    *truths = (tn_vector){is_open, NULL, SIZE_MAX};
    const moment start = now(self);
    for (size_t i = 0; i < any->operands.count; i++) {
        const tn_expr *test = any->operands.items[i];
        if (i && !(is_cheap(test) && tn_dense_span(rows)))
            rows = (tn_rows){open, tn_rows_where(rows, *truths, open)};
        if (!rows.count) break;
        const moment before = now(self);
        tn_vector found;
        TN_TRY(evaluate(self, test, rows, &found));
        if (found.mask && tn_dense_span(rows))
            close_rows(is_open, found.values, tn_dense_span(rows));
        else
            TN_EACH_ROW (row, rows) is_open[row] &= !tn_integer_at(found, row);
        discard_since(self, before);
    }
    forget_since(self, start);
    negate(is_open, span);
    return TN_OK;
}

/* Lists the rows for which `condition` is true. `kept` may be the list of `rows` itself. */
static tn_status select_true(tn_program *self, const tn_expr *condition, tn_rows rows,
                             uint16_t *kept, size_t *kept_count) {
    moment start = now(self);
    if (condition->kind == TN_AND) {
        for (size_t i = 0; i < condition->operands.count && rows.count; i++) {
            TN_TRY(select_true(self, condition->operands.items[i], rows, kept, &rows.count));
            rows.list = kept;
        }
        *kept_count = rows.count;
        forget_since(self, start);
    } else {
        tn_vector truths;
        TN_TRY((condition->kind == TN_OR && tn_dense_span(rows) ? find_any_true : evaluate)(
            self, condition, rows, &truths));
        *kept_count = tn_rows_where(rows, truths, kept);
    }
    discard_since(self, start);
    return TN_OK;
}

/* While a row is open, its result is whether an operand was NULL for it. */
static tn_status evaluate_junction(tn_program *self, const tn_expr *expr, tn_rows rows,
                                   uint16_t *open, tn_result *result) {
    bool decisive = expr->kind == TN_OR;
    int64_t *values = result->integers;
    TN_EACH_ROW (row, rows) values[row] = false;
    for (size_t i = 0; i < expr->operands.count && rows.count; i++) {
        moment start = now(self);
        tn_vector truths;
        TN_TRY(evaluate(self, expr->operands.items[i], rows, &truths));
        size_t count = 0;
        TN_EACH_ROW (row, rows) {
            bool is_null = tn_null_at(truths, row);
            bool decides = !is_null & ((tn_integer_at(truths, row) != 0) == decisive);
            values[row] = decides ? decisive : values[row] | is_null;
            open[count] = (uint16_t)row;
            count += !decides;
        }
        rows = (tn_rows){open, count};
        discard_since(self, start);
    }
    TN_EACH_ROW (row, rows) {
        if (values[row])
            tn_result_set_null(result, row);
        else
            values[row] = !decisive;
    }
    return TN_OK;
}

static tn_status evaluate_into(tn_program *self, const tn_expr *expr, tn_rows rows,
                               tn_result *result) {
    if (!rows.count) return TN_OK;
    moment start = now(self);
    tn_vector value;
    TN_TRY(evaluate(self, expr, rows, &value));
    tn_result_copy(result, value, rows);
    forget_since(self, start);
    if (!tn_is_text(result->storage)) discard_since(self, start);
    return TN_OK;
}

/* Lists in `rest` those of `rows` that are not among `taken`. */
static __attribute__((noinline)) tn_rows rows_without(tn_rows rows, tn_rows taken, uint16_t *rest) {
    if (!rows.count) return (tn_rows){rest, 0};
    int64_t is_left[TN_BATCH_ROWS];
    memset(is_left, true, sizeof is_left);
    TN_EACH_ROW (row, taken) is_left[row] = false;
    return (tn_rows){rest, tn_rows_where(rows, (tn_vector){is_left, NULL, SIZE_MAX}, rest)};
}

/* A CASE of integers, with one arm and no ELSE, has no need of a list of the other rows. */
static __attribute__((noinline)) tn_status evaluate_only_for(tn_program *self, const tn_expr *arm,
                                                             tn_rows rows, tn_rows taken,
                                                             tn_result *result) {
    memset(result->integers, 0, ((size_t)rows.list[rows.count - 1] + 1) * sizeof(int64_t));
    TN_TRY(evaluate_into(self, arm, taken, result));
    bool is_taken[TN_BATCH_ROWS] = {false};
    uint8_t bits[TN_BATCH_ROWS / 8];
    TN_EACH_ROW (row, taken) is_taken[row] = true;
    tn_pack_bits(bits, is_taken, TN_BATCH_ROWS);
    for (size_t i = 0; i < sizeof bits; i++) result->validity[i] &= bits[i];
    result->has_nulls = true;
    return TN_OK;
}

/* An arm that all rows take is not evaluated, but left in `*only`. */
static tn_status evaluate_case(tn_program *self, const tn_expr *expr, tn_rows rows, uint16_t *open,
                               tn_result *result, const tn_expr **only) {
    const tn_expr *const *operands = expr->operands.items;
    const size_t last = expr->operands.count - 1, all = rows.count;
    uint16_t *chosen = new_rows(self, rows.count);
    if (!chosen) return TN_FAILED;
    for (size_t i = 0; i <= last && rows.count; i += 2) {
        const tn_expr *arm = operands[tn_min(i + 1, last)];
        tn_rows taken = i < last ? (tn_rows){chosen, 0} : rows;
        if (i < last) TN_TRY(select_true(self, operands[i], rows, chosen, &taken.count));
        if (taken.count == all) return *only = arm, TN_OK;
        if (taken.count && last == 2 && result->storage == TN_INT64 &&
            tn_is_null_constant(operands[last]))
            return evaluate_only_for(self, arm, rows, taken, result);
        TN_TRY(evaluate_into(self, arm, taken, result));
        if (taken.count && i < last) rows = rows_without(rows, taken, open);
    }
    return TN_OK;
}

static tn_status evaluate_coalesce(tn_program *self, const tn_expr *expr, tn_rows rows,
                                   uint16_t *open, tn_result *result) {
    size_t last = expr->operands.count - 1;
    for (size_t i = 0; i < last && rows.count; i++) {
        tn_vector value;
        TN_TRY(evaluate(self, expr->operands.items[i], rows, &value));
        tn_result_copy(result, (tn_vector){value.values, NULL, value.mask}, rows);
        size_t count = 0;
        TN_EACH_ROW (row, rows) {
            open[count] = (uint16_t)row;
            count += tn_null_at(value, row);
        }
        rows = (tn_rows){open, count};
    }
    return evaluate_into(self, expr->operands.items[last], rows, result);
}

/* The kinds that evaluate each operand only for the rows that are still open. */
static tn_status evaluate_in_turn(tn_program *self, const tn_expr *expr, tn_rows rows,
                                  tn_vector *value) {
    tn_result result;
    TN_TRY(tn_result_init(&self->scratch, &result, expr->type, rows));
    moment start = now(self);
    uint16_t *open = new_rows(self, rows.count);
    if (!open) return TN_FAILED;
    const tn_expr *only = NULL;
    TN_TRY(expr->kind == TN_CASE       ? evaluate_case(self, expr, rows, open, &result, &only)
           : expr->kind == TN_COALESCE ? evaluate_coalesce(self, expr, rows, open, &result)
                                       : evaluate_junction(self, expr, rows, open, &result));
    forget_since(self, start);
    if (!tn_is_text(result.storage)) discard_since(self, start);
    *value = tn_result_vector(&result);
    return only ? evaluate(self, only, rows, value) : TN_OK;
}

/* Like evaluate, but a failure leaves no trace. */
static bool succeeds(tn_program *self, const tn_expr *expr, tn_rows rows, tn_vector *value) {
    moment start = now(self);
    tn_error *errors = tn_ignore_errors();
    tn_status status = evaluate(self, expr, rows, value);
    tn_divert_errors(errors);
    if (status == TN_OK) return true;
    forget_since(self, start);
    discard_since(self, start);
    return false;
}

/* Appends the rows on which `expr` fails, which it finds by halving. */
static void find_failures(tn_program *self, const tn_expr *expr, tn_rows rows,
                          tn_selection *failed) {
    moment start = now(self);
    if (succeeds(self, expr, rows, &(tn_vector){0})) {
        forget_since(self, start);
        discard_since(self, start);
    } else if (rows.count == 1) {
        failed->rows[failed->count++] = *rows.list;
    } else {
        size_t half = rows.count / 2;
        find_failures(self, expr, (tn_rows){rows.list, half}, failed);
        find_failures(self, expr, (tn_rows){rows.list + half, rows.count - half}, failed);
    }
}

static tn_rows rows_of(const tn_selection *selection) {
    return (tn_rows){selection->rows, selection->count};
}

/* Not inlined, to keep its lists out of the recursion. */
static __attribute__((noinline)) tn_status evaluate_attempt(tn_program *self, const tn_expr *expr,
                                                            tn_rows rows, tn_vector *value) {
    const tn_expr *wanted = expr->operands.items[0], *fallback = expr->operands.items[1];
    if (succeeds(self, wanted, rows, value)) return TN_OK;
    tn_selection failed = {0}, others;
    find_failures(self, wanted, rows, &failed);
    tn_result result;
    TN_TRY(tn_result_init(&self->scratch, &result, expr->type, rows));
    TN_TRY(evaluate_into(self, wanted, rows_without(rows, rows_of(&failed), others.rows), &result));
    TN_TRY(evaluate_into(self, fallback, rows_of(&failed), &result));
    *value = tn_result_vector(&result);
    return TN_OK;
}

static tn_status evaluate_call(tn_program *self, const tn_expr *expr, tn_rows rows,
                               tn_vector *value) {
    if (expr->function == &tn_attempt_function) return evaluate_attempt(self, expr, rows, value);
    size_t count = tn_computed_operands(expr);
    tn_vector *operands = tn_scratch_take(&self->scratch, count * sizeof *operands);
    if (!operands) return TN_FAILED;
    for (size_t i = 0; i < count; i++)
        TN_TRY(evaluate(self, expr->operands.items[i], rows, &operands[i]));
    if (expr->kind != TN_IS_NULL || operands->validity)
        return tn_apply(&self->scratch, expr, operands, rows, value);
    static const int64_t never = false;
    *value = (tn_vector){&never, NULL, 0};
    return TN_OK;
}

static tn_status evaluate(tn_program *self, const tn_expr *expr, tn_rows rows, tn_vector *value) {
    if (expr->kind == TN_CONSTANT) {
        *value = tn_vector_of_constant(expr);
        return TN_OK;
    }
    if (expr->kind == TN_COLUMN) {
        const tn_column *column = &self->batch->columns[*place_of(self, expr) - 1];
        *value = (tn_vector){column->values, column->validity, SIZE_MAX};
        return TN_OK;
    }
    part *known = *link_to(self, expr);
    assert(known);
    if (!known->is_remembered) {
        TN_TRY(expr->function ? evaluate_call(self, expr, rows, &known->value)
                              : evaluate_in_turn(self, expr, rows, &known->value));
        if (known->is_shared) {
            known->is_remembered = true;
            known->remembered_before = self->remembered;
            self->remembered = known;
        }
    }
    *value = known->value;
    return TN_OK;
}

static tn_rows begin_batch(tn_program *self, const tn_batch *batch) {
    forget_since(self, (moment){0});
    tn_scratch_reset(&self->scratch);
    self->batch = batch;
    return (tn_rows){self->all.rows, batch->count};
}

tn_status tn_program_evaluate(tn_program *program, const tn_batch *batch, tn_column *results) {
    tn_rows rows = begin_batch(program, batch);
    for (size_t i = 0; i < program->exprs.count; i++) {
        const tn_expr *expr = program->exprs.items[i];
        tn_vector value;
        TN_TRY(evaluate(program, expr, rows, &value));
        if (!value.mask && tn_null_at(value, 0)) {
            results[i] = tn_column_of_nulls(tn_storage_of(expr->type));
            continue;
        }
        if (!value.mask) {
            tn_result repeated;
            TN_TRY(tn_result_init(&program->scratch, &repeated, expr->type, rows));
            tn_result_copy(&repeated, value, rows);
            value = tn_result_vector(&repeated);
        }
        results[i] = (tn_column){value.values, value.validity, NULL};
    }
    return TN_OK;
}

tn_status tn_program_select(tn_program *program, const tn_batch *batch, tn_selection *kept) {
    assert(program->exprs.count == 1);
    tn_rows rows = begin_batch(program, batch);
    return select_true(program, program->exprs.items[0], rows, kept->rows, &kept->count);
}

/* Takes off the list the rows for which `operand` does not fail, and is NULL. */
static __attribute__((noinline)) tn_status drop_nulls(tn_program *self, const tn_expr *operand,
                                                      tn_selection *rows) {
    tn_selection failed = {0}, others;
    find_failures(self, operand, rows_of(rows), &failed);
    tn_rows known = rows_without(rows_of(rows), rows_of(&failed), others.rows);
    if (!known.count) return TN_OK;
    moment start = now(self);
    tn_vector value;
    TN_TRY(evaluate(self, operand, known, &value));
    size_t nulls = 0;
    TN_EACH_ROW (row, known)
        if (tn_null_at(value, row)) others.rows[nulls++] = (uint16_t)row;
    rows->count = rows_without(rows_of(rows), (tn_rows){others.rows, nulls}, rows->rows).count;
    forget_since(self, start);
    discard_since(self, start);
    return TN_OK;
}

/* The same for the parts whose being NULL makes `expr` so, whatever the other parts are. */
static tn_status drop_null_parts(tn_program *self, const tn_expr *expr, tn_selection *rows) {
    if (!expr->function || expr->function->traits & TN_SEES_NULLS) return TN_OK;
    for (size_t i = 0; i < tn_computed_operands(expr) && rows->count; i++) {
        TN_TRY(drop_nulls(self, expr->operands.items[i], rows));
        TN_TRY(drop_null_parts(self, expr->operands.items[i], rows));
    }
    return TN_OK;
}

/* Drops the kept rows for which a conjunct is false or NULL, and flags those on which it fails. */
static tn_status sift_by(tn_program *self, const tn_expr *conjunct, tn_selection *kept,
                         bool *has_failed) {
    tn_selection failed = {0}, passed;
    find_failures(self, conjunct, rows_of(kept), &failed);
    tn_rows others = rows_without(rows_of(kept), rows_of(&failed), passed.rows);
    passed.count = 0;
    moment start = now(self);
    if (others.count) TN_TRY(select_true(self, conjunct, others, passed.rows, &passed.count));
    forget_since(self, start);
    TN_TRY(drop_null_parts(self, conjunct, &failed));
    bool stays[TN_BATCH_ROWS] = {false};
    TN_EACH_ROW (row, rows_of(&failed)) stays[row] = has_failed[row] = true;
    TN_EACH_ROW (row, rows_of(&passed)) stays[row] = true;
    size_t count = 0;
    TN_EACH_ROW (row, rows_of(kept))
        if (stays[row]) kept->rows[count++] = (uint16_t)row;
    kept->count = count;
    return TN_OK;
}

tn_status tn_program_sift(tn_program *program, const tn_batch *batch, tn_selection *kept,
                          tn_selection *undecided) {
    undecided->count = 0;
    tn_error *errors = tn_ignore_errors();
    tn_status status = tn_program_select(program, batch, kept);
    tn_divert_errors(errors);
    if (status == TN_OK) return TN_OK;

    const tn_expr *condition = *program->exprs.items;
    tn_exprs conjuncts = condition->kind == TN_AND ? condition->operands : program->exprs;
    bool has_failed[TN_BATCH_ROWS] = {false};
    tn_select_all(kept, begin_batch(program, batch).count);
    for (size_t i = 0; i < conjuncts.count && kept->count; i++)
        TN_TRY(sift_by(program, conjuncts.items[i], kept, has_failed));
    TN_EACH_ROW (row, rows_of(kept))
        if (has_failed[row]) undecided->rows[undecided->count++] = (uint16_t)row;
    return TN_OK;
}

void tn_program_blame(tn_program *program, const tn_batch *batch, uint16_t row) {
    begin_batch(program, batch);
    if (select_true(program, *program->exprs.items, (tn_rows){&row, 1}, &row, &(size_t){0}) ==
        TN_OK)
        tn_raise(program->scratch.ctx, false, NULL, 0, "out of memory"); /* nothing else passes */
}
