/* frame.h: finds a batch's rows and fields, for the parser, and deals with rows that are irregular.
 */
#ifndef TN_CSV_FRAME_H
#define TN_CSV_FRAME_H

#include "io/csv/parser.h"

typedef struct {
    size_t count;
    bool has_short_rows; /* their missing fields end where they do, until they are padded */
} tn_csv_frame;

/* Sets the parser's starts and ends for the rows from `*at` on, and moves that past them. There are
 * none only at the block's end. */
TN_CHECKED tn_status tn_csv_frame_rows(tn_csv_parser *parser, const tn_csv_block *block, size_t *at,
                                       tn_csv_frame *frame);

/* Copies the rows, with the delimiters that they lack, to the parser's `padded` block, and moves
 * their starts and ends there. */
TN_CHECKED tn_status tn_csv_pad_rows(tn_csv_parser *parser, const tn_csv_block *block,
                                     size_t count);

#endif
