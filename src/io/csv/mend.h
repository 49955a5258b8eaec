/* mend.h: writes anew the raw cells that the output cannot take as they are. */
#ifndef TN_CSV_MEND_H
#define TN_CSV_MEND_H

#include "io/csv/parser.h"

/* For the `count` rows that the parser has just sliced from `block`. Fails for a field with text
 * after its closing quote, whether or not that is passed on. */
TN_CHECKED tn_status tn_csv_mend(tn_csv_parser *parser, const tn_csv_block *block, size_t count);

#endif
