/* with_query.h: a WITH query is bound anew for each use, so that each reads only the rows and
 * columns that it needs. One that groups does much work for few rows: if it is used twice, it is
 * run at its first use, and its rows are kept. So is one that is MATERIALIZED. */
#ifndef TN_WITH_QUERY_H
#define TN_WITH_QUERY_H

#include "sql/bind_query.h"

struct tn_kept_query {
    const tn_kept_query *next;
    const PgQuery__CommonTableExpr *definition;
    const tn_relation *relation;
    tn_source_table source;
    tn_range outputs;
};

/* NULL if its rows have not been kept. */
const tn_kept_query *tn_find_kept_query(const tn_binder *binder,
                                        const PgQuery__CommonTableExpr *definition);

/* Runs the query, if its rows are worth keeping. `outputs` name the relation's columns. */
TN_CHECKED tn_status tn_keep_if_worthwhile(tn_binder *binder,
                                           const PgQuery__CommonTableExpr *definition,
                                           tn_relation *relation, const tn_range *outputs);

#endif
