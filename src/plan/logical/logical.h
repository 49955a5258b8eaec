/* logical.h: what a query means, as every front end says it.
 * A relation is a list of columns and a way to get their rows. Expressions name the columns of its
 * inputs. A relation stands at one place in one tree; what is used twice is built twice.
 * Constructors keep the lists that they are given, and return NULL as those of expressions do. */
#ifndef TN_LOGICAL_H
#define TN_LOGICAL_H

#include "exec/aggregate/aggregate.h"
#include "exec/limit.h"
#include "exec/tap.h"
#include "expr/expr.h"
#include "join/diversion.h"
#include "join/kind.h"

/* Where the user overrules the planner, or wants more than rows of it. Zeroed, nowhere. */
typedef struct {
    tn_algorithm algorithm;
    bool has_build_side;
    tn_side build_side;
    bool counts_keys; /* which a hash join does in passing, and others leave to be done apart */
} tn_hints;

typedef enum {
    TN_SCAN_RELATION,
    TN_FILTER_RELATION,
    TN_PROJECT_RELATION,
    TN_JOIN_RELATION,
    TN_GROUP_RELATION,
    TN_SORT_RELATION,
    TN_LIMIT_RELATION,
    TN_UNION_RELATION,
    TN_DIVERSION_RELATION,
    TN_WATCH_RELATION,
} tn_relation_kind;

typedef struct {
    tn_aggregate_function function;
    const tn_expr *operand; /* for count(*), NULL or the rows' weight */
    bool distinct;
    const tn_expr *column; /* that holds its result */
} tn_aggregation;

/* A join's column that has the left's value, or the right's where there is no left row. */
typedef struct {
    const tn_expr *column, *sides[2];
} tn_merged_column;

typedef enum {
    TN_TABLE_SCAN,
    TN_FUNCTION_SCAN,
    TN_VALUES_SCAN,
    TN_RESULT_SCAN,
    TN_CTE_SCAN
} tn_scan_kind;

typedef struct tn_relation tn_relation;
struct tn_relation {
    tn_relation_kind kind;
    tn_exprs columns;
    tn_relation **inputs;
    size_t input_count;

    tn_table *table;
    const char *name; /* if not NULL, what the query calls the table */
    const char *alias;
    tn_text fill;               /* a raw cell that pads its columns, unless it is empty */
    tn_scan_kind scan_kind;     /* what EXPLAIN calls it */
    const tn_relation *made_by; /* if not NULL, the query whose rows the table keeps */

    const tn_expr *condition; /* of a filter or join */
    tn_exprs values; /* of a projection's columns, a grouping's first ones, or a union's by input */

    tn_join_kind join_kind;
    tn_hints hints;
    const tn_expr *as_of; /* left >= right: of the rows that pass this and the condition, the
                             nearest matches */
    bool takes_first;     /* a left row is paired only with its first match, in the right's order */
    const tn_expr *sides; /* may be NULL: the column of tn_relation_sides */
    const tn_expr *weight; /* may be NULL: see counting.h */
    tn_diversion *diversion;
    tn_tap *taps;                  /* of a watch */
    tn_exprs tapped;               /* their columns, one list after another */
    const tn_relation *sort_above; /* that rows in its order would spare */
    tn_merged_column *merged;
    size_t merged_count;

    const tn_aggregation *aggregations;
    size_t aggregation_count;
    const tn_order_item *order;
    size_t order_count;
    uint64_t offset, limit; /* a sort's limit is how many of its rows are used */

    double rows, pairs; /* the planner's estimates; pairs are a join's */
};

/* Has a new column for each of the table's. `types` is NULL for a text file, whose columns are
 * cells. */
tn_relation *tn_relation_scan(tn_context *ctx, tn_table *table, const char *alias,
                              const tn_sql_type *types);

tn_relation *tn_relation_filter(tn_context *ctx, tn_relation *input, const tn_expr *condition);

/* A value that is a column stays that column. Any other gets a new one. */
tn_relation *tn_relation_project(tn_context *ctx, tn_relation *input, tn_exprs values);

/* Has `*input` give a column for each of the values too, and puts those in the values' places. */
TN_CHECKED tn_status tn_relation_compute(tn_context *ctx, tn_relation **input, tn_exprs values);

/* Has the left's columns and, unless it is a semi or anti join, the right's. The planner finds the
 * keys in `condition`, which is NULL for a cross join. NOT IN is an anti join on
 * NOT((a = b) IS FALSE). */
tn_relation *tn_relation_join(tn_context *ctx, tn_join_kind kind, tn_relation *left,
                              tn_relation *right, const tn_expr *condition);

/* Adds a merged column to a join, from a column of each input, and returns it. They have one kind.
 */
const tn_expr *tn_relation_merge(tn_context *ctx, tn_relation *join, const tn_expr *left,
                                 const tn_expr *right);

/* Another form of a merged column, from those forms of its sides. */
const tn_expr *tn_merged_in_form(tn_context *ctx, const tn_expr *column, tn_form form,
                                 const tn_expr *left, const tn_expr *right);

/* What a join merges a column from; NULL if it is no merged column. */
const tn_merged_column *tn_merged_of(const tn_expr *column);

/* A join's column that says which sides each row has. It is added when first asked for. */
const tn_expr *tn_relation_sides(tn_context *ctx, tn_relation *join);

/* Takes the unmatched left rows of `input` to the diversion's sink. They are told by `sides`. No
 * condition is moved past it. */
tn_relation *tn_relation_divert(tn_context *ctx, tn_relation *input, const tn_expr *sides,
                                tn_diversion *diversion);

/* Gives the rows of `input`, all of which are made: nothing is moved past it. */
tn_relation *tn_relation_watch(tn_context *ctx, tn_relation *input);

/* Has the tap see these columns of a watch, or of all of a scan's table. */
TN_CHECKED tn_status tn_relation_tap(tn_context *ctx, tn_relation *relation, tn_exprs columns,
                                     tn_tap *tap);

/* Whether each left row takes only one of its matches, so that it matters which others there are.
 */
static inline bool tn_takes_one_match(const tn_relation *join) {
    return join->as_of || join->takes_first;
}

/* Types a call of count, sum, avg, min or max, and gives it a column. */
TN_CHECKED tn_status tn_aggregation_init(tn_context *ctx, tn_aggregation *aggregation,
                                         tn_aggregate_function function, const tn_expr *operand,
                                         bool distinct);

/* Has a new column for each key, and then the aggregations' columns. DISTINCT is one of these too.
 */
tn_relation *tn_relation_group(tn_context *ctx, tn_relation *input, tn_exprs keys,
                               const tn_aggregation *aggregations, size_t count);

/* A grouping whose one aggregation, and so its last column, is count(*). */
tn_relation *tn_relation_count(tn_context *ctx, tn_relation *input, tn_exprs keys);

/* The order lasts through projections, filters and limits. */
tn_relation *tn_relation_sort(tn_context *ctx, tn_relation *input, const tn_order_item *order,
                              size_t count);

tn_relation *tn_relation_limit(tn_context *ctx, tn_relation *input, uint64_t offset,
                               uint64_t limit);

/* UNION ALL, of inputs whose columns have the same types. Has new columns. */
tn_relation *tn_relation_union(tn_context *ctx, tn_relation **inputs, size_t count);

#endif
