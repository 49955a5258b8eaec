/* statements.h: what each kind of statement does. The statement is the session's current one.
 * These are in statements/. */
#ifndef TN_STATEMENTS_H
#define TN_STATEMENTS_H

#include "session/tables/catalog.h"

/* query.c */
TN_CHECKED tn_status tn_run_select(tn_session *session, const PgQuery__SelectStmt *select);
TN_CHECKED tn_status tn_run_explain(tn_session *session, const PgQuery__ExplainStmt *explain);

/* create.c */
TN_CHECKED tn_status tn_run_create_table(tn_session *session, const PgQuery__CreateStmt *create);
TN_CHECKED tn_status tn_run_create_table_as(tn_session *session,
                                            const PgQuery__CreateTableAsStmt *create);

/* maintain.c */
TN_CHECKED tn_status tn_run_create_index(tn_session *session, const PgQuery__IndexStmt *create);
TN_CHECKED tn_status tn_run_drop(tn_session *session, const PgQuery__DropStmt *drop);
TN_CHECKED tn_status tn_run_analyze(tn_session *session, const PgQuery__VacuumStmt *analyze);

/* insert.c, copy.c, set.c */
TN_CHECKED tn_status tn_run_insert(tn_session *session, const PgQuery__InsertStmt *insert);
TN_CHECKED tn_status tn_run_copy(tn_session *session, const PgQuery__CopyStmt *copy);
TN_CHECKED tn_status tn_run_set(tn_session *session, const PgQuery__VariableSetStmt *set);

/* commands.c: those that start with a backslash. */
TN_CHECKED tn_status tn_run_command(tn_session *session, tn_text command);

#endif
