/* cell.h: cells of text files that spell numbers or times, compared by exact value without being
 * converted, so that no digit is lost however many there are. Cells are followed by slack.
 * Blanks around a number or a time do not count. "inf" and "nan" are numbers; what has an exponent
 * of more than 18 digits is text. */
#ifndef TN_CELL_H
#define TN_CELL_H

#include "base/common.h"

typedef enum {
    TN_SPELLS_TEXT,
    TN_SPELLS_NUMBER,
    TN_SPELLS_PADDED_NUMBER, /* with leading zeros */
    TN_SPELLS_DATE,
    TN_SPELLS_TIMESTAMP,
} tn_spelling;

tn_spelling tn_spelling_of(tn_text cell);

static inline size_t tn_canonical_room(size_t cell_size) { return cell_size + 96; }

/* The one spelling that all cells with this cell's value share: a part of the cell, or else written
 * to `room`. A cell that is no number, or has leading zeros without `padded_too`, stands for
 * itself. */
tn_text tn_canonical_number(tn_text cell, bool padded_too, char *room);

/* The same for dates and timestamps. A date equals its midnight, and both are YYYY-MM-DD. */
tn_text tn_canonical_time(tn_text cell, char *room);

/* Whether all the listed cells, or the first `count` if `rows` is NULL, are plain integers, which
 * are canonical as they are. Empty cells pass. An integer that ends in more than 80 zeros is not
 * plain: it shares an exponent form with cells such as 1e999, which no room would hold in full. */
bool tn_are_plain_integers(const tn_text *cells, const uint16_t *rows, size_t count);

#endif
