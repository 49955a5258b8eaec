#include "base/text.h"
#include "session/files.h"
#include "session/memory.h"
#include "session/statements.h"

tn_session *tn_session_new(tn_context *ctx, const tn_session_options *options) {
    tn_session *session = TN_NEW(ctx, &ctx->arena, tn_session, 1);
    if (!session) return NULL;
    session->catalog = (tn_catalog){ctx, tn_open_named, tn_open_file, tn_keep_rows, tn_fill_kept};
    session->ctx = ctx;
    session->options = *options;
    tn_divide_memory(session, options->resources.work_mem);
    return session;
}

void tn_session_free(tn_session *session) {
    while (session->entries) tn_entry_drop(session, session->entries);
    if (session->output.ctx) tn_output_close(&session->output);
    tn_stack_free(&session->stack);
    tn_arena_free(session->ctx, &session->arena);
}

tn_status tn_session_commit(tn_session *session) {
    if (session->output_is_torn)
        return tn_fail(session->ctx, "%s is not written, as a query failed part of the way",
                       session->output.name);
    return tn_output_commit(&session->output);
}

static bool adds_rows(const PgQuery__Node *tree) {
    return tree->node_case == PG_QUERY__NODE__NODE_INSERT_STMT ||
           tree->node_case == PG_QUERY__NODE__NODE_COPY_STMT ||
           tree->node_case == PG_QUERY__NODE__NODE_CREATE_TABLE_AS_STMT;
}

static tn_status run_tree(tn_session *session, const PgQuery__Node *tree) {
    tn_limit_statement(session, adds_rows(tree));
    switch (tree->node_case) {
    case PG_QUERY__NODE__NODE_SELECT_STMT: return tn_run_select(session, tree->select_stmt);
    case PG_QUERY__NODE__NODE_EXPLAIN_STMT: return tn_run_explain(session, tree->explain_stmt);
    case PG_QUERY__NODE__NODE_CREATE_STMT: return tn_run_create_table(session, tree->create_stmt);
    case PG_QUERY__NODE__NODE_CREATE_TABLE_AS_STMT:
        return tn_run_create_table_as(session, tree->create_table_as_stmt);
    case PG_QUERY__NODE__NODE_INDEX_STMT: return tn_run_create_index(session, tree->index_stmt);
    case PG_QUERY__NODE__NODE_DROP_STMT: return tn_run_drop(session, tree->drop_stmt);
    case PG_QUERY__NODE__NODE_VACUUM_STMT: return tn_run_analyze(session, tree->vacuum_stmt);
    case PG_QUERY__NODE__NODE_INSERT_STMT: return tn_run_insert(session, tree->insert_stmt);
    case PG_QUERY__NODE__NODE_COPY_STMT: return tn_run_copy(session, tree->copy_stmt);
    case PG_QUERY__NODE__NODE_VARIABLE_SET_STMT:
        return tn_run_set(session, tree->variable_set_stmt);
    /* These may start with WITH. */
    case PG_QUERY__NODE__NODE_UPDATE_STMT: return TN_REFUSE_CLAUSES(session, {true, "UPDATE"});
    case PG_QUERY__NODE__NODE_DELETE_STMT: return TN_REFUSE_CLAUSES(session, {true, "DELETE"});
    case PG_QUERY__NODE__NODE_MERGE_STMT: return TN_REFUSE_CLAUSES(session, {true, "MERGE"});
    default: return tn_refuse_statement(session);
    }
}

/* The parser allocates for itself. A mapping that is never touched charges that to the budget, and
 * so has the budget give up what it keeps idle. */
static tn_status parse(tn_session *session, tn_text text) {
    tn_context *ctx = session->ctx;
    size_t needed = text.size * TN_PARSE_GROWTH;
    tn_buffer stand_in = {0};
    tn_status status = TN_OK;
    if (needed > TN_PARSER_BYTES / 8 && text.size <= tn_longest_statement(&ctx->limits))
        status = tn_buffer_reserve(ctx, &stand_in, needed);
    if (status == TN_OK) status = tn_statement_parse(ctx, text, &session->statement);
    tn_buffer_free(ctx, &stand_in);
    if (status == TN_OK || ctx->error.misuse) return status;
    ctx->error.raised = false; /* the budget's own message speaks of rows */
    return tn_fail(
        ctx, "parsing this statement needs more than %s of memory; split it, or raise --memory",
        tn_size_text(ctx->limits.memory).text);
}

static tn_status run(tn_session *session, tn_text text) {
    if (text.size && *text.data == '\\') return tn_run_command(session, text);
    TN_TRY(parse(session, text));
    return session->statement.tree ? run_tree(session, session->statement.tree) : TN_OK;
}

typedef struct {
    tn_session *session;
    tn_status status;
} execution;

static void execute(void *argument) {
    execution *self = argument;
    self->status = tn_check_cancelled(self->session->ctx);
    if (self->status == TN_OK) self->status = run(self->session, self->session->statement.text);
}

tn_status tn_session_execute(tn_session *session, tn_text text, size_t *error_at) {
    tn_context *ctx = session->ctx;
    tn_arena outer = ctx->arena;
    ctx->arena = (tn_arena){0};
    ctx->limits = session->limits;
    ctx->batch_rows = TN_BATCH_ROWS;
    ctx->column_count = 0;
    tn_progress_reset(&ctx->progress);
    session->raw_delimiter = 0;
    session->only_plans = false;
    session->statement = (tn_statement){.text = text, .error_at = SIZE_MAX};

    execution self = {.session = session};
    tn_stack_call(&session->stack, execute, &self);

    *error_at = session->statement.error_at;
    tn_close_files(session);
    tn_statement_free(ctx, &session->statement);
    tn_arena_free(ctx, &ctx->arena);
    ctx->arena = outer;
    return self.status;
}
