/* module.h: what tenon and its Parquet module, in modules/parquet, know of each other.
 * Rows cross as Arrow's C structures. The module gets its memory and all file access from tenon.
 * A function returns NULL, or why it failed, which lasts until the thread's next call. */
#ifndef TN_PARQUET_MODULE_H
#define TN_PARQUET_MODULE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

struct ArrowSchema;
struct ArrowArray;

/* Part of the name of the module's one symbol. Raise it with every change to this file. */
#define TN_PARQUET_MODULE tn_parquet_module_7

#define TN_PARQUET_MAGIC "PAR1"
#define TN_PARQUET_MAGIC_SIZE 4

/* A row group that is written ends at either. Its values and what is made of them take about these
 * bytes, beside pages that wait for their turn. Neither follows the budget, or the file would. */
#define TN_ROW_GROUP_ROWS ((int64_t)128 << 10)
#define TN_ROW_GROUP_BYTES ((int64_t)32 << 20)

/* The callbacks are called on any thread, and record their own failures. */
typedef struct {
    void *owner;
    void *(*allocate)(void *owner, size_t size); /* aligned to 64 bytes, and as many of slack */
    void (*release)(void *owner, void *address);
    bool (*charge)(void *owner, size_t size); /* for memory that does not come from here */
    void (*refund)(void *owner, size_t size);
    size_t most_idle; /* bytes that the module may hold on to, to use them again */
} tn_parquet_memory;

typedef struct {
    void *owner;
    uint64_t size;
    bool (*read_at)(void *owner, void *to, size_t size, uint64_t offset);
} tn_parquet_source;

typedef struct {
    void *owner;
    bool (*append)(void *owner, const void *from, size_t size);
} tn_parquet_target;

/* Files that are read as one table, their columns matched by name. */
typedef struct tn_parquet_reader tn_parquet_reader;
typedef struct tn_parquet_cursor tn_parquet_cursor;
typedef struct tn_parquet_writer tn_parquet_writer;

typedef struct {
    const uint64_t *rows; /* by row group; until another file is added */
    size_t row_groups;
} tn_parquet_extent;

typedef struct {
    size_t group;        /* of its file */
    uint64_t first, end; /* in that row group */
} tn_parquet_rows;

#define TN_STRETCH_ROWS 8192

/* The rows that a cursor stands at. */
typedef struct {
    size_t rows;
    bool can_pick;
} tn_parquet_stretch;

/* Some rows of a stretch, by rising place; or all, if there are none. */
typedef struct {
    const uint16_t *rows;
    size_t count;
} tn_parquet_picks;

/* 64 bytes of slack follow it. */
typedef struct {
    const char *data;
    size_t size;
} tn_parquet_text;

/* The module numbers its dictionaries from here on. */
#define TN_FIRST_PARQUET_DICTIONARY ((uint64_t)1 << 63)

/* The values of one column in a stretch: an array, or else texts. */
typedef struct {
    struct ArrowArray *array;
    const tn_parquet_text *texts; /* by row; or by code, with an empty one for NULL at the end */
    const uint32_t *codes;        /* by row; may be NULL */
    size_t entries;               /* if there are codes: how many, beside that for NULL */
    uint64_t dictionary;          /* and a number that no other entries have */
    const bool *is_valid;         /* by row, and eight more; NULL if all are */
    size_t longest;               /* no text is longer */
} tn_parquet_part;

typedef struct {
    double width;  /* estimated mean bytes of a value */
    size_t memory; /* the most that reading it takes, in any row group */
    bool can_skip; /* a cursor passes over its pages without decoding them */
} tn_parquet_column;

typedef struct {
    size_t library_bytes; /* the pages of Arrow's libraries that are touched, and their heap */

    const char *(*reader_new)(tn_parquet_memory memory, tn_parquet_reader **reader);
    /* Reads a file's footer. Files are numbered in the order of these calls. */
    const char *(*reader_add)(tn_parquet_reader *reader, tn_parquet_source source,
                              tn_parquet_extent *extent, bool *is_at_odds_with_others);
    const char *(*reader_schema)(tn_parquet_reader *reader, struct ArrowSchema *schema);
    tn_parquet_column (*reader_column)(const tn_parquet_reader *reader, size_t column);
    void (*reader_free)(tn_parquet_reader *reader); /* accepts NULL */

    /* From any thread. `columns` rise, and may be none. The source and the reader outlive the
     * cursor. The cursor is to be freed after a failure too. */
    const char *(*cursor_new)(tn_parquet_reader *reader, size_t file, tn_parquet_source source,
                              const size_t *columns, size_t count, tn_parquet_cursor **cursor);
    /* Goes to the first of `rows`, and as many more as are handy. Going forward is cheapest. */
    const char *(*cursor_advance)(tn_parquet_cursor *cursor, tn_parquet_rows rows,
                                  tn_parquet_stretch *stretch);
    /* Lends a part until the next advance, or until the column is read again, as it may be if no
     * rows were picked. A column that is not read costs next to nothing. */
    const char *(*cursor_read)(tn_parquet_cursor *cursor, size_t column, tn_parquet_picks picks,
                               tn_parquet_part *part);
    /* For one of the cursor's columns of signed integers, days or timestamps, in its arrays' unit.
     * False if the footer does not say. */
    bool (*cursor_bounds)(const tn_parquet_cursor *cursor, size_t group, size_t column,
                          int64_t *least, int64_t *most);
    void (*cursor_free)(tn_parquet_cursor *cursor); /* accepts NULL */

    /* Up to `encoders` row groups are encoded at once, on threads of the module's own; with 0, by
     * the caller. For each column of a dictionary type, `fixed_entries` is how many at the start of
     * every array's dictionary keep their places; SIZE_MAX for all.
     * A column of text may come as uint16 indices into binary entries instead, with an empty entry
     * under each NULL; entries that lie at one address begin alike.
     * These take the schema and the array over, also on failure. */
    const char *(*writer_new)(tn_parquet_memory memory, tn_parquet_target target, size_t encoders,
                              struct ArrowSchema *schema, const size_t *fixed_entries,
                              tn_parquet_writer **writer);
    const char *(*writer_add)(tn_parquet_writer *writer, struct ArrowArray *array);
    const char *(*writer_finish)(tn_parquet_writer *writer);
    void (*writer_free)(tn_parquet_writer *writer); /* accepts NULL */
} tn_parquet_module;

extern __attribute__((visibility("default"))) const tn_parquet_module TN_PARQUET_MODULE;

#ifdef __cplusplus
}
#endif
#endif
