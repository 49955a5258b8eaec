/* text.h: text for people to read. */
#ifndef TN_TEXT_H
#define TN_TEXT_H

#include "base/common.h"

#define TN_ESCAPE_GROWTH 4

/* Copies `text` with its control characters spelled out ("\x1b"), so that a terminal shows them
 * and does not obey them. With `keep_layout`, tabs and line ends stay, and so do the marks that
 * reorder a line. `to` has room for TN_ESCAPE_GROWTH times the text. Returns the end of the copy.
 */
char *tn_escape(char *to, tn_text text, bool keep_layout);

/* A short string that is returned by value, to be used within one call of printf. */
typedef struct {
    char text[256];
} tn_phrase;

/* As a size is given in an option, rounded up: "64K", "16M", "12G". */
tn_phrase tn_size_text(size_t bytes);
size_t tn_size_shown(size_t bytes); /* the size that this text stands for */

/* The start of `text`, escaped, with "..." if there is more. */
tn_phrase tn_excerpt(tn_text text);

static inline const char *tn_plural(uint64_t count) { return count == 1 ? "" : "s"; }

#endif
