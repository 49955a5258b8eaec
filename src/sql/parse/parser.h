/* parser.h: SQL text to PostgreSQL's parse tree, one statement at a time. */
#ifndef TN_SQL_PARSER_H
#define TN_SQL_PARSER_H

#include "base/context.h"

#include <pg_query/pg_query.pb-c.h>

/* The most levels of brackets, operators, subqueries, joins and set operations above any part of a
 * statement. Lists, and runs of AND or OR, are one level however long they are. */
#define TN_MAX_DEPTH 1000

#define TN_TOKEN(name) PG_QUERY__TOKEN__##name

/* The most bytes in a statement. Parsing takes many times as much, outside the budget. */
static inline size_t tn_longest_statement(const tn_limits *limits) {
    return tn_min(limits->memory / 256, 16 * TN_MIB);
}

/* The size of the blank, byte-order mark or whole comment that starts `script`; 0 if none does. */
size_t tn_sql_gap(tn_text script);

/* The first statement of `script`, with its semicolon, in time that depends on its length alone.
 * Returns false if the script ends before a semicolon does; the statement is then all of it. */
bool tn_sql_split(tn_text script, tn_text *statement);

typedef struct {
    tn_text text;
    const PgQuery__Node *tree; /* NULL if there are only blanks and comments */
    size_t error_at;           /* the byte of `text` that an error is about; SIZE_MAX if none */
    struct tn_parse_state *state;
} tn_statement;

/* `text` outlives the statement, which is safe to free whether or not this fails. */
TN_CHECKED tn_status tn_statement_parse(tn_context *ctx, tn_text text, tn_statement *statement);
void tn_statement_free(tn_context *ctx, tn_statement *statement);

/* Notes a node's location as the place of the error that has been raised, unless one is noted
 * already. Returns TN_FAILED. */
tn_status tn_statement_blame(tn_statement *statement, int location);

/* Reads an identifier in place, as SQL does: in lower case, but for what double quotes enclose. */
void tn_fold_name(char *name);

/* An identifier of the tree in full, however long it is. */
const char *tn_statement_name(const tn_statement *statement, const char *identifier);

/* The path, if the table was written as 'path'; otherwise NULL. */
const char *tn_statement_file(const tn_statement *statement, const PgQuery__RangeVar *table);

/* The location of the first TN_TOKEN(...) of this kind from `location` on, or -1: the tree has none
 * for many keywords. */
int tn_statement_find(const tn_statement *statement, int token, int location);

#endif
