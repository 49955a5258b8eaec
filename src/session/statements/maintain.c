#include "session/files.h"
#include "session/statements.h"
#include "session/tables/unique.h"

static tn_status refuse_index_extras(tn_session *session, const PgQuery__IndexStmt *create) {
    const char *method = create->access_method;
    TN_TRY(TN_REFUSE_CLAUSES(session, {strcmp(method, "btree") != 0, "USING anything but btree"},
                             {create->n_index_including_params > 0, "INCLUDE"},
                             {create->n_options > 0, "WITH on an index"},
                             {create->where_clause != NULL, "WHERE on an index"},
                             {*create->table_space, "TABLESPACE"},
                             {create->nulls_not_distinct, "NULLS NOT DISTINCT"}));
    for (size_t i = 0; i < create->n_index_params; i++) {
        const PgQuery__IndexElem *key = create->index_params[i]->index_elem;
        if (key->expr || key->n_opclass)
            return tn_refuse_here(session, create->relation->location,
                                  key->expr ? "an index on an expression" : "an operator class");
        TN_TRY(TN_REFUSE_CLAUSES(session, {key->n_collation > 0, "COLLATE"}));
    }
    return TN_OK;
}

tn_status tn_run_create_index(tn_session *session, const PgQuery__IndexStmt *create) {
    TN_TRY(refuse_index_extras(session, create));
    tn_entry *entry;
    tn_column_numbers columns;
    TN_TRY(tn_find_target(session, create->relation, create->index_params, create->n_index_params,
                          &entry, &columns));
    tn_placed_name name = {0};
    if (*create->idxname) {
        bool exists;
        name = tn_name_after(session, create->idxname, 0);
        TN_TRY(tn_check_name_is_free(session, name, create->if_not_exists, &exists));
        if (exists) return TN_OK;
    }
    tn_declared_index *index;
    TN_TRY(tn_index_add(session, entry, name.text,
                        create->unique ? TN_UNIQUE_INDEX : TN_PLAIN_INDEX, columns, &index));
    tn_status status = create->unique ? tn_check_new_index(session, entry, index) : TN_OK;
    if (status != TN_OK) tn_index_drop(session, entry, index);
    return status;
}

static tn_status drop_table(tn_session *session, tn_placed_name name, bool for_real, bool *exists) {
    *exists = tn_find_entry(session, name.text) || tn_find_named_file(session, name.text);
    if (!*exists) return TN_OK;
    tn_entry *entry;
    TN_TRY(tn_entry_named(session, name, &entry));
    if (for_real) tn_entry_drop(session, entry);
    return TN_OK;
}

static tn_status drop_index(tn_session *session, tn_placed_name name, bool for_real, bool *exists) {
    tn_entry *entry;
    tn_declared_index *index = tn_find_index(session, name.text, &entry);
    *exists = index != NULL;
    if (!index) return TN_OK;
    if (index->kind == TN_PRIMARY_KEY || index->kind == TN_UNIQUE_CONSTRAINT)
        return tn_fail_here(session, name.location,
                            "cannot drop index %s because a constraint on table %s requires it",
                            index->name, entry->table->name);
    if (for_real) tn_index_drop(session, entry, index);
    return TN_OK;
}

static tn_status drop_all(tn_session *session, const PgQuery__DropStmt *drop, bool for_real) {
    bool is_table = drop->remove_type == PG_QUERY__OBJECT_TYPE__OBJECT_TABLE;
    const char *kind = is_table ? "table" : "index";
    for (size_t i = 0; i < drop->n_objects; i++) {
        const PgQuery__List *parts = drop->objects[i]->list;
        tn_placed_name name =
            tn_name_after(session, parts->items[parts->n_items - 1]->string->sval, 0);
        if (parts->n_items > 1 + (strcmp(parts->items[0]->string->sval, "public") == 0))
            return tn_refuse_here(session, name.location, "a name with a schema");
        bool exists;
        TN_TRY((is_table ? drop_table : drop_index)(session, name, for_real, &exists));
        if (exists || for_real) continue;
        if (tn_name_is_taken(session, name.text))
            return tn_fail_here(session, name.location, "\"%s\" is not %s %s", name.text,
                                is_table ? "a" : "an", kind);
        if (!drop->missing_ok)
            return tn_fail_here(session, name.location, "%s \"%s\" does not exist", kind,
                                name.text);
        tn_note_skipping(session, kind, name.text, "does not exist");
    }
    return TN_OK;
}

/* Nothing can depend on a table, so CASCADE and RESTRICT are the same. */
tn_status tn_run_drop(tn_session *session, const PgQuery__DropStmt *drop) {
    if (drop->remove_type != PG_QUERY__OBJECT_TYPE__OBJECT_TABLE &&
        drop->remove_type != PG_QUERY__OBJECT_TYPE__OBJECT_INDEX)
        return tn_refuse_statement(session);
    TN_TRY(drop_all(session, drop, false));
    return drop_all(session, drop, true);
}

/* Statistics are sampled when a query is planned, so there is only the statement to check. */
tn_status tn_run_analyze(tn_session *session, const PgQuery__VacuumStmt *analyze) {
    if (analyze->is_vacuumcmd) return tn_refuse_statement(session);
    if (analyze->n_options)
        return tn_fail_here(session, analyze->options[0]->def_elem->location,
                            "the ANALYZE option \"%s\" is not supported",
                            analyze->options[0]->def_elem->defname);
    for (size_t i = 0; i < analyze->n_rels; i++) {
        const PgQuery__VacuumRelation *target = analyze->rels[i]->vacuum_relation;
        tn_placed_name name;
        TN_TRY(tn_name_of_table(session, target->relation, &name));
        if (!target->n_va_cols && tn_find_named_file(session, name.text))
            continue; /* opening it would use up a pipe */
        tn_source_table source;
        TN_TRY(tn_placed(session, name.location,
                         tn_open_named(&session->catalog, name.text, &source)));
        tn_column_numbers columns;
        TN_TRY(tn_find_columns(session, source.table, target->va_cols, target->n_va_cols,
                               name.location, &columns));
    }
    return TN_OK;
}
