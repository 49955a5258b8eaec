#include "expr/program.h"
#include "io/csv/strict.h"
#include "session/files.h"
#include "session/statements.h"
#include "session/tables/fill.h"

#define CELLS_PER_BATCH 8192

/* An operator that reads a file's fields, and casts them to the table's types. */
typedef struct {
    tn_operator op;
    tn_input input;
    tn_strict_format format;
    tn_exprs fields, casts; /* one of each for a column of the file */
    tn_exprs row;
} loader;

typedef struct {
    tn_program *program;
    tn_column *columns;
    tn_batch failed; /* that could not be cast */
} caster;

typedef struct {
    tn_stage stage;
    caster *casters;
} cast_stage;

static tn_status push(tn_sink *sink, unsigned worker, const tn_batch *batch) {
    const cast_stage *self = (const cast_stage *)sink;
    caster *own = &self->casters[worker];
    if (tn_program_evaluate(own->program, batch, own->columns) != TN_OK) {
        own->failed = *batch;
        return TN_FAILED;
    }
    tn_batch cast = {batch->count, own->columns, .positions = batch->positions};
    return self->stage.next->push(self->stage.next, worker, &cast);
}

/* Casts one column a row at a time, and keeps the error if it is of an earlier line. */
static void retry_column(const loader *self, const tn_batch *batch, size_t column, uint64_t *line,
                         char *message) {
    tn_context *ctx = self->op.ctx;
    tn_program *program;
    if (tn_program_new(ctx, (tn_exprs){self->casts.items + column, 1},
                       (tn_exprs){self->fields.items + column, 1}, &program) != TN_OK)
        return;
    for (size_t row = 0; row < batch->count && batch->positions[row] < *line; row++) {
        if (tn_is_null(&batch->columns[column], row)) continue;
        tn_column field = {.values = (const tn_text *)batch->columns[column].values + row}, value;
        ctx->error.raised = false;
        if (tn_program_evaluate(program, &(tn_batch){.count = 1, .columns = &field}, &value) ==
            TN_OK)
            continue;
        *line = batch->positions[row];
        snprintf(message, TN_MESSAGE_SIZE, "%.400s:%" PRIu64 ": column \"%.100s\": %.450s",
                 self->input.name, *line, self->format.names[column], ctx->error.message);
    }
    tn_program_free(program);
}

/* An expression knows nothing of lines, so those of failed casts are found afterwards. */
static void name_the_line(const loader *self, const caster *casters, size_t count) {
    tn_error *error = &self->op.ctx->error;
    uint64_t line = error->line ? error->line : UINT64_MAX;
    char message[TN_MESSAGE_SIZE];
    memcpy(message, error->message, sizeof message);
    for (const caster *one = casters; one < casters + count; one++)
        for (size_t column = 0; one->failed.count && column < self->fields.count; column++)
            retry_column(self, &one->failed, column, &line, message);
    error->raised = false;
    (void)tn_fail(self->op.ctx, "%s", message);
}

static tn_status pump(const loader *self, tn_source *source, caster *casters, tn_sink *sink) {
    tn_context *ctx = self->op.ctx;
    for (caster *one = casters; one < casters + source->workers; one++) {
        if (!(one->columns = TN_NEW(ctx, &ctx->arena, tn_column, self->row.count)))
            return TN_FAILED;
        TN_TRY(tn_program_new(ctx, self->row, self->fields, &one->program));
    }
    cast_stage stage = {tn_stage_of(push, sink), casters};
    tn_status status = tn_pump(ctx, source, &stage.stage.sink);
    if (status == TN_FAILED) name_the_line(self, casters, source->workers);
    return status;
}

static tn_status run(const tn_operator *op, tn_sink *sink) {
    loader *self = (loader *)op;
    tn_source *source;
    TN_TRY(tn_csv_open_strict(op->ctx, &self->input, &self->format, &source));
    caster *casters = TN_NEW(op->ctx, &op->ctx->arena, caster, source->workers);
    tn_status status = casters ? pump(self, source, casters, sink) : TN_FAILED;
    for (size_t i = 0; casters && i < source->workers; i++) tn_program_free(casters[i].program);
    source->close(source);
    return status;
}

