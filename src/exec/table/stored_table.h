/* stored_table.h: a typed table that lives for the process, in memory while there is room and in a
 * temporary file after that. It gives its rows in the order in which they were added. */
#ifndef TN_STORED_TABLE_H
#define TN_STORED_TABLE_H

#include "exec/operator.h"

/* The memory that some tables share. */
typedef struct {
    size_t limit;
    _Atomic size_t used;
} tn_table_memory;

/* Copies the names and types. The table owns its memory, which its `close` frees. Any number of
 * scans may be open at once. */
TN_CHECKED tn_status tn_stored_table_new(tn_context *ctx, const char *name,
                                         const tn_table_column *columns, size_t count,
                                         tn_table_memory *memory, tn_table **table);

/* Runs `rows`, which may scan this table and then sees it as it was, and adds them: all or none. */
TN_CHECKED tn_status tn_stored_table_insert(tn_table *table, const tn_operator *rows);

/* Takes back the last insert, as when it broke a constraint. */
void tn_stored_table_undo(tn_table *table);

/* Until the next insert, an empty table tells the planner of the rows that these would give. */
void tn_stored_table_expect(tn_table *table, const tn_operator *rows);

#endif
