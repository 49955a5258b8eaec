/* file_cursor.h: one worker's place among the rows that can match of a sorted, seekable input.
 * It reads only as far as the directory says that wanted keys may lie, and skips long gaps. */
#ifndef TN_FILE_CURSOR_H
#define TN_FILE_CURSOR_H

#include "join/merge/key_directory.h"

typedef struct {
    const tn_key_directory *directory;
    tn_seeker *seeker;
    size_t first_key; /* among the columns */
    tn_batch batch;
    tn_ordered_keys ordered;
    size_t next, count;  /* of the batch's matchable rows */
    uint64_t place, end; /* the last offset that was read, and where the seeker stops */
    bool is_reading;     /* the seeker may have more rows */
    uint64_t furthest;   /* of the offsets read */
    uint64_t rows_read;
    bool is_repeating; /* it goes over one key's rows again, as it would after any sort */
    uint64_t waste;    /* the rows gone over again otherwise */
} tn_file_cursor;

/* It is safe to close the cursor whether or not this fails, and while it is zeroed. */
TN_CHECKED tn_status tn_file_cursor_open(tn_file_cursor *cursor, const tn_sweep *sweep,
                                         const tn_key_directory *directory);
void tn_file_cursor_close(tn_file_cursor *cursor);

static inline uint16_t tn_file_cursor_row(const tn_file_cursor *cursor, size_t index) {
    return cursor->ordered.normal.matchable.rows[index];
}

static inline tn_text tn_file_cursor_key(const tn_file_cursor *cursor, size_t index) {
    return cursor->ordered.keys[tn_file_cursor_row(cursor, index)];
}

/* Reads the next batch in which `key` may be; it is empty if there is none. Keys up to `horizon`
 * will probably be wanted next. */
TN_CHECKED tn_status tn_file_cursor_read(tn_file_cursor *cursor, tn_text key, tn_text horizon);

/* Goes back to a row, or to before all rows with `key`. The batch lasts until the next read. */
void tn_file_cursor_return_to(tn_file_cursor *cursor, uint64_t offset);
void tn_file_cursor_rewind(tn_file_cursor *cursor, tn_text key);

#endif
