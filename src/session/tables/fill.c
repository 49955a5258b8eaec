#include "session/tables/fill.h"

#include "plan/plan.h"
#include "session/tables/indexes.h"
#include "session/tables/unique.h"

/* An operator that passes its input on, and looks at it on the way. */
typedef struct {
    tn_operator op;
    const tn_operator *input;
    tn_entry *entry;
    const char *file;
    tn_key_watch **watches;
    size_t watch_count;
} guard;

typedef struct {
    tn_stage stage;
    const guard *guard;
} guard_stage;

static tn_status check_nulls(const guard *self, const tn_batch *batch) {
    const tn_table *table = self->entry->table;
    size_t first_row = batch->count, column = 0;
    for (size_t i = 0; i < table->column_count; i++) {
        if (!self->entry->not_null[i] || !batch->columns[i].validity) continue;
        for (size_t row = 0; row < first_row; row++)
            if (tn_is_null(&batch->columns[i], row)) first_row = row, column = i;
    }
    if (first_row == batch->count) return TN_OK;
    return tn_fail_at(self->op.ctx, self->file, self->file ? batch->positions[first_row] : 0,
                      "null value in column \"%s\" of relation \"%s\" violates not-null constraint",
                      table->columns[column].name, table->name);
}

static tn_status push(tn_sink *sink, unsigned worker, const tn_batch *batch) {
    const guard_stage *stage = (const guard_stage *)sink;
    const guard *self = stage->guard;
    TN_TRY(check_nulls(self, batch));
    for (size_t i = 0; i < self->watch_count; i++)
        TN_TRY(tn_key_watch_see(self->watches[i], worker, batch));
    return stage->stage.next->push(stage->stage.next, worker, batch);
}

static tn_status run(const tn_operator *op, tn_sink *sink) {
    const guard *self = (const guard *)op;
    guard_stage stage = {tn_stage_of(push, sink), self};
    return self->input->run(self->input, &stage.stage.sink);
}

static tn_status watch_keys(tn_session *session, guard *self) {
    size_t count = 0;
    for (const tn_declared_index *index = self->entry->indexes; index; index = index->next) count++;
    if (!(self->watches = TN_STATEMENT_NEW(session, tn_key_watch *, count))) return TN_FAILED;
    for (tn_declared_index *index = self->entry->indexes; index; index = index->next) {
        if (index->kind == TN_PLAIN_INDEX) continue;
        tn_key_watch *watch = tn_key_watch_new(session, self->entry, index);
        if (!watch) return TN_FAILED;
        self->watches[self->watch_count++] = watch;
    }
    return TN_OK;
}

static tn_status insert(const guard *self) {
    TN_TRY(tn_stored_table_insert(self->entry->table, &self->op));
    tn_forget_trees(self->entry); /* before the checks, which may read the table */
    for (size_t i = 0; i < self->watch_count; i++) {
        if (tn_key_watch_conclude(self->watches[i], self->file) == TN_OK) continue;
        tn_stored_table_undo(self->entry->table);
        return TN_FAILED;
    }
    return TN_OK;
}

tn_status tn_fill(tn_session *session, tn_entry *entry, const tn_operator *rows, const char *file) {
    guard self = {.op = *rows, .input = rows, .entry = entry, .file = file};
    self.op.run = run;
    tn_status status = watch_keys(session, &self);
    if (status == TN_OK) status = insert(&self);
    tn_forget_trees(entry);
    for (size_t i = 0; i < self.watch_count; i++) tn_key_watch_free(self.watches[i]);
    return status;
}

tn_status tn_fill_from_query(tn_session *session, tn_entry *entry, tn_relation *rows) {
    const tn_plan *plan;
    TN_TRY(tn_plan_query(session->ctx, rows, (tn_plan_options){0}, &plan));
    return tn_fill(session, entry, plan->op, NULL);
}

tn_status tn_complete_row(tn_session *session, const tn_entry *entry, tn_column_numbers columns,
                          tn_exprs given, tn_exprs *row) {
    size_t count = entry->table->column_count;
    *row = (tn_exprs){TN_STATEMENT_NEW(session, const tn_expr *, count), count};
    if (!row->items) return TN_FAILED;
    for (size_t i = 0; i < given.count; i++) {
        row->items[columns.items[i]] = given.items[i];
        tn_sql_type *type = &entry->types[columns.items[i]];
        *type = tn_loosened_type(*type);
    }
    for (size_t i = 0; i < count; i++)
        if (!row->items[i] && !(row->items[i] = tn_expr_constant(
                                    session->ctx, tn_assigned_type(entry->types[i]), NULL)))
            return TN_FAILED;
    return TN_OK;
}
