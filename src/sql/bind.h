/* bind.h: from PostgreSQL's parse tree of a query to a logical plan. */
#ifndef TN_BIND_H
#define TN_BIND_H

#include "plan/logical/logical.h"
#include "sql/parse/parser.h"

/* A table that a query may read. */
typedef struct {
    tn_table *table;
    const tn_sql_type *types; /* NULL for a text file */
    const size_t *primary_key;
    size_t key_size; /* 0 without a primary key */
} tn_source_table;

typedef struct {
    const char *name;
    const tn_expr *value; /* a constant */
} tn_named_argument;

typedef struct {
    tn_relation *relation;
    const char **names; /* of its columns */
} tn_bound_query;

/* What binding needs of its surroundings. Each table that it is given is scanned at one place in
 * the query, and stays open until the statement ends. */
typedef struct tn_catalog tn_catalog;
struct tn_catalog {
    tn_context *ctx;
    tn_status (*open_table)(tn_catalog *catalog, const char *name, tn_source_table *table);
    /* 'path', or read_csv('path', arguments). */
    tn_status (*open_file)(tn_catalog *catalog, const char *path,
                           const tn_named_argument *arguments, size_t count,
                           tn_source_table *table);
    /* Runs a query into a table that may be scanned at any number of places, and has the columns
     * that tn_kept_columns lists. May be NULL. */
    tn_status (*keep_rows)(tn_catalog *catalog, const char *name, tn_bound_query query,
                           tn_source_table *table);
    /* Where a statement is only planned, those queries are not run until this is called for a
     * relation that reads them. May be NULL if `keep_rows` is. */
    tn_status (*fill_kept)(tn_catalog *catalog, const tn_relation *reader);
};

/* Scalar subqueries are run here. With `targets`, as for INSERT, the first columns are assigned to
 * those types, so quoted literals and NULLs take them. On failure the statement has the place. */
TN_CHECKED tn_status tn_bind_query(tn_catalog *catalog, tn_statement *statement,
                                   const PgQuery__SelectStmt *select, const tn_sql_type *targets,
                                   size_t target_count, tn_bound_query *query);

TN_CHECKED tn_status tn_bind_type(tn_context *ctx, tn_statement *statement,
                                  const PgQuery__TypeName *name, tn_sql_type *type);

/* A column as a condition of tenon join may name it. */
typedef struct {
    const char *qualifier; /* "l" or "r"; NULL for one that is named bare */
    const char *name;
    const tn_expr *value;
} tn_visible_column;

/* Parses and binds `text`, the value of `option`. An unqualified name is first looked for among the
 * bare columns, and then among the others. */
TN_CHECKED tn_status tn_bind_condition(tn_catalog *catalog, const char *option, const char *text,
                                       const tn_visible_column *columns, size_t count,
                                       const tn_expr **condition);

#endif
