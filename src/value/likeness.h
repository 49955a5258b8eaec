/* likeness.h: what a cell that is no number or ISO date would be taken for by a person.
 * Such a cell is never given a value, as 1,234 and 01/02/2024 have two. It is recognised so that it
 * is not compared as text, and so that a message can say what is amiss. */
#ifndef TN_LIKENESS_H
#define TN_LIKENESS_H

#include "base/common.h"

typedef enum {
    TN_LIKE_TEXT,
    TN_LIKE_NULL,           /* n/a, NULL, - */
    TN_LIKE_COMMA_NUMBER,   /* 1,5 or 1.234,5 */
    TN_LIKE_GROUPED_NUMBER, /* 1,234.5 or 1 234; also 1,234, which may be either */
    TN_LIKE_MARKED_NUMBER,  /* $5, 5 EUR, 5%, (5) or 5- */
    TN_LIKE_DATE,           /* 31/01/2024, 2024/1/31 or Jan 31, 2024, perhaps with a time */
} tn_likeness;

static inline bool tn_is_like_number(tn_likeness likeness) {
    return likeness >= TN_LIKE_COMMA_NUMBER && likeness <= TN_LIKE_MARKED_NUMBER;
}

tn_likeness tn_likeness_of(tn_text cell);

#endif
