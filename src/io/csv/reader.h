/* reader.h: CSV and TSV inputs as tables. */
#ifndef TN_CSV_READER_H
#define TN_CSV_READER_H

#include "data/table.h"
#include "io/csv/field.h"
#include "io/input.h"
#include "io/rejects.h"

#include <inttypes.h>

typedef struct {
    const char *const *items;
    size_t count;
} tn_csv_names;

typedef struct {
    char delimiter;          /* 0: recognise it */
    size_t skip;             /* lines above the header */
    const char *const *keys; /* names that the header is expected to hold */
    size_t key_count;
    const tn_csv_null *nulls; /* texts that are NULL, as an empty field is */
    const char *names;        /* with commas between; the first line is then a row, as a rule */
    tn_csv_names given_names; /* the same, as the reader splits them */
    const char *encoding;     /* NULL: bytes pass through */
    const char *rejects;      /* where bad rows go; NULL: they are errors */
    tn_rejects *all_rejects;  /* the command's */
    const char *scanner;      /* NULL: the fastest */
    bool ragged;              /* short rows are padded, and surplus empty fields dropped */
    bool no_header;      /* the columns are column1, column2, ..., unless they are given names */
    bool has_header;     /* even though they are */
    bool finds_title;    /* without keys, a title is passed over where it is beyond doubt */
    bool is_one_of_many; /* it may be empty, and is not read further ahead than need be */
    bool keeps_first_values;
    bool bare_nulls; /* a raw NULL comes as an empty field */
} tn_csv_options;

typedef struct {
    char delimiter;
    uint64_t header_line;
    bool drops_lines;              /* unasked: a title, or a header that --names replaces */
    uint64_t doubtful_header_line; /* if not 0, it may be the header instead */
} tn_csv_findings;

#define TN_DELIMITER_RULE "one ASCII character other than a quote or line end, or \"tab\""

/* 0 if `name` breaks the rule. */
char tn_csv_delimiter_named(const char *name);

/* These say which lines a file drops unasked, and which line may rather be its header. `how_many`
 * files are like it is added to the note. */
void tn_csv_note_dropped_lines(tn_context *ctx, const tn_csv_options *options, const char *name,
                               uint64_t header_line, const char *how_many);
void tn_csv_note_likelier_header(tn_context *ctx, const char *name, uint64_t header_line,
                                 uint64_t likelier_line, const char *how_many);

/* What a column costs at the least, from its name to its place in a plan. */
#define TN_COLUMN_BYTES 330

/* Fails, saying what --memory would do, if the budget cannot spare `bytes` for `count` columns. */
TN_CHECKED tn_status tn_csv_afford_columns(tn_context *ctx, const char *whose, size_t count,
                                           size_t bytes);

/* Reads the header of `input`, which is open at `path` and which this takes over, also on failure.
 * `path` outlives the table, which the caller closes; it is NULL on failure. */
TN_CHECKED tn_status tn_csv_open(tn_context *ctx, const char *path, tn_input *input,
                                 const tn_csv_options *options, tn_table **table,
                                 tn_csv_findings *findings);

#endif
