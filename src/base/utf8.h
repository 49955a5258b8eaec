/* utf8.h: the characters of text.
 * A character is any byte and the continuation bytes after it, so no text is invalid. */
#ifndef TN_UTF8_H
#define TN_UTF8_H

#include "base/common.h"

static inline bool tn_continues_character(char byte) { return (byte & 0xc0) == 0x80; }

static inline size_t tn_character_count(tn_text text) {
    size_t count = text.size > 0;
    for (size_t i = 1; i < text.size; i++) count += !tn_continues_character(text.data[i]);
    return count;
}

/* The end of the character that starts at `at`, which is within the text. */
static inline size_t tn_character_end(tn_text text, size_t at) {
    for (at++; at < text.size && tn_continues_character(text.data[at]);) at++;
    return at;
}

/* The first `count` characters, or as many as there are. */
static inline tn_text tn_first_characters(tn_text text, int64_t count) {
    size_t size = 0;
    for (; count > 0 && size < text.size; count--) size = tn_character_end(text, size);
    return (tn_text){text.data, size};
}

/* Only ASCII has case in the "C" collation. */
static inline char tn_lower(char byte) { return (char)(byte + 32 * (byte >= 'A' && byte <= 'Z')); }
static inline char tn_upper(char byte) { return (char)(byte - 32 * (byte >= 'a' && byte <= 'z')); }

#endif
