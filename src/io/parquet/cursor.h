/* cursor.h: reads some of a Parquet table's columns from one file at a time, for one worker. */
#ifndef TN_PARQUET_CURSOR_H
#define TN_PARQUET_CURSOR_H

#include "data/arrow_type.h"
#include "io/parquet/files.h"

/* It starts zeroed but for `files`. */
typedef struct {
    tn_parquet_files *files;
    const size_t *columns;     /* which rise */
    const tn_arrow_type *type; /* a struct of them */
    size_t file;
    tn_parquet_input own; /* unless that is the first */
    tn_parquet_cursor *inner;
} tn_group_cursor;

/* Has it read these columns of the table, whose type is `all`, and replaces each by its place in
 * the arrays. They may repeat. */
TN_CHECKED tn_status tn_group_cursor_choose(tn_group_cursor *cursor, tn_arena *arena,
                                            const tn_arrow_type *all, size_t *columns,
                                            size_t count);

/* Gives row `first` of the group, and as many more before `end` as are handy. */
TN_CHECKED tn_status tn_group_cursor_read(tn_group_cursor *cursor, const tn_row_group *group,
                                          uint64_t first, uint64_t end, struct ArrowArray *array);

/* Of the engine's integers in one of the cursor's columns; those of the type, if nothing is known.
 */
TN_CHECKED tn_status tn_group_cursor_bounds(tn_group_cursor *cursor, const tn_row_group *group,
                                            size_t column, int64_t *least, int64_t *most);

/* It can be used again. */
void tn_group_cursor_close(tn_group_cursor *cursor);

#endif
