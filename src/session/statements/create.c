#include "session/statements.h"
#include "session/tables/fill.h"

#define CONSTRAINT(name) PG_QUERY__CONSTR_TYPE__CONSTR_##name

static const char *name_of_refused(const PgQuery__Constraint *constraint) {
    switch (constraint->contype) {
    case CONSTRAINT(NULL):
    case CONSTRAINT(NOTNULL):
    case CONSTRAINT(PRIMARY):
    case CONSTRAINT(UNIQUE): break;
    case CONSTRAINT(DEFAULT): return "DEFAULT";
    case CONSTRAINT(IDENTITY):
    case CONSTRAINT(GENERATED): return "GENERATED";
    case CONSTRAINT(CHECK): return "CHECK";
    case CONSTRAINT(EXCLUSION): return "EXCLUDE";
    case CONSTRAINT(FOREIGN): return "REFERENCES";
    default: return "[NOT] DEFERRABLE";
    }
    return constraint->deferrable                              ? "DEFERRABLE"
           : constraint->nulls_not_distinct                    ? "NULLS NOT DISTINCT"
           : constraint->n_including                           ? "INCLUDE"
           : constraint->n_options                             ? "WITH on a constraint"
           : *constraint->indexname || *constraint->indexspace ? "USING INDEX"
                                                               : NULL;
}

static tn_status add_key(tn_session *session, tn_entry *entry,
                         const PgQuery__Constraint *constraint, tn_column_numbers columns) {
    bool is_primary = constraint->contype == CONSTRAINT(PRIMARY), exists;
    if (is_primary && tn_primary_key(entry))
        return tn_fail_here(session, constraint->location,
                            "multiple primary keys for table \"%s\" are not allowed",
                            entry->table->name);
    for (size_t i = 0; is_primary && i < columns.count; i++)
        entry->not_null[columns.items[i]] = true;
    tn_placed_name name = {0};
    if (*constraint->conname) {
        name = tn_name_after(session, constraint->conname, constraint->location);
        TN_TRY(tn_check_name_is_free(session, name, false, &exists));
    }
    tn_declared_index *index;
    return tn_index_add(session, entry, name.text,
                        is_primary ? TN_PRIMARY_KEY : TN_UNIQUE_CONSTRAINT, columns, &index);
}

static tn_status constrain_table(tn_session *session, tn_entry *entry,
                                 const PgQuery__Constraint *constraint) {
    const char *refused = name_of_refused(constraint);
    if (refused) return tn_refuse_here(session, constraint->location, refused);
    tn_column_numbers columns;
    TN_TRY(tn_find_columns(session, entry->table, constraint->keys, constraint->n_keys,
                           constraint->location, &columns));
    return add_key(session, entry, constraint, columns);
}

static tn_status constrain_column(tn_session *session, tn_entry *entry,
                                  const PgQuery__ColumnDef *definition, size_t column) {
    bool null = false, not_null = false;
    for (size_t i = 0; i < definition->n_constraints; i++) {
        const PgQuery__Constraint *constraint = definition->constraints[i]->constraint;
        const char *refused = name_of_refused(constraint);
        if (refused) return tn_refuse_here(session, constraint->location, refused);
        if (constraint->contype == CONSTRAINT(NULL))
            null = true;
        else if (constraint->contype == CONSTRAINT(NOTNULL))
            not_null = entry->not_null[column] = true;
        else
            TN_TRY(add_key(session, entry, constraint, (tn_column_numbers){&column, 1}));
        if (null && not_null)
            return tn_fail_here(session, constraint->location,
                                "conflicting NULL/NOT NULL declarations for column \"%s\"",
                                entry->table->columns[column].name);
    }
    return TN_OK;
}

static tn_status constrain(tn_session *session, tn_entry *entry,
                           const PgQuery__CreateStmt *create) {
    for (size_t i = 0, column = 0; i < create->n_table_elts; i++) {
        const PgQuery__Node *element = create->table_elts[i];
        TN_TRY(element->node_case == PG_QUERY__NODE__NODE_COLUMN_DEF
                   ? constrain_column(session, entry, element->column_def, column++)
                   : constrain_table(session, entry, element->constraint));
    }
    return TN_OK;
}

