#include "session/tables/catalog.h"

#include "base/suggest.h"
#include "session/tables/indexes.h"

#include <strings.h>

tn_entry *tn_find_entry(const tn_session *session, const char *name) {
    tn_entry *entry = session->entries;
    while (entry && strcmp(entry->table->name, name) != 0) entry = entry->next;
    return entry;
}

const tn_named_file *tn_find_named_file(const tn_session *session, const char *name) {
    const tn_named_file *file = session->options.files;
    while (file && strcasecmp(file->name, name) != 0) file = file->next;
    return file;
}

tn_declared_index *tn_find_index(const tn_session *session, const char *name, tn_entry **owner) {
    for (*owner = session->entries; *owner; *owner = (*owner)->next)
        for (tn_declared_index *index = (*owner)->indexes; index; index = index->next)
            if (strcmp(index->name, name) == 0) return index;
    return NULL;
}

const tn_declared_index *tn_primary_key(const tn_entry *entry) {
    const tn_declared_index *index = entry->indexes;
    while (index && index->kind != TN_PRIMARY_KEY) index = index->next;
    return index;
}

tn_status tn_fail_no_table(tn_session *session, const char *name) {
    tn_suggestion nearest = tn_suggestion_for(name);
    for (const tn_entry *entry = session->entries; entry; entry = entry->next)
        tn_suggest(&nearest, entry->table->name);
    for (const tn_named_file *file = session->options.files; file; file = file->next)
        tn_suggest(&nearest, file->name);
    if (nearest.name)
        return tn_fail_misuse(session->ctx, "relation \"%s\" does not exist; did you mean \"%s\"?",
                              name, nearest.name);
    return tn_fail_misuse(session->ctx,
                          "relation \"%s\" does not exist; a file is written 'path', or named "
                          "with -t NAME=PATH",
                          name);
}

tn_status tn_entry_named(tn_session *session, tn_placed_name name, tn_entry **entry) {
    if ((*entry = tn_find_entry(session, name.text))) return TN_OK;
    if (tn_find_named_file(session, name.text))
        return tn_fail_here(session, name.location,
                            "\"%s\" is a file, which is only read; copy it with CREATE TABLE AS",
                            name.text);
    tn_placed(session, name.location, tn_fail_no_table(session, name.text));
    return TN_FAILED;
}

tn_status tn_find_target(tn_session *session, const PgQuery__RangeVar *table,
                         PgQuery__Node *const *nodes, size_t count, tn_entry **entry,
                         tn_column_numbers *columns) {
    tn_placed_name name;
    TN_TRY(tn_name_of_table(session, table, &name));
    TN_TRY(tn_entry_named(session, name, entry));
    return tn_find_columns(session, (*entry)->table, nodes, count, table->location, columns);
}

bool tn_name_is_taken(const tn_session *session, const char *name) {
    tn_entry *owner;
    return tn_find_entry(session, name) || tn_find_named_file(session, name) ||
           tn_find_index(session, name, &owner);
}

void tn_note_skipping(tn_session *session, const char *kind, const char *name, const char *why) {
    tn_remark(session->ctx, "%s \"%s\" %s, skipping", kind, name, why);
}

tn_status tn_check_name_is_free(tn_session *session, tn_placed_name name, bool may_exist,
                                bool *exists) {
    *exists = tn_name_is_taken(session, name.text);
    if (*exists && !may_exist)
        return tn_fail_here(session, name.location, "relation \"%s\" already exists", name.text);
    if (*exists) tn_note_skipping(session, "relation", name.text, "already exists");
    return TN_OK;
}

/* Columns that came from a file are found in any case, as they are in a query. */
static bool find_in_any_case(const tn_session *session, const tn_table *table, const char *name,
                             size_t *column) {
    const tn_entry *entry = tn_find_entry(session, table->name);
    size_t count = 0;
    for (size_t i = 0; i < table->column_count; i++) {
        if (entry && entry->table == table && entry->types[i].kind != TN_SQL_CELL &&
            !entry->types[i].arrow)
            continue;
        if (strcasecmp(table->columns[i].name, name) != 0) continue;
        *column = i;
        count++;
    }
    return count == 1;
}

