/* parser.h: SQL text to PostgreSQL's parse tree, one statement at a time. */
#ifndef TN_SQL_PARSER_H
#define TN_SQL_PARSER_H

#include "base/context.h"

#include <pg_query/pg_query.pb-c.h>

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

/* An identifier of the tree in full, however long it is. */
const char *tn_statement_name(const tn_statement *statement, const char *identifier);

#endif
