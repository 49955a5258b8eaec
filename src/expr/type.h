/* type.h: SQL's types, and that of a text file's cells. */
#ifndef TN_EXPR_TYPE_H
#define TN_EXPR_TYPE_H

#include "data/table.h"

typedef enum {
    TN_SQL_UNKNOWN, /* a quoted literal or NULL, until its context gives it a type */
    TN_SQL_BOOLEAN,
    TN_SQL_SMALLINT,
    TN_SQL_INTEGER,
    TN_SQL_BIGINT,
    TN_SQL_NUMERIC,
    TN_SQL_DOUBLE,
    TN_SQL_DATE,
    TN_SQL_TIMESTAMP,
    TN_SQL_NANOSTAMP, /* a timestamp in nanoseconds, from the year 1677 to 2262 */
    TN_SQL_TEXT,
    TN_SQL_PACKED, /* an Arrow list, struct or opaque value, which nothing looks into */
    TN_SQL_CELL,   /* text as it was spelled, which each use reads as it needs to */
    TN_SQL_RAW,    /* ready for the output; no expression looks into it */
} tn_sql_kind;

/* What a column's first rows look like, leaving aside such cells as n/a. */
typedef enum {
    TN_CELLS_TEXT,
    TN_CELLS_NUMBERS,
    TN_CELLS_TIMES,
    TN_CELLS_MOSTLY_NUMBERS, /* equal as text is, but never ordered as text */
    TN_CELLS_MOSTLY_TIMES,
} tn_cell_pattern;

typedef struct tn_cell_origin tn_cell_origin;
struct tn_cell_origin {
    const tn_table *table; /* for messages */
    size_t column;
    tn_cell_pattern pattern;
    bool is_local; /* mostly numbers or times, but some as in 1,5 or 31/01/2024: these are not read
                    */
    bool may_have_thousands; /* numbers such as 1.234 and 999, whose points may not be decimal */
    bool is_unseen;          /* text only for want of any value in the first rows */
    tn_text twins[2];        /* two of the first rows' spellings of one number, if there are such */
    const tn_cell_origin *merged[2]; /* if the cells come from several columns */
};

typedef struct {
    tn_sql_kind kind;
    int32_t size, scale; /* varchar(size), numeric(size, scale); a size of 0 sets no limit */
    const tn_cell_origin *origin;
    const tn_arrow_type *arrow; /* if not NULL, what the values came in, and so still fit */
} tn_sql_type;

static inline const tn_arrow_type *tn_arrow_values_of(tn_sql_type type) {
    return type.arrow ? tn_arrow_value_type(type.arrow) : NULL;
}

static inline bool tn_is_opaque(tn_sql_type type) { return type.arrow && type.arrow->is_opaque; }

static inline bool tn_is_binary(tn_sql_type type) {
    return type.arrow && tn_arrow_values_of(type)->is_binary && !type.arrow->is_opaque;
}

static inline bool tn_is_uuid(tn_sql_type type) {
    return type.arrow && tn_arrow_values_of(type)->is_uuid;
}

static inline bool tn_is_short_float(tn_sql_type type) {
    return type.kind == TN_SQL_DOUBLE && type.arrow &&
           tn_arrow_values_of(type)->size < sizeof(double);
}

static inline bool tn_is_time_of_day(tn_sql_type type) {
    return type.arrow && tn_arrow_values_of(type)->kind == TN_ARROW_TIME;
}

static inline tn_sql_type tn_type_of_kind(tn_sql_kind kind) { return (tn_sql_type){.kind = kind}; }

static inline bool tn_is_integer_kind(tn_sql_kind kind) {
    return kind >= TN_SQL_SMALLINT && kind <= TN_SQL_BIGINT;
}

static inline bool tn_is_number_kind(tn_sql_kind kind) {
    return kind >= TN_SQL_SMALLINT && kind <= TN_SQL_DOUBLE;
}

static inline bool tn_is_time_kind(tn_sql_kind kind) {
    return kind >= TN_SQL_DATE && kind <= TN_SQL_NANOSTAMP;
}

/* Whether PostgreSQL takes the first for the second unasked. */
static inline bool tn_widens_to(tn_sql_kind from, tn_sql_kind to) {
    return from <= to && (from == to || (tn_is_number_kind(from) && tn_is_number_kind(to)) ||
                          (tn_is_time_kind(from) && tn_is_time_kind(to)));
}

/* Booleans, integers, dates and timestamps are all held as TN_INT64. */
tn_type tn_storage_of(tn_sql_type type);

const char *tn_sql_kind_name(tn_sql_kind kind);

/* "integer", "character varying(20)". NULL if memory ran out. */
const char *tn_sql_type_name(tn_context *ctx, tn_sql_type type);

/* The type of a column that has an Arrow type, or else is a text file's. */
TN_CHECKED tn_status tn_column_type(tn_context *ctx, const tn_table *table, size_t column,
                                    tn_sql_type *type);

#endif