static tn_status find_column(tn_session *session, const tn_table *table, tn_placed_name name,
                             size_t *column) {
    for (*column = 0; *column < table->column_count; ++*column)
        if (strcmp(table->columns[*column].name, name.text) == 0) return TN_OK;
    if (find_in_any_case(session, table, name.text, column)) return TN_OK;
    tn_suggestion nearest = tn_suggestion_for(name.text);
    for (size_t i = 0; i < table->column_count; i++) tn_suggest(&nearest, table->columns[i].name);
    return tn_fail_here(session, name.location,
                        "column \"%s\" of relation \"%s\" does not exist%s%s%s", name.text,
                        table->name, nearest.name ? "; did you mean \"" : "",
                        nearest.name ? nearest.name : "", nearest.name ? "\"?" : "");
}

static tn_status fail_repeated(tn_session *session, tn_placed_name name) {
    return tn_fail_here(session, name.location, "column \"%s\" specified more than once",
                        name.text);
}

static const char *identifier_in(const PgQuery__Node *node) {
    switch (node->node_case) {
    case PG_QUERY__NODE__NODE_RES_TARGET: return node->res_target->name;
    case PG_QUERY__NODE__NODE_INDEX_ELEM: return node->index_elem->name;
    default: return node->string->sval;
    }
}

tn_status tn_find_columns(tn_session *session, const tn_table *table, PgQuery__Node *const *nodes,
                          size_t count, int from, tn_column_numbers *list) {
    list->count = count ? count : table->column_count;
    if (!(list->items = TN_STATEMENT_NEW(session, size_t, list->count))) return TN_FAILED;
    for (size_t i = 0; i < list->count; i++) list->items[i] = i;
    for (size_t i = 0; i < count; i++) {
        tn_placed_name name = tn_name_after(session, identifier_in(nodes[i]), from + 1);
        from = name.location;
        TN_TRY(find_column(session, table, name, &list->items[i]));
        for (size_t before = 0; before < i; before++)
            if (list->items[before] == list->items[i]) return fail_repeated(session, name);
    }
    return TN_OK;
}

/* Cells go on behaving as they did, after their file is closed. */
static tn_status adopt_origin(tn_context *ctx, tn_entry *entry, size_t column) {
    tn_cell_origin *origin = TN_NEW(ctx, &entry->arena, tn_cell_origin, 1);
    if (!origin) return TN_FAILED;
    *origin = *entry->types[column].origin;
    origin->table = entry->table;
    origin->column = column;
    for (tn_text *twin = origin->twins; twin < origin->twins + TN_COUNT(origin->twins); twin++)
        if (twin->data && !(twin->data = tn_arena_string(ctx, &entry->arena, *twin)))
            return TN_FAILED;
    entry->types[column].origin = origin;
    return TN_OK;
}

static tn_status keep_types(tn_context *ctx, tn_entry *entry, const tn_sql_type *types) {
    size_t count = entry->table->column_count;
    entry->types = TN_NEW(ctx, &entry->arena, tn_sql_type, count);
    entry->not_null = TN_NEW(ctx, &entry->arena, bool, count);
    if (!entry->types || !entry->not_null) return TN_FAILED;
    for (size_t i = 0; i < count; i++) {
        entry->types[i] = types[i];
        if (types[i].arrow &&
            !(entry->types[i].arrow = tn_copy_arrow_type(ctx, &entry->arena, types[i].arrow)))
            return TN_FAILED;
        if (types[i].origin) TN_TRY(adopt_origin(ctx, entry, i));
    }
    return TN_OK;
}

