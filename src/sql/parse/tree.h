/* tree.h: reading PostgreSQL's parse tree. */
#ifndef TN_SQL_TREE_H
#define TN_SQL_TREE_H

#include "sql/parse/parser.h"

typedef PgQuery__Node tn_node;

#define TN_NODE(kind) PG_QUERY__NODE__NODE_##kind

/* The node's `member` if it is of this kind, and otherwise NULL. */
#define TN_NODE_AS(node, kind, member) ((node)->node_case == TN_NODE(kind) ? (node)->member : NULL)

/* Where the node, or else a part of it, is in the text; -1 if that is not known. */
int tn_node_location(const tn_node *node);
int tn_select_location(const PgQuery__SelectStmt *select);

/* What a user calls a kind of node that is not supported. */
const char *tn_node_feature(const tn_node *node);

/* The identifier that a string node holds, in full. */
static inline const char *tn_node_name(const tn_statement *statement, const tn_node *node) {
    return tn_statement_name(statement, node->string->sval);
}

/* The name of a function, operator, type or collation. NULL if it is in a schema other than
 * PostgreSQL's own. */
const char *tn_builtin_name(const tn_statement *statement, tn_node *const *parts, size_t count);

/* All tables are in PostgreSQL's default schema. */
static inline bool tn_is_in_other_schema(const PgQuery__RangeVar *table) {
    return *table->catalogname || (*table->schemaname && strcmp(table->schemaname, "public") != 0);
}

/* Whether the node is an integer literal. */
bool tn_is_integer_literal(const tn_node *node, int32_t *value);

/* The items of a row such as (a, b), or else the node itself. */
size_t tn_row_items(tn_node *const *node, tn_node *const **items);

#endif
