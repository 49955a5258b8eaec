/* fill.h: adds rows to a stored table, all or none, under its constraints. */
#ifndef TN_SESSION_FILL_H
#define TN_SESSION_FILL_H

#include "expr/declared.h"
#include "session/tables/catalog.h"

/* `rows` has the table's columns. If they come from a `file`, their positions are its lines. */
TN_CHECKED tn_status tn_fill(tn_session *session, tn_entry *entry, const tn_operator *rows,
                             const char *file);
TN_CHECKED tn_status tn_fill_from_query(tn_session *session, tn_entry *entry, tn_relation *rows);

/* A value for each of the table's columns: `given` for the first of `columns`, and else NULL. */
TN_CHECKED tn_status tn_complete_row(tn_session *session, const tn_entry *entry,
                                     tn_column_numbers columns, tn_exprs given, tn_exprs *row);

/* What a value is cast to for a column. Cells take any value's spelling. */
static inline tn_sql_type tn_assigned_type(tn_sql_type type) {
    return type.kind == TN_SQL_CELL ? (tn_sql_type){.kind = TN_SQL_TEXT} : tn_loosened_type(type);
}

#endif
