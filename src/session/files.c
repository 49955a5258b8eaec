#include "session/files.h"

#include "io/open.h"
#include "plan/plan.h"
#include "session/memory.h"
#include "session/tables/catalog.h"

#include <sys/stat.h>
#include <unistd.h>

struct tn_spent_input {
    struct tn_spent_input *next;
    dev_t device;
    ino_t inode;
    bool holds_statements;
};

typedef struct kept_list {
    struct kept_list *next;
    struct tn_open_file *kept;
} kept_list;

struct tn_open_file {
    struct tn_open_file *next;
    tn_table *table;
    /* For a kept query whose rows are yet to be made: its plan, what that was fitted to, and the
     * others that it reads. */
    const tn_plan *plan;
    tn_limits limits;
    size_t batch_rows;
    kept_list *reads;
};

static tn_status remember(tn_session *session, const struct stat *about, bool holds_statements) {
    struct tn_spent_input *input = TN_NEW(session->ctx, &session->arena, struct tn_spent_input, 1);
    if (!input) return TN_FAILED;
    *input = (struct tn_spent_input){session->spent_inputs, about->st_dev, about->st_ino,
                                     holds_statements};
    session->spent_inputs = input;
    return TN_OK;
}

tn_status tn_session_reserve_input(tn_session *session, int fd) {
    struct stat about;
    return fstat(fd, &about) == 0 ? remember(session, &about, true) : TN_OK;
}

tn_status tn_spend_input(tn_session *session, const char *path) {
    bool standard = strcmp(path, "-") == 0;
    struct stat about;
    if ((standard ? fstat(STDIN_FILENO, &about) : stat(path, &about)) != 0)
        return TN_OK; /* opening it will say why */
    const char *name = standard ? "standard input" : path;
    for (const struct tn_spent_input *input = session->spent_inputs; input; input = input->next) {
        if (input->device != about.st_dev || input->inode != about.st_ino) continue;
        if (input->holds_statements)
            return tn_fail_misuse(session->ctx,
                                  "%s holds the statements, so it cannot be a table too", name);
        return tn_fail_misuse(session->ctx,
                              "%s is a pipe, and can be read only once; to use it again, keep its "
                              "rows with CREATE TABLE AS",
                              name);
    }
    return S_ISFIFO(about.st_mode) || S_ISSOCK(about.st_mode) ? remember(session, &about, false)
                                                              : TN_OK;
}

static const tn_expr *constant_of(tn_context *ctx, const tn_named_argument *argument,
                                  tn_sql_kind kind) {
    const tn_expr *value =
        tn_expr_cast(ctx, argument->value, (tn_sql_type){.kind = kind}, TN_ASSIGNMENT_CAST);
    if (!value || (value->kind == TN_CONSTANT && !value->is_null)) return value;
    (void)tn_fail_misuse(ctx, "read_csv: %s takes a constant that is not NULL", argument->name);
    return NULL;
}

static tn_status take_text(tn_context *ctx, const tn_named_argument *argument, const char **text) {
    const tn_expr *given = constant_of(ctx, argument, TN_SQL_TEXT);
    return given && (*text = tn_arena_string(ctx, &ctx->arena, given->value.text)) ? TN_OK
                                                                                   : TN_FAILED;
}

static tn_status take_switch(tn_context *ctx, const tn_named_argument *argument, bool *is_on) {
    const tn_expr *given = constant_of(ctx, argument, TN_SQL_BOOLEAN);
    if (given) *is_on = given->value.integer;
    return given ? TN_OK : TN_FAILED;
}

static tn_status apply(tn_context *ctx, const tn_named_argument *argument,
                       tn_csv_options *options) {
    const char *name = argument->name, *text;
    if (strcmp(name, "names") == 0) return take_text(ctx, argument, &options->names);
    if (strcmp(name, "encoding") == 0) return take_text(ctx, argument, &options->encoding);
    if (strcmp(name, "rejects") == 0) return take_text(ctx, argument, &options->rejects);
    if (strcmp(name, "ragged") == 0) return take_switch(ctx, argument, &options->ragged);
    if (strcmp(name, "delimiter") == 0) {
        TN_TRY(take_text(ctx, argument, &text));
        if ((options->delimiter = tn_csv_delimiter_named(text))) return TN_OK;
        return tn_fail_misuse(ctx, "read_csv: delimiter takes %s, not \"%s\"", TN_DELIMITER_RULE,
                              text);
    }
    if (strcmp(name, "header") == 0) {
        TN_TRY(take_switch(ctx, argument, &options->has_header));
        options->no_header = !options->has_header;
        return TN_OK;
    }
    if (strcmp(name, "null") == 0) {
        TN_TRY(take_text(ctx, argument, &text));
        return tn_csv_add_null(ctx, &options->nulls, tn_text_of(text));
    }
    if (strcmp(name, "skip") == 0) {
        const tn_expr *given = constant_of(ctx, argument, TN_SQL_BIGINT);
        if (!given) return TN_FAILED;
        if (given->value.integer < 0)
            return tn_fail_misuse(ctx, "read_csv: skip must not be negative");
        options->skip = (size_t)given->value.integer;
        options->finds_title = false;
        return TN_OK;
    }
    return tn_fail_misuse(
        ctx,
        "read_csv has no argument \"%s\"; it takes delimiter, header, names, skip, "
        "\"null\", encoding, ragged and rejects",
        name);
}

