/* reader.h: CSV and TSV inputs as tables. */
#ifndef TN_CSV_READER_H
#define TN_CSV_READER_H

#include "data/table.h"

typedef struct {
    char delimiter;          /* 0: recognise it */
    size_t skip;             /* lines above the header */
    const char *const *keys; /* names that the header is expected to hold */
    size_t key_count;
    const char *scanner; /* NULL: the fastest */
} tn_csv_options;

typedef struct {
    char delimiter;
    uint64_t header_line;
    bool has_title; /* lines above the header were passed over, unasked */
    uint64_t
        doubtful_header_line; /* if not 0, it holds the keys, but was not taken as the header */
} tn_csv_findings;

/* Reads the header. `path` outlives the table, which the caller closes; it is NULL on failure. */
TN_CHECKED tn_status tn_csv_open(tn_context *ctx, const char *path, const tn_csv_options *options,
                                 tn_table **table, tn_csv_findings *findings);

/* Has the table's raw cells made ready for an output with this delimiter. Call it before planning.
 */
TN_CHECKED tn_status tn_csv_set_output_delimiter(tn_table *table, char delimiter);

#endif
