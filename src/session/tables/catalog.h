/* catalog.h: a session's tables and indexes. They share one set of names with its named files. */
#ifndef TN_SESSION_CATALOG_H
#define TN_SESSION_CATALOG_H

#include "btree/tree.h"
#include "session/syntax.h"

#define TN_MAX_TABLE_COLUMNS 1600

typedef struct {
    size_t *items;
    size_t count;
} tn_column_numbers;

typedef enum {
    TN_PLAIN_INDEX,
    TN_UNIQUE_INDEX,
    TN_UNIQUE_CONSTRAINT,
    TN_PRIMARY_KEY,
} tn_index_kind;

typedef struct tn_declared_index tn_declared_index;
struct tn_declared_index {
    tn_declared_index *next;
    const char *name;
    tn_index_kind kind;
    tn_column_numbers columns;
    tn_buffer filter; /* if not empty, a Bloom filter of all the table's keys */
    bool is_built;    /* `tree`, in `file`, has the table's present rows */
    unsigned offers;  /* to joins, since the table last changed */
    tn_tree tree;
    tn_spill_file file;
};

/* A stored table. All that it points to lasts as it does. */
struct tn_entry {
    tn_entry *next;
    tn_context *ctx;
    tn_arena arena; /* holds this too */
    tn_table *table;
    tn_sql_type *types;
    bool *not_null;
    tn_declared_index *indexes;
};

/* These give NULL if there is none. A file's name is found in any case, as SQL folds it. */
tn_entry *tn_find_entry(const tn_session *session, const char *name);
const tn_named_file *tn_find_named_file(const tn_session *session, const char *name);
tn_declared_index *tn_find_index(const tn_session *session, const char *name, tn_entry **owner);
const tn_declared_index *tn_primary_key(const tn_entry *entry);

bool tn_name_is_taken(const tn_session *session, const char *name);

tn_status tn_fail_no_table(tn_session *session, const char *name);

/* For a statement that changes the table. */
TN_CHECKED tn_status tn_entry_named(tn_session *session, tn_placed_name name, tn_entry **entry);

/* The same, with its columns as tn_find_columns gives them. */
TN_CHECKED tn_status tn_find_target(tn_session *session, const PgQuery__RangeVar *table,
                                    PgQuery__Node *const *nodes, size_t count, tn_entry **entry,
                                    tn_column_numbers *columns);

/* Fails if the name is taken, or with `may_exist` makes a note and sets `*exists`. */
TN_CHECKED tn_status tn_check_name_is_free(tn_session *session, tn_placed_name name, bool may_exist,
                                           bool *exists);

/* Notes that IF [NOT] EXISTS has spared the statement. */
void tn_note_skipping(tn_session *session, const char *kind, const char *name, const char *why);

/* The columns that `nodes` name after `from`, each once; all of them if there are no nodes. */
TN_CHECKED tn_status tn_find_columns(tn_session *session, const tn_table *table,
                                     PgQuery__Node *const *nodes, size_t count, int from,
                                     tn_column_numbers *list);

/* These copy what they are given. An index's `name` is made up if it is NULL. */
TN_CHECKED tn_status tn_entry_add(tn_session *session, const char *name,
                                  const tn_placed_name *names, const tn_sql_type *types,
                                  size_t count, tn_entry **entry);
TN_CHECKED tn_status tn_index_add(tn_session *session, tn_entry *entry, const char *name,
                                  tn_index_kind kind, tn_column_numbers columns,
                                  tn_declared_index **index);

void tn_entry_drop(tn_session *session, tn_entry *entry);
void tn_index_drop(tn_session *session, tn_entry *entry, tn_declared_index *index);
void tn_index_drop_filter(tn_session *session, tn_declared_index *index);

#endif
