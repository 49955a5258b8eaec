/* cursor.h: reads some of a Parquet table's columns from one file at a time, for one worker. */
#ifndef TN_PARQUET_CURSOR_H
#define TN_PARQUET_CURSOR_H

#include "io/arrow/decode.h"
#include "io/parquet/files.h"

typedef struct {
    tn_parquet_part part;
    tn_coding coding; /* of the latest batch */
} tn_cursor_column;

/* It starts zeroed but for `files` and `read`. */
typedef struct {
    tn_parquet_files *files;
    const size_t *columns;     /* which rise */
    const tn_arrow_type *type; /* a struct of them */
    tn_cursor_column *read;    /* what was read last of each */
    const tn_row_group *group;
    size_t file;
    tn_parquet_input own; /* unless that is the first */
    tn_parquet_cursor *inner;
} tn_group_cursor;

/* Has it read these columns of the table, whose type is `all`, and replaces each by its place among
 * them. They may repeat. */
TN_CHECKED tn_status tn_group_cursor_choose(tn_group_cursor *cursor, tn_arena *arena,
                                            const tn_arrow_type *all, size_t *columns,
                                            size_t count);

/* Goes to row `first` of the group, and as many more before `end` as are handy. */
TN_CHECKED tn_status tn_group_cursor_advance(tn_group_cursor *cursor, const tn_row_group *group,
                                             uint64_t first, uint64_t end,
                                             tn_parquet_stretch *stretch);

/* As the module's cursor_read. */
TN_CHECKED tn_status tn_group_cursor_read(tn_group_cursor *cursor, size_t column,
                                          tn_parquet_picks picks);

/* Makes the decoder's column `index` of some of the rows that were read of `column`. */
TN_CHECKED tn_status tn_group_cursor_decode(tn_group_cursor *cursor, size_t column, size_t first,
                                            size_t count, tn_arrow_decoder *decoder, size_t index);

/* Of the engine's integers in one of the cursor's columns; those of the type, if nothing is known.
 */
TN_CHECKED tn_status tn_group_cursor_bounds(tn_group_cursor *cursor, const tn_row_group *group,
                                            size_t column, int64_t *least, int64_t *most);

/* It can be used again. */
void tn_group_cursor_close(tn_group_cursor *cursor);

#endif