static tn_status make_table(tn_session *session, const char *name, const tn_placed_name *names,
                            const tn_sql_type *types, size_t count, tn_table **table) {
    if (!count || count > TN_MAX_TABLE_COLUMNS)
        return tn_fail_here(session, 0, "a table has from 1 to %d columns", TN_MAX_TABLE_COLUMNS);
    tn_table_column *columns = TN_STATEMENT_NEW(session, tn_table_column, count);
    if (!columns) return TN_FAILED;
    for (size_t i = 0; i < count; i++) {
        for (size_t before = 0; before < i; before++)
            if (strcmp(names[before].text, names[i].text) == 0)
                return fail_repeated(session, names[i]);
        columns[i] = (tn_table_column){.name = names[i].text, .type = tn_storage_of(types[i])};
    }
    return tn_stored_table_new(session->ctx, name, columns, count, &session->rows, table);
}

tn_status tn_entry_add(tn_session *session, const char *name, const tn_placed_name *names,
                       const tn_sql_type *types, size_t count, tn_entry **entry) {
    tn_table *table;
    TN_TRY(make_table(session, name, names, types, count, &table));
    tn_arena arena = {0};
    if (!(*entry = TN_NEW(session->ctx, &arena, tn_entry, 1))) {
        table->close(table);
        return TN_FAILED;
    }
    **entry = (tn_entry){.next = session->entries, .arena = arena, .table = table};
    session->entries = *entry;
    tn_offer_indexes(session, *entry);
    if (keep_types(session->ctx, *entry, types) == TN_OK) return TN_OK;
    tn_entry_drop(session, *entry);
    return TN_FAILED;
}

/* As PostgreSQL does: "t_pkey", "t_a_b_key", "t_a_idx1". */
static const char *make_up_name(tn_session *session, const tn_table *table, tn_index_kind kind,
                                tn_column_numbers columns) {
    tn_context *ctx = session->ctx;
    const char *stem = table->name, *name = NULL;
    for (size_t i = 0; stem && kind != TN_PRIMARY_KEY && i < columns.count; i++)
        stem = tn_arena_printf(ctx, &ctx->arena, "%.200s_%s", stem,
                               table->columns[columns.items[i]].name);
    const char *label = kind == TN_PRIMARY_KEY         ? "pkey"
                        : kind == TN_UNIQUE_CONSTRAINT ? "key"
                                                       : "idx";
    for (unsigned number = 0; stem; number++) {
        name = tn_arena_printf(ctx, &ctx->arena, "%s_%s%.0u", stem, label, number);
        if (!name || !tn_name_is_taken(session, name)) break;
    }
    return name;
}

tn_status tn_index_add(tn_session *session, tn_entry *entry, const char *name, tn_index_kind kind,
                       tn_column_numbers columns, tn_declared_index **index) {
    tn_context *ctx = session->ctx;
    if (!name && !(name = make_up_name(session, entry->table, kind, columns))) return TN_FAILED;
    name = tn_arena_string(ctx, &entry->arena, tn_text_of(name));
    size_t *items = TN_NEW(ctx, &entry->arena, size_t, columns.count);
    *index = TN_NEW(ctx, &entry->arena, tn_declared_index, 1);
    if (!name || !items || !*index) return TN_FAILED;
    memcpy(items, columns.items, columns.count * sizeof *items);
    **index = (tn_declared_index){
        .name = name, .kind = kind, .columns = {items, columns.count}, .file = TN_SPILL_FILE_INIT};
    tn_declared_index **end = &entry->indexes;
    while (*end) end = &(*end)->next;
    *end = *index;
    return TN_OK;
}

void tn_index_drop_filter(tn_session *session, tn_declared_index *index) {
    session->filters.used -= index->filter.capacity;
    tn_buffer_free(session->ctx, &index->filter);
}

void tn_index_drop(tn_session *session, tn_entry *entry, tn_declared_index *index) {
    tn_declared_index **link = &entry->indexes;
    while (*link != index) link = &(*link)->next;
    *link = index->next;
    tn_spill_close(&index->file);
    tn_index_drop_filter(session, index);
}

void tn_entry_drop(tn_session *session, tn_entry *entry) {
    tn_entry **link = &session->entries;
    while (*link != entry) link = &(*link)->next;
    *link = entry->next;
    while (entry->indexes) tn_index_drop(session, entry, entry->indexes);
    entry->table->close(entry->table);
    tn_arena_free(session->ctx, &entry->arena);
}
