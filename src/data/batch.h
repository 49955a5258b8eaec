/* batch.h: rows on their way through a pipeline, a column at a time. */
#ifndef TN_BATCH_H
#define TN_BATCH_H

#include "base/bits.h"
#include "base/context.h"
#include "value/decimal.h"

typedef enum {
    TN_INT64,   /* values are int64_t */
    TN_DOUBLE,  /* double */
    TN_DECIMAL, /* tn_decimal */
    TN_TEXT,    /* tn_text */
    /* Values are tn_text: one or more neighbouring cells, already as the output wants them. Only
     * the reader that made them and the writer know what is inside. Never NULL. */
    TN_RAW,
} tn_type;

static inline bool tn_is_text(tn_type type) { return type >= TN_TEXT; }

static inline size_t tn_value_size(tn_type type) {
    return tn_is_text(type)     ? sizeof(tn_text)
           : type == TN_DECIMAL ? sizeof(tn_decimal)
                                : sizeof(int64_t);
}

/* How raw cells are written. */
typedef struct {
    char delimiter;
    bool bare_nulls; /* a NULL is an empty field, however it was spelled */
} tn_dialect;

typedef struct {
    tn_type type;
    size_t cells;    /* how many of the table's columns this stands for; above 1 only if raw */
    tn_text padding; /* raw: what stands for the cells of a missing row */
    double width;    /* estimated mean bytes */
    const tn_dialect *dialect; /* raw: NULL for the result's, which their table was told of */
} tn_field;

typedef struct {
    size_t count;
    const tn_field *fields;
} tn_schema;

static inline double tn_schema_width(tn_schema schema) {
    double width = 0;
    for (size_t i = 0; i < schema.count; i++) width += schema.fields[i].width;
    return width;
}

/* Says that a column's texts are entries of a short dictionary, so that what is worked out for one
 * row holds for all with its code. */
typedef struct {
    const void *values;  /* the column's; it says nothing of a part of them */
    uint64_t dictionary; /* a number that no other has, and not 0 */
    const tn_text *entries;
    size_t count; /* the last is for NULL */
    const uint32_t *codes;
} tn_coding;

/* Every text value is followed by TN_SLACK readable bytes. A NULL's value is zero, or empty text.
 */
typedef struct {
    const void *values;
    const uint8_t *validity; /* Arrow's bitmap, in which 0 is NULL; absent if none is */
    const tn_coding *coding; /* may be there */
} tn_column;

typedef struct tn_keys tn_keys;

/* Where a batch's rows were read, for messages. Working that out is put off until someone asks. */
typedef struct tn_origin tn_origin;
struct tn_origin {
    const char *name; /* of the file; lasts as the query does */
    /* Writes the line that each of the batch's `count` rows starts on. */
    void (*find_lines)(const tn_origin *origin, size_t count, uint64_t *lines);
};

typedef struct {
    size_t count; /* from 1 to the context's batch_rows */
    const tn_column *columns;
    const tn_keys *keys;       /* within a join or a sort */
    const uint64_t *positions; /* where order matters: rising with the rows' place in their input */
    const tn_origin *origin;   /* may be there if the batch comes straight from a table */
} tn_batch;

/* Does `step` for each row. For a full batch that is a loop of a constant length, which the
 * compiler vectorises. */
#define TN_EACH_IN_BATCH(row, count, step)                                                         \
    do {                                                                                           \
        const size_t end_ = (count);                                                               \
        if (end_ == TN_BATCH_ROWS)                                                                 \
            for (size_t row = 0; (row) < TN_BATCH_ROWS; (row)++) (step);                           \
        else                                                                                       \
            for (size_t row = 0; (row) < end_; (row)++) (step);                                    \
    } while (0)

/* Some of a batch's rows, by rising index. */
typedef struct {
    size_t count;
    uint16_t rows[TN_BATCH_ROWS];
} tn_selection;

static inline bool tn_is_null(const tn_column *column, size_t row) {
    return column->validity && !(column->validity[row / 8] >> row % 8 & 1);
}

/* As long as any batch. */
tn_column tn_column_of_nulls(tn_type type);

static inline void tn_select_all(tn_selection *selection, size_t count) {
    selection->count = count;
    for (unsigned row = 0; row < TN_BATCH_ROWS; row++) selection->rows[row] = (uint16_t)row;
}

/* Selects the rows of `from` whose flags are true. There is a flag for each of them, and then eight
 * that are false. */
void tn_select_flagged(tn_selection *selection, const tn_selection *from, const bool *flags);

/* Lists the places, among `count`, whose flags are 1 and not 0. `kept` has room for all. */
size_t tn_list_flagged(const uint8_t *flags, size_t count, uint16_t *kept);

/* Storage for the columns of a batch that a stage makes itself. */
typedef struct {
    tn_schema schema;
    tn_column *columns;
    char *storage;
    size_t stride, validity_offset;
    tn_coding **codings; /* may be there, for each column of text */
} tn_vectors;

TN_CHECKED tn_status tn_vectors_init(tn_context *ctx, tn_arena *arena, tn_vectors *vectors,
                                     tn_schema schema);

/* Has a column that is gathered keep its coding. */
TN_CHECKED tn_status tn_vectors_keep_codings(tn_context *ctx, tn_arena *arena, tn_vectors *vectors);

/* Begins new contents for a column, without NULLs, and returns its values to be filled in. */
static inline void *tn_vectors_fill(tn_vectors *vectors, size_t column) {
    char *values = vectors->storage + column * vectors->stride;
    vectors->columns[column] = (tn_column){.values = values};
    return values;
}

void tn_vectors_set_null(tn_vectors *vectors, size_t column, size_t row);

/* For a column without NULLs so far: makes NULL each row whose flag is false. */
void tn_vectors_set_validity(tn_vectors *vectors, size_t column, const bool *is_valid,
                             size_t count);

/* Fills a column with the values that `from` has at `rows`. */
void tn_vectors_gather(tn_vectors *vectors, size_t column, const tn_column *from,
                       const uint16_t *rows, size_t count);

/* Fills a column with `count` copies of the value that `from` has at `row`. */
void tn_vectors_repeat(tn_vectors *vectors, size_t column, const tn_column *from, size_t row,
                       size_t count);

/* Fills a column with what pads an outer join's rows: NULLs, or a raw field's padding. */
void tn_vectors_pad(tn_vectors *vectors, size_t column, size_t count);

#endif