static tn_status add_table(tn_session *session, const char *name, const PgQuery__CreateStmt *create,
                           tn_entry **entry) {
    tn_placed_name *names = TN_STATEMENT_NEW(session, tn_placed_name, create->n_table_elts);
    tn_sql_type *types = TN_STATEMENT_NEW(session, tn_sql_type, create->n_table_elts);
    if (!names || !types) return TN_FAILED;
    size_t count = 0;
    for (size_t i = 0; i < create->n_table_elts; i++) {
        const PgQuery__Node *element = create->table_elts[i];
        if (element->node_case == PG_QUERY__NODE__NODE_CONSTRAINT) continue;
        TN_TRY(TN_REFUSE_CLAUSES(session,
                                 {element->node_case != PG_QUERY__NODE__NODE_COLUMN_DEF, "LIKE"}));
        const PgQuery__ColumnDef *column = element->column_def;
        TN_TRY(TN_REFUSE_CLAUSES(session, {column->coll_clause != NULL, "COLLATE"},
                                 {*column->compression, "COMPRESSION"},
                                 {column->n_fdwoptions > 0, "OPTIONS"}));
        names[count] = tn_name_after(session, column->colname, column->location);
        TN_TRY(tn_bind_type(session->ctx, &session->statement, column->type_name, &types[count++]));
    }
    return tn_entry_add(session, name, names, types, count, entry);
}

tn_status tn_run_create_table(tn_session *session, const PgQuery__CreateStmt *create) {
    TN_TRY(TN_REFUSE_CLAUSES(
        session, {create->partspec || create->partbound, "PARTITION"},
        {create->n_inh_relations > 0, "INHERITS"}, {create->of_typename != NULL, "OF a type"},
        {create->n_options > 0, "WITH on a table"},
        {create->oncommit != PG_QUERY__ON_COMMIT_ACTION__ONCOMMIT_NOOP, "ON COMMIT"},
        {*create->tablespacename, "TABLESPACE"}, {*create->access_method, "USING on a table"}));
    tn_placed_name name;
    bool exists;
    TN_TRY(tn_name_of_table(session, create->relation, &name));
    TN_TRY(tn_check_name_is_free(session, name, create->if_not_exists, &exists));
    if (exists) return TN_OK;
    tn_entry *entry;
    TN_TRY(add_table(session, name.text, create, &entry));
    tn_status status = constrain(session, entry, create);
    if (status != TN_OK) tn_entry_drop(session, entry);
    return status;
}

static tn_status add_table_like(tn_session *session, tn_placed_name name,
                                const PgQuery__IntoClause *into, tn_bound_query query,
                                tn_entry **entry) {
    tn_exprs columns = query.relation->columns;
    if (into->n_col_names > columns.count)
        return tn_fail_here(session, name.location, "too many column names were specified");
    tn_placed_name *names = TN_STATEMENT_NEW(session, tn_placed_name, columns.count);
    tn_sql_type *types = TN_STATEMENT_NEW(session, tn_sql_type, columns.count);
    if (!names || !types) return TN_FAILED;
    for (size_t i = 0; i < columns.count; i++) {
        names[i] = i < into->n_col_names
                       ? tn_name_after(session, into->col_names[i]->string->sval, name.location)
                       : (tn_placed_name){query.names[i], name.location};
        types[i] = columns.items[i]->type;
        if (types[i].kind == TN_SQL_UNKNOWN) types[i].kind = TN_SQL_TEXT;
    }
    return tn_entry_add(session, name.text, names, types, columns.count, entry);
}

tn_status tn_run_create_table_as(tn_session *session, const PgQuery__CreateTableAsStmt *create) {
    const PgQuery__IntoClause *into = create->into;
    if (create->objtype != PG_QUERY__OBJECT_TYPE__OBJECT_TABLE) return tn_refuse_statement(session);
    TN_TRY(TN_REFUSE_CLAUSES(
        session, {create->query->node_case != PG_QUERY__NODE__NODE_SELECT_STMT, "EXECUTE"},
        {into->n_options > 0, "WITH on a table"},
        {into->on_commit != PG_QUERY__ON_COMMIT_ACTION__ONCOMMIT_NOOP, "ON COMMIT"},
        {*into->table_space_name, "TABLESPACE"}, {*into->access_method, "USING on a table"}));
    tn_placed_name name;
    bool exists;
    TN_TRY(tn_name_of_table(session, into->rel, &name));
    TN_TRY(tn_check_name_is_free(session, name, create->if_not_exists, &exists));
    if (exists) return TN_OK;
    tn_bound_query query;
    TN_TRY(tn_bind_query(&session->catalog, &session->statement, create->query->select_stmt, NULL,
                         0, &query));
    tn_entry *entry;
    TN_TRY(add_table_like(session, name, into, query, &entry));
    tn_status status = into->skip_data ? TN_OK : tn_fill_from_query(session, entry, query.relation);
    if (status != TN_OK) tn_entry_drop(session, entry);
    return status;
}
