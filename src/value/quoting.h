/* quoting.h: when a field of CSV or TSV needs quotes, and how it gets them. */
#ifndef TN_VALUE_QUOTING_H
#define TN_VALUE_QUOTING_H

#include "value/digits.h"

/* Has the top bit of some byte set if any byte of `word` is `byte`. */
static TN_ALWAYS_INLINE uint64_t tn_seek_byte(uint64_t word, char byte) {
    word ^= TN_EACH_BYTE((uint8_t)byte);
    return (word - TN_EACH_BYTE(1)) & ~word;
}

/* Up to eight, read without slack: some may come twice, or zeros after them. */
static TN_ALWAYS_INLINE uint64_t tn_first_bytes(tn_text text) {
    const uint8_t *bytes = (const uint8_t *)text.data;
    if (text.size >= 8) return tn_load64(bytes);
    if (text.size >= 4) return tn_load32(bytes) | (uint64_t)tn_load32(bytes + text.size - 4) << 32;
    return text.size ? bytes[0] | bytes[text.size / 2] << 8 | (uint64_t)bytes[text.size - 1] << 16
                     : 0;
}

/* Whether the text has a line end, or either of two other bytes, which are not 0. */
static inline bool tn_holds_line_end_or(tn_text text, char one, char other) {
    if (text.size > 32) /* a shorter one is searched faster by words than by calls */
        return memchr(text.data, one, text.size) ||
               (other != one && memchr(text.data, other, text.size)) ||
               memchr(text.data, '\n', text.size) || memchr(text.data, '\r', text.size);
    for (uint64_t found = 0;; text = tn_text_after(text, tn_min(text.size - 8, 8))) {
        const uint64_t word = tn_first_bytes(text);
        found |= tn_seek_byte(word, one) | tn_seek_byte(word, other) | tn_seek_byte(word, '\n') |
                 tn_seek_byte(word, '\r');
        if (text.size <= 8) return found & TN_EACH_BYTE(0x80);
    }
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
