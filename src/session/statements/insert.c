#include "session/statements.h"
#include "session/tables/fill.h"

static tn_status refuse_extras(tn_session *session, const PgQuery__InsertStmt *insert) {
    TN_TRY(TN_REFUSE_CLAUSES(
        session, {!insert->select_stmt, "DEFAULT VALUES"},
        {insert->n_returning_list > 0, "RETURNING"},
        {insert->override != PG_QUERY__OVERRIDING_KIND__OVERRIDING_NOT_SET, "OVERRIDING"},
        {insert->with_clause && insert->select_stmt &&
             insert->select_stmt->select_stmt->with_clause,
         "WITH on both an INSERT and its query"}));
    if (insert->on_conflict_clause)
        return tn_refuse_here(session, insert->on_conflict_clause->location, "ON CONFLICT");
    for (size_t i = 0; i < insert->n_cols; i++)
        if (insert->cols[i]->res_target->n_indirection)
            return tn_refuse_here(session, insert->cols[i]->res_target->location,
                                  "assignment to a part of a column");
    return TN_OK;
}

static tn_status bind_rows(tn_session *session, const PgQuery__InsertStmt *insert,
                           const tn_entry *entry, tn_column_numbers columns,
                           tn_bound_query *query) {
    tn_sql_type *targets = TN_STATEMENT_NEW(session, tn_sql_type, columns.count);
    if (!targets) return TN_FAILED;
    for (size_t i = 0; i < columns.count; i++)
        targets[i] = tn_assigned_type(entry->types[columns.items[i]]);
    PgQuery__SelectStmt select = *insert->select_stmt->select_stmt;
    if (insert->with_clause) select.with_clause = insert->with_clause;
    TN_TRY(tn_bind_query(&session->catalog, &session->statement, &select, targets, columns.count,
                         query));
    size_t given = query->relation->columns.count;
    if (given > columns.count)
        return tn_fail_here(session, insert->relation->location,
                            "INSERT has more expressions than target columns");
    if (given < insert->n_cols)
        return tn_fail_here(session, insert->cols[given]->res_target->location,
                            "INSERT has more target columns than expressions");
    return TN_OK;
}

tn_status tn_run_insert(tn_session *session, const PgQuery__InsertStmt *insert) {
    TN_TRY(refuse_extras(session, insert));
    tn_entry *entry;
    tn_column_numbers columns;
    TN_TRY(
        tn_find_target(session, insert->relation, insert->cols, insert->n_cols, &entry, &columns));
    tn_bound_query query;
    TN_TRY(bind_rows(session, insert, entry, columns, &query));
    tn_exprs row;
    TN_TRY(tn_complete_row(session, entry, columns, query.relation->columns, &row));
    tn_relation *rows = tn_relation_project(session->ctx, query.relation, row);
    return rows ? tn_fill_from_query(session, entry, rows) : TN_FAILED;
}
