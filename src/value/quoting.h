/* quoting.h: when a field of CSV or TSV needs quotes, and how it gets them. */
#ifndef TN_VALUE_QUOTING_H
#define TN_VALUE_QUOTING_H

#include "base/common.h"

/* Whether the text has a line end, or either of two other bytes. */
static inline bool tn_holds_line_end_or(tn_text text, char one, char other) {
    if (text.size > 32) /* a shorter one is searched faster by a loop than by calls */
        return memchr(text.data, one, text.size) ||
               (other != one && memchr(text.data, other, text.size)) ||
               memchr(text.data, '\n', text.size) || memchr(text.data, '\r', text.size);
    for (const char *at = text.data; at < text.data + text.size; at++)
        if (*at == one || *at == other || ((uint8_t)*at <= '\r' && (*at == '\n' || *at == '\r')))
            return true;
    return false;
}

/* Where tabs separate, a quote matters only at a field's start. */
static inline bool tn_needs_quotes(tn_text text, char delimiter) {
    if (delimiter != '\t') return tn_holds_line_end_or(text, delimiter, '"');
    size_t first = 0;
    while (first < text.size && text.data[first] == ' ') first++;
    return (first < text.size && text.data[first] == '"') || tn_holds_line_end_or(text, '\t', '\t');
}

/* Takes at most twice the text and two bytes more, and returns its end. */
static inline char *tn_put_quoted(char *to, tn_text text) {
    *to++ = '"';
    for (size_t i = 0; i < text.size; i++) {
        *to++ = text.data[i];
        if (text.data[i] == '"') *to++ = '"';
    }
    *to++ = '"';
    return to;
}

#endif
