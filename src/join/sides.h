/* sides.h: a join's column that says which sides each of its rows has. */
#ifndef TN_SIDES_H
#define TN_SIDES_H

#include "data/batch.h"

typedef enum { TN_BOTH_ROWS, TN_LEFT_ROW_ONLY, TN_RIGHT_ROW_ONLY } tn_sides;

/* "both", "left" or "right". */
static inline tn_text tn_sides_text(tn_sides sides) {
    static const char words[sizeof "bothleftright" + TN_SLACK] = "bothleftright";
    return (tn_text){words + 4 * (size_t)sides, 4 + (size_t)(sides == TN_RIGHT_ROW_ONLY)};
}

static inline bool tn_sides_are(tn_text text, tn_sides sides) {
    return *text.data == *tn_sides_text(sides).data;
}

#endif
