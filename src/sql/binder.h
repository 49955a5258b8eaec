/* binder.h: what all parts of binding share. All that they make is in the context's arena, and
 * those that return a pointer return NULL with the error set if they fail. */
#ifndef TN_BINDER_H
#define TN_BINDER_H

#include "sql/bind.h"
#include "sql/parse/tree.h"

/* In one statement, with every use of a WITH query counted anew. */
#define TN_MAX_TABLES 128

/* A use of a table that has a primary key. */
typedef struct tn_keyed_scan tn_keyed_scan;
struct tn_keyed_scan {
    const tn_keyed_scan *next;
    tn_source_table source;
    tn_exprs columns;
};

typedef struct tn_kept_query tn_kept_query;

typedef struct {
    tn_context *ctx;
    tn_catalog *catalog;
    tn_statement *statement;
    size_t depth, table_count;
    const tn_keyed_scan *keyed_scans;
    const tn_kept_query *kept_queries;
    bool has_noted_twins, has_noted_spelling;
} tn_binder;

/* These record a wrong call and its place, and are TN_FAILED. */
#define tn_reject(binder, location, ...)                                                           \
    (tn_raise((binder)->ctx, true, NULL, 0, __VA_ARGS__), tn_blame(binder, location))
#define tn_refuse(binder, location, feature)                                                       \
    tn_reject(binder, location, "%s is not supported", feature)
#define tn_refuse_node(binder, node)                                                               \
    tn_refuse(binder, tn_node_location(node), tn_node_feature(node))

/* The same for a feature that is found by its keyword. */
#define tn_refuse_keyword(binder, token, feature)                                                  \
    tn_refuse(binder, tn_statement_find((binder)->statement, token, 0), feature)

/* For a function that returns a pointer: `return TN_NULL_AFTER(tn_reject(...))`. */
#define TN_NULL_AFTER(failure) ((void)(failure), NULL)

static inline tn_status tn_blame(tn_binder *binder, int location) {
    tn_statement_blame(binder->statement, location);
    return TN_FAILED;
}

/* Every recursion goes through these: WITH can nest queries more deeply than their text does. */
TN_CHECKED tn_status tn_descend(tn_binder *binder, int location);
static inline void tn_ascend(tn_binder *binder) { binder->depth--; }

TN_CHECKED tn_status tn_count_table(tn_binder *binder, int location);

/* Says once, of a value that is compared or grouped, which of its spellings count as equal. */
void tn_note_equality(tn_binder *binder, const tn_expr *value);

/* The value, as text if it is a literal that nothing has given a type. */
const tn_expr *tn_settled(tn_context *ctx, const tn_expr *value);

static inline const tn_expr *tn_all_of(tn_context *ctx, tn_exprs conditions) {
    return conditions.count == 1 ? conditions.items[0]
                                 : tn_expr_make(ctx, TN_AND, conditions.items, conditions.count);
}

static inline const tn_expr *tn_operate(tn_context *ctx, const tn_expr *left, const char *name,
                                        const tn_expr *right) {
    return tn_expr_call(ctx, name, (const tn_expr *[]){left, right}, 2);
}

#endif
