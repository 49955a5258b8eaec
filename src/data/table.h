/* table.h: an input, as the planner and the operators see it, whatever its format. */
#ifndef TN_TABLE_H
#define TN_TABLE_H

#include "data/arrow_type.h"
#include "data/index.h"
#include "data/sieve.h"
#include "data/stream.h"

typedef struct {
    const char *name;
    tn_type type;                /* of its values */
    double width;                /* estimated mean bytes */
    const tn_text *first_values; /* of a text file: those in its first rows that are not NULL */
    size_t first_count;
    const tn_arrow_type *arrow; /* if it comes from Arrow or Parquet */
    bool lacks_nulls;           /* for certain */
} tn_table_column;

typedef enum {
    TN_AS_VALUE,    /* decoded, to be looked at */
    TN_AS_SPELLING, /* a text file's value, with the blanks around it */
    TN_AS_OUTPUT,   /* only passed on: raw if the table is text, else as a value */
    TN_AS_OFFSET,   /* with TN_AS_SIZE, two integers by which the row can be fetched */
    TN_AS_SIZE,
} tn_form;

static inline bool tn_is_place(tn_form form) { return form == TN_AS_OFFSET || form == TN_AS_SIZE; }

/* One column of a scan's batches. */
typedef struct {
    tn_form form;
    size_t first, cells; /* the table's columns; several only if they come raw */
} tn_scan_column;

typedef struct {
    const tn_scan_column *columns;
    tn_schema schema;
    /* If not 0: read about this many bytes from all over the table, on one worker, passing over
     * faults. */
    size_t sample_bytes;
    const tn_sieve *sieves; /* a list, for a table that heeds them */
} tn_scan_spec;

/* Reads rows by their offsets, for one worker. A batch has them as its positions, and lasts until
 * the next call. */
typedef struct tn_fetcher tn_fetcher;
struct tn_fetcher {
    /* Reads the first of `count` rows, and as many more as are handy, into `batch`. */
    tn_status (*fetch)(tn_fetcher *fetcher, const int64_t *offsets, const int64_t *sizes,
                       size_t count, tn_batch *batch);
    /* Sets the range that `next` reads: the rows whose offsets are in [from, to). Each bound is a
     * row's offset, or else 0 or UINT64_MAX. */
    void (*seek)(tn_fetcher *fetcher, uint64_t from, uint64_t to);
    /* The batch is empty at the range's end. */
    tn_status (*next)(tn_fetcher *fetcher, tn_batch *batch);
    void (*close)(tn_fetcher *fetcher);
};

/* Some of a column's integers as they lie in memory: side by side, aligned, and none of them NULL.
 */
typedef struct {
    const void *values;
    size_t count, size;   /* of an int32_t or an int64_t */
    int64_t first_offset; /* as TN_AS_OFFSET has it; each further row's is one more */
} tn_bare_piece;

typedef struct {
    const tn_bare_piece *pieces; /* in order, and none of them empty */
    size_t count;
} tn_bare_column;

typedef struct tn_table tn_table;
struct tn_table {
    const char *name;
    size_t column_count;
    const tn_table_column *columns;
    double rows, bytes; /* estimates */
    size_t morsels;
    bool size_is_known; /* if not, the estimates are a guess */
    bool seekable;      /* it can be scanned again */
    bool can_be_sampled, heeds_sieves;
    bool heeds_bounds; /* of sieves, but not their tests; and of decimals too */
    struct tn_arrow_held
        *held;           /* if all its arrays stay in memory; an offset numbers a row there */
    uint64_t blank_rows; /* lines of only blanks and delimiters, once a scan has been through all */
    /* What is only passed on comes raw, and `cells` cells are padded by `padding(cells)`. NULL if
     * the table is typed. */
    tn_text (*padding)(const tn_table *table, size_t cells);
    tn_status (*set_output_delimiter)(tn_table *table, char delimiter); /* likewise */
    tn_status (*open_scan)(tn_table *table, const tn_scan_spec *spec, tn_source **source);
    tn_status (*open_fetcher)(tn_table *table, const tn_scan_spec *spec,
                              tn_fetcher **fetcher); /* may be NULL */
    /* For messages, from any worker: the first line on which a column has this value; 0 if that
     * cannot be told. A table of several files sets `*file` to the one meant. May be NULL. */
    uint64_t (*find_line)(const tn_table *table, size_t column, tn_text value, const char **file);
    /* Finds the sound index that has the most of `keys` as its leading columns, or NULL. One that
     * is stale, damaged or unsuitable gets a note. It is open until the query ends. May be NULL. */
    tn_status (*open_index)(tn_table *table, const tn_index_key *keys, size_t count,
                            tn_index **index);
    /* Leaves `bare` as it is if the column's values do not all lie so. May be NULL. */
    tn_status (*find_bare_column)(const tn_table *table, size_t column, tn_bare_column *bare);
    void *owner;              /* of its indexes, for open_index */
    struct tn_slicer *slicer; /* may be NULL */
    void (*close)(tn_table *table);
    struct tn_tap *taps; /* a list of those who want to see its rows when it is scanned */
};

/* A column of a result that is written as Arrow. */
typedef struct {
    const tn_arrow_type *type;
    size_t field;          /* of the batches */
    const tn_table *table; /* if not NULL, that field has row numbers of this table, */
    size_t column;         /* and this is its column */
} tn_typed_column;

#endif