static tn_status read_option(tn_session *session, const PgQuery__DefElem *option,
                             tn_strict_format *format, bool *is_csv) {
    const char *name = option->defname, *value;
    if (strcmp(name, "header") == 0) return tn_option_boolean(session, option, &format->has_header);
    if (strcmp(name, "format") != 0 && strcmp(name, "null") != 0 && strcmp(name, "delimiter") != 0)
        return tn_fail_here(session, option->location,
                            "the COPY option \"%s\" is not supported; FORMAT, HEADER, DELIMITER "
                            "and NULL are",
                            name);
    TN_TRY(tn_option_text(session, option, &value));
    if (strcmp(name, "format") == 0) {
        *is_csv = strcmp(value, "csv") == 0;
        if (*is_csv) return TN_OK;
        return tn_fail_here(session, option->location,
                            "COPY format \"%s\" is not supported; csv is", value);
    }
    if (strcmp(name, "null") == 0) {
        format->null = tn_text_of(value);
        return TN_OK;
    }
    if ((format->delimiter = tn_csv_delimiter_named(value))) return TN_OK;
    return tn_fail_here(session, option->location, "COPY delimiter must be %s", TN_DELIMITER_RULE);
}

static tn_status read_options(tn_session *session, const PgQuery__CopyStmt *copy,
                              tn_strict_format *format) {
    *format = (tn_strict_format){.delimiter = ',', .null = tn_text_of("")};
    bool is_csv = false;
    for (size_t i = 0; i < copy->n_options; i++) {
        const PgQuery__DefElem *option = copy->options[i]->def_elem;
        for (size_t before = 0; before < i; before++)
            if (strcmp(copy->options[before]->def_elem->defname, option->defname) == 0)
                return tn_fail_here(session, option->location, "conflicting or redundant options");
        TN_TRY(read_option(session, option, format, &is_csv));
    }
    if (!is_csv)
        return tn_fail_here(session, 0, "COPY's text format is not supported; give (FORMAT csv)");
    if (strpbrk(format->null.data, (char[]){format->delimiter, '"', '\r', '\n', '\0'}))
        return tn_fail_here(session, tn_locate(session, "null", 0),
                            "COPY's NULL must not hold the delimiter, a quote or a line end");
    return TN_OK;
}

/* Text is assigned, as an explicit cast would cut it to size. */
static const tn_expr *cast_field(tn_context *ctx, const tn_expr *field, tn_sql_type type) {
    type = tn_assigned_type(type);
    return tn_expr_cast(ctx, field, type,
                        type.kind == TN_SQL_TEXT ? TN_ASSIGNMENT_CAST : TN_EXPLICIT_CAST);
}

static tn_status prepare(tn_session *session, const tn_entry *entry, tn_column_numbers columns,
                         loader *self) {
    tn_context *ctx = session->ctx;
    const tn_table *table = entry->table;
    const char **names = TN_STATEMENT_NEW(session, const char *, columns.count);
    tn_field *fields = TN_STATEMENT_NEW(session, tn_field, table->column_count);
    if (!names || !fields) return TN_FAILED;
    for (size_t i = 0; i < columns.count; i++) {
        names[i] = table->columns[columns.items[i]].name;
        const tn_expr *field =
            tn_expr_column(ctx, NULL, names[i], (tn_sql_type){.kind = TN_SQL_TEXT});
        TN_TRY(tn_exprs_add(ctx, &self->fields, field));
        TN_TRY(tn_exprs_add(ctx, &self->casts,
                            cast_field(ctx, field, entry->types[columns.items[i]])));
    }
    for (size_t i = 0; i < table->column_count; i++)
        fields[i] = (tn_field){.type = table->columns[i].type, .cells = 1};
    self->format.names = names;
    self->format.column_count = columns.count;
    self->op =
        (tn_operator){run, ctx, {table->column_count, fields}, .estimate = {.is_guess = true}};
    ctx->batch_rows = tn_clamp(CELLS_PER_BATCH / tn_max(table->column_count, 1), 1, TN_BATCH_ROWS);
    return tn_complete_row(session, entry, columns, self->casts, &self->row);
}

tn_status tn_run_copy(tn_session *session, const PgQuery__CopyStmt *copy) {
    TN_TRY(TN_REFUSE_CLAUSES(session, {!copy->is_from, "COPY TO"}, {copy->is_program, "PROGRAM"},
                             {!*copy->filename, "STDIN in COPY"},
                             {copy->where_clause != NULL, "WHERE in COPY"}));
    tn_entry *entry;
    tn_column_numbers columns;
    TN_TRY(
        tn_find_target(session, copy->relation, copy->attlist, copy->n_attlist, &entry, &columns));
    loader self = {0};
    TN_TRY(read_options(session, copy, &self.format));
    TN_TRY(prepare(session, entry, columns, &self));
    TN_TRY(tn_spend_input(session, copy->filename));
    tn_status status = tn_input_open(session->ctx, &self.input, copy->filename);
    if (status == TN_OK) status = tn_fill(session, entry, &self.op, self.input.name);
    tn_input_close(session->ctx, &self.input);
    return status;
}
