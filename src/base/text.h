/* text.h: text for people to read. */
#ifndef TN_TEXT_H
#define TN_TEXT_H

#include "base/common.h"

static inline char *tn_put_hex(char *to, uint8_t byte) {
    static const char digits[] = "0123456789abcdef";
    *to++ = digits[byte / 16];
    *to++ = digits[byte % 16];
    return to;
}

/* "\x1b" and "\u202e". The second takes a code of 16 bits. */
static inline char *tn_put_byte_escape(char *to, uint8_t byte) {
    return tn_put_hex(mempcpy(to, "\\x", 2), byte);
}

static inline char *tn_put_code_escape(char *to, uint32_t code) {
    return tn_put_hex(tn_put_hex(mempcpy(to, "\\u", 2), (uint8_t)(code >> 8)), (uint8_t)code);
}

/* Whether a character breaks a line or reorders it, though it is no control character. */
static inline bool tn_is_line_mark(uint32_t code) {
    return (code >= 0x2028 && code <= 0x202e) || (code >= 0x2066 && code <= 0x2069);
}

/* Whether a terminal would act on a character, and not show it. */
static inline bool tn_is_obeyed(uint32_t code) {
    return code < ' ' || (code >= 0x7f && code < 0xa0) || tn_is_line_mark(code);
}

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
