/* run_now.h: running a subquery while its statement is still being bound. */
#ifndef TN_RUN_NOW_H
#define TN_RUN_NOW_H

#include "sql/bind.h"

/* Adds the values of the first rows to `constants`, row after row. The relation is used up. */
TN_CHECKED tn_status tn_run_now(tn_catalog *catalog, tn_relation *relation, size_t most_rows,
                                tn_exprs *constants);

#endif
