/* utf8.h: the characters of text.
 * A character is any byte and the continuation bytes after it, so no text is invalid, except to
 * the functions that say so. */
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

/* The size of the well-formed character that starts `text`, which is not empty; 0 if none does. */
static inline size_t tn_utf8_character_size(tn_text text) {
    const uint8_t *bytes = (const uint8_t *)text.data, first = *bytes;
    if (first < 0x80) return 1;
    const size_t size = first < 0xe0 ? 2 : first < 0xf0 ? 3 : 4;
    if (first < 0xc2 || first > 0xf4 || text.size < size) return 0;
    /* The second byte rules out overlong forms, surrogates and what lies past U+10FFFF. */
    const uint8_t least = first == 0xe0 ? 0xa0 : first == 0xf0 ? 0x90 : 0x80;
    const uint8_t most = first == 0xed ? 0x9f : first == 0xf4 ? 0x8f : 0xbf;
    bool is_valid = bytes[1] >= least && bytes[1] <= most;
    for (size_t i = 2; i < size; i++) is_valid &= tn_continues_character(text.data[i]);
    return is_valid ? size : 0;
}

/* Of one well-formed character. */
static inline uint32_t tn_code_point(tn_text character) {
    uint32_t code =
        (uint8_t)*character.data & (character.size == 1 ? 0x7f : 0x7f >> character.size);
    for (size_t i = 1; i < character.size; i++) code = code << 6 | (character.data[i] & 0x3f);
    return code;
}

static inline bool tn_is_utf8(tn_text text) {
    for (size_t size; text.size; text = tn_text_after(text, size)) {
        bool is_ascii = text.size >= 8 && !(tn_load64(text.data) & 0x8080808080808080);
        if (!(size = is_ascii ? 8 : tn_utf8_character_size(text))) return false;
    }
    return true;
}

/* The same, and faster for long text, wherever its accents fall. */
bool tn_is_long_utf8(tn_text text);

/* Of the one that starts `text`; 0 if none does. */
static inline size_t tn_byte_order_mark_size(tn_text text) {
    return text.size >= 3 && memcmp(text.data, "\xef\xbb\xbf", 3) == 0 ? 3 : 0;
}

/* Only ASCII has case in the "C" collation. */
static inline char tn_lower(char byte) { return (char)(byte + 32 * (byte >= 'A' && byte <= 'Z')); }
static inline char tn_upper(char byte) { return (char)(byte - 32 * (byte >= 'a' && byte <= 'z')); }

#endif