tn_status tn_open_file(tn_catalog *catalog, const char *path, const tn_named_argument *arguments,
                       size_t count, tn_source_table *table) {
    tn_session *session = (tn_session *)catalog;
    tn_context *ctx = session->ctx;
    tn_csv_options options = session->options.reading;
    options.keeps_first_values = true;
    options.bare_nulls = session->raw_delimiter != 0;
    for (size_t i = 0; i < count; i++) TN_TRY(apply(ctx, &arguments[i], &options));

    struct tn_open_file *file = TN_STATEMENT_NEW(session, struct tn_open_file, 1);
    if (!file) return TN_FAILED;
    tn_csv_findings findings;
    TN_TRY(tn_spend_input(session, path));
    TN_TRY(tn_table_open(ctx, path, &options, &file->table, &findings));
    file->next = session->open_files;
    session->open_files = file;
    *table = (tn_source_table){.table = file->table};
    return tn_table_set_output_delimiter(
        file->table, session->raw_delimiter ? session->raw_delimiter : findings.delimiter);
}

tn_status tn_open_named(tn_catalog *catalog, const char *name, tn_source_table *table) {
    tn_session *session = (tn_session *)catalog;
    const tn_entry *entry = tn_find_entry(session, name);
    if (entry) {
        const tn_declared_index *key = tn_primary_key(entry);
        *table = (tn_source_table){entry->table, entry->types, key ? key->columns.items : NULL,
                                   key ? key->columns.count : 0};
        return TN_OK;
    }
    const tn_named_file *file = tn_find_named_file(session, name);
    if (file && file->stream) {
        *table = (tn_source_table){0};
        return tn_arrow_input_open(file->stream, &table->table);
    }
    return file ? tn_open_file(catalog, file->path, NULL, 0, table)
                : tn_fail_no_table(session, name);
}

static void swap_limits(tn_context *ctx, struct tn_open_file *kept) {
    const struct tn_open_file other = *kept;
    kept->limits = ctx->limits;
    kept->batch_rows = ctx->batch_rows;
    ctx->limits = other.limits;
    ctx->batch_rows = other.batch_rows;
}

static tn_status list_kept(tn_session *session, const tn_relation *relation, kept_list **list) {
    for (size_t i = 0; i < relation->input_count; i++)
        TN_TRY(list_kept(session, relation->inputs[i], list));
    if (!relation->made_by) return TN_OK;
    kept_list *item = TN_STATEMENT_NEW(session, kept_list, 1);
    if (!item) return TN_FAILED;
    *item = (kept_list){*list, session->open_files};
    while (item->kept->table != relation->table) item->kept = item->kept->next;
    *list = item;
    return TN_OK;
}

/* Until it is filled, the table stands for the rows that are expected. The rest of the statement
 * has the limits that it had. */
static tn_status plan_rows(tn_session *session, struct tn_open_file *kept, tn_relation *rows) {
    tn_context *ctx = session->ctx;
    TN_TRY(list_kept(session, rows, &kept->reads));
    kept->limits = ctx->limits;
    kept->batch_rows = ctx->batch_rows;
    tn_limit_statement(session, true);
    tn_status status = tn_plan_query(ctx, rows, (tn_plan_options){.kept = true}, &kept->plan);
    swap_limits(ctx, kept);
    if (status == TN_OK) tn_stored_table_expect(kept->table, kept->plan->op);
    return status;
}

static tn_status fill(tn_context *ctx, struct tn_open_file *kept) {
    if (!kept->plan) return TN_OK;
    for (const kept_list *read = kept->reads; read; read = read->next)
        TN_TRY(fill(ctx, read->kept));
    swap_limits(ctx, kept);
    tn_status status = tn_stored_table_insert(kept->table, kept->plan->op);
    swap_limits(ctx, kept);
    kept->plan = NULL;
    return status;
}

tn_status tn_keep_rows(tn_catalog *catalog, const char *name, tn_bound_query query,
                       tn_source_table *table) {
    tn_session *session = (tn_session *)catalog;
    const tn_exprs values = query.relation->columns;
    const size_t count = 2 * values.count;
    tn_table_column *columns = TN_STATEMENT_NEW(session, tn_table_column, count);
    tn_sql_type *types = TN_STATEMENT_NEW(session, tn_sql_type, count);
    struct tn_open_file *file = TN_STATEMENT_NEW(session, struct tn_open_file, 1);
    if (!columns || !types || !file) return TN_FAILED;
    for (size_t i = 0; i < values.count; i++) {
        const size_t spelling = values.count + i;
        types[i] = values.items[i]->type;
        types[spelling] = tn_type_of_kind(TN_SQL_TEXT);
        columns[i] = (tn_table_column){.name = query.names[i], .type = tn_storage_of(types[i])};
        columns[spelling] = (tn_table_column){.name = query.names[i], .type = TN_TEXT};
    }
    TN_TRY(tn_stored_table_new(session->ctx, name, columns, count, &session->rows, &file->table));
    file->next = session->open_files;
    session->open_files = file;
    *table = (tn_source_table){.table = file->table, .types = types};
    TN_TRY(plan_rows(session, file, query.relation));
    return session->only_plans ? TN_OK : fill(session->ctx, file);
}

tn_status tn_fill_kept(tn_catalog *catalog, const tn_relation *reader) {
    kept_list *reads = NULL;
    TN_TRY(list_kept((tn_session *)catalog, reader, &reads));
    for (; reads; reads = reads->next) TN_TRY(fill(catalog->ctx, reads->kept));
    return TN_OK;
}

void tn_close_files(tn_session *session) {
    for (; session->open_files; session->open_files = session->open_files->next)
        session->open_files->table->close(session->open_files->table);
}
