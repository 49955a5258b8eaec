/* caret.h: shows where in a statement an error is. */
#ifndef TN_SESSION_CARET_H
#define TN_SESSION_CARET_H

#include "base/common.h"

typedef struct {
    char text[2048];
} tn_caret;

/* The line that holds the byte `at`, cut short around it and safe for a terminal, and a caret under
 * it. `script` is a name, or NULL. */
void tn_caret_draw(tn_caret *caret, const char *script, uint64_t first_line, tn_text statement,
                   size_t at);

#endif
