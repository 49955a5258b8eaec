/* origin.h: the lines of the rows that a parser makes of one block, batch after batch. */
#ifndef TN_CSV_ORIGIN_H
#define TN_CSV_ORIGIN_H

#include "io/csv/parser.h"

typedef struct {
    tn_origin origin; /* for the parser's latest batch */
    const tn_csv_parser *parser;
    const tn_csv_block *block;
    size_t at, lines_before; /* how far lines have been counted */
    enum { TN_BREAKS_UNKNOWN, TN_BREAKS_END_RECORDS, TN_BREAKS_IN_QUOTES } breaks;
} tn_csv_origin;

tn_csv_origin tn_csv_origin_of(const tn_csv_parser *parser, const tn_csv_block *block);

#endif
