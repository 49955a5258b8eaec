/* place.h: shows where in a statement an error is. */
#ifndef TN_SESSION_PLACE_H
#define TN_SESSION_PLACE_H

#include "base/common.h"

typedef struct {
    char text[2048];
} tn_place;

/* The line that holds the byte `at`, cut short around it and safe for a terminal, and a caret under
 * it. `script` is a name, or NULL. */
void tn_place_describe(tn_place *place, const char *script, uint64_t first_line, tn_text statement,
                       size_t at);

#endif
