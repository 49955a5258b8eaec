/* state.h: a session, as its statements see it.
 * While a statement runs, the context's arena is that statement's own. */
#ifndef TN_SESSION_STATE_H
#define TN_SESSION_STATE_H

#include "base/stack.h"
#include "exec/table/stored_table.h"
#include "io/output.h"
#include "session/session.h"
#include "sql/bind.h"

typedef struct tn_entry tn_entry;

struct tn_session {
    tn_catalog catalog;
    tn_context *ctx;
    tn_session_options options;
    tn_arena arena; /* for what lasts as the session does */

    tn_limits limits;        /* before anything is taken off for tables */
    tn_table_memory rows;    /* of all stored tables */
    tn_table_memory filters; /* of their unique keys */

    tn_entry *entries;
    struct tn_spent_input *spent_inputs;

    tn_output output; /* opened by the first query */
    bool has_result, output_is_torn;

    tn_stack stack;
    tn_statement statement;
    struct tn_open_file *open_files;
    char raw_delimiter; /* 0 unless the statement writes cells */
    bool only_plans;    /* the statement is explained, and not run */
};

#define TN_STATEMENT_NEW(session, type, count)                                                     \
    TN_NEW((session)->ctx, &(session)->ctx->arena, type, count)

/* Fails as a wrong statement, at a location of the parse tree. */
#define tn_fail_here(session, location, ...)                                                       \
    (tn_raise((session)->ctx, true, NULL, 0, __VA_ARGS__),                                         \
     tn_statement_blame(&(session)->statement, location), TN_FAILED)

#define tn_refuse_here(session, location, what)                                                    \
    tn_fail_here(session, location, "%s is not supported", what)

/* Passes a status on. If it is a failure, that is placed at `location`. */
static inline tn_status tn_placed(tn_session *session, int location, tn_status status) {
    if (status == TN_FAILED) tn_statement_blame(&session->statement, location);
    return status;
}

#endif
