#include "base/text.h"

#include "base/utf8.h"

#include <stdio.h>

/* The character that `text` starts with if it would break a line or reorder it, else 0. */
static unsigned line_mark(tn_text text) {
    const unsigned char *bytes = (const unsigned char *)text.data;
    if (text.size < 3 || bytes[0] != 0xe2 || bytes[1] >> 1 != 0x40 || bytes[2] >> 6 != 2) return 0;
    unsigned code = 0x2000 | (bytes[1] & 1U) << 6 | (bytes[2] & 0x3fU);
    return (code >= 0x2028 && code <= 0x202e) || (code >= 0x2066 && code <= 0x2069) ? code : 0;
}

char *tn_escape(char *to, tn_text text, bool keep_layout) {
    const unsigned char *bytes = (const unsigned char *)text.data;
    for (size_t i = 0; i < text.size; i++) {
        unsigned byte = bytes[i], next = i + 1 < text.size ? bytes[i + 1] : 0;
        unsigned mark = keep_layout ? 0 : line_mark(tn_text_after(text, i));
        if (mark) {
            to += snprintf(to, sizeof "\\u202e", "\\u%04x", mark);
            i += 2;
            continue;
        }
        bool layout = byte == '\t' || byte == '\n' || (byte == '\r' && next == '\n');
        bool control = (byte < ' ' || byte == 0x7f) && !(keep_layout && layout);
        if (byte == 0xc2 && next >= 0x80 && next < 0xa0) { /* U+0080 to U+009F */
            byte = bytes[++i];
            control = true;
        }
        if (!control) {
            *to++ = (char)byte;
            continue;
        }
        *to++ = '\\';
        *to++ = 'x';
        *to++ = "0123456789abcdef"[byte >> 4];
        *to++ = "0123456789abcdef"[byte & 15];
    }
    return to;
}

static const char units[] = "KMGT";

/* Returns the index of the unit. */
static size_t in_units(size_t bytes, size_t *count) {
    size_t unit = 0;
    *count = (bytes + TN_KIB - 1) / TN_KIB;
    for (; units[unit + 1] && *count && (*count % 1024 == 0 || *count >= 10000); unit++)
        *count = (*count + 1023) / 1024;
    return unit;
}

tn_phrase tn_size_text(size_t bytes) {
    size_t count, unit = in_units(bytes, &count);
    tn_phrase phrase;
    snprintf(phrase.text, sizeof phrase.text, "%zu%c", count, units[unit]);
    return phrase;
}

size_t tn_size_shown(size_t bytes) {
    size_t count, unit = in_units(bytes, &count);
    return count * TN_KIB << 10 * unit;
}

tn_phrase tn_excerpt(tn_text text) {
    tn_phrase phrase;
    size_t size = tn_min(text.size, (sizeof phrase.text - sizeof "...") / TN_ESCAPE_GROWTH);
    bool cut = size < text.size;
    while (cut && size && tn_continues_character(text.data[size])) size--;
    char *end = tn_escape(phrase.text, (tn_text){text.data, size}, false);
    snprintf(end, sizeof "...", "%s", cut ? "..." : "");
    return phrase;
}
