/* parser.h: turns a block's records into batches.
 * Cells that are only passed on stay where they are, a slice for each run of neighbours. Only those
 * that the output cannot take are written anew. Values are unquoted and trimmed; an empty one is
 * NULL, and so is one among the file's nulls. */
#ifndef TN_CSV_PARSER_H
#define TN_CSV_PARSER_H

#include "data/table.h"
#include "io/csv/block.h"

/* The bad rows that a parser has met in a file that keeps them. */
typedef struct {
    tn_buffer bytes; /* as they were, each with an LF */
    size_t size, count;
    uint64_t from; /* the offset before which all have been set aside */
    bool wants_line;
    uint64_t first_line;
} tn_csv_rejected;

/* A field that cannot be copied to the output. */
typedef struct {
    size_t number; /* in its row */
    tn_text cell;
    tn_csv_field read;
    bool only_lacks_quotes;
} tn_csv_odd_field;

/* One worker's. */
typedef struct {
    const tn_csv_file *file;
    const tn_scan_spec *spec;
    size_t batch_rows; /* a batch has fewer only at a block's end */
    bool passes_over_faults;
    bool empties_nulls; /* raw cells that spell NULL are written anew, as empty fields */
    tn_vectors vectors;
    tn_arena arena;
    tn_buffer mended;   /* holds the first of a batch's cells that are written anew, */
    tn_arena rewritten; /* and this any others */
    uint32_t starts[TN_BATCH_ROWS + 1]; /* of each row */
    uint32_t *ends;                     /* of each field, row after row */
    tn_csv_odd_field *odd_fields;       /* of one row */
    bool may_start_no_row[256];         /* or a byte-order mark */
    uint32_t fields[TN_BATCH_ROWS];     /* of each row, if some are short */
    tn_csv_block padded;                /* a copy of such rows */
    tn_buffer padded_bytes;
    tn_csv_rejected rejected;
    uint64_t blank_rows;
    uint64_t repeated_header; /* the line of the first that it has met, or 0 */
} tn_csv_parser;

/* Whether a column is raw, in the dialect that blocks are indexed for. */
static inline bool tn_csv_is_for_result(const tn_scan_spec *spec, size_t index) {
    return spec->columns[index].form == TN_AS_OUTPUT && !spec->schema.fields[index].dialect;
}

/* Neighbouring cells of one of the rows that were last found in `bytes`. */
static inline tn_text tn_csv_cells_at(const tn_csv_parser *parser, const char *bytes, size_t row,
                                      size_t first, size_t cells) {
    const uint32_t *ends = parser->ends + row * parser->file->column_count + first;
    uint32_t start = first ? ends[-1] + 1 : parser->starts[row];
    return (tn_text){bytes + start, ends[cells - 1] - start};
}

/* It is safe to destroy the parser whether or not this fails, and while it is zeroed. */
TN_CHECKED tn_status tn_csv_parser_init(tn_csv_parser *parser, const tn_csv_file *file,
                                        const tn_scan_spec *spec);
void tn_csv_parser_destroy(tn_csv_parser *parser);

/* Makes a batch of the records from `*at` on, and moves `*at` past them. The batch is empty at the
 * block's end, and lasts until the next call. May change the block's delimiters to the output's. */
TN_CHECKED tn_status tn_csv_parse(tn_csv_parser *parser, const tn_csv_block *block, size_t *at,
                                  tn_batch *batch);

#endif
