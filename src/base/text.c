#include "base/text.h"

#include "base/utf8.h"

#include <stdio.h>

char *tn_escape(char *to, tn_text text, bool keep_layout) {
    for (size_t size; text.size; text = tn_text_after(text, size)) {
        size = tn_utf8_character_size(text);
        const uint32_t code = size ? tn_code_point((tn_text){text.data, size}) : '?';
        const bool is_layout = code == '\t' || code == '\n' || tn_is_line_mark(code) ||
                               (code == '\r' && text.size > 1 && text.data[1] == '\n');
        size = tn_max(size, 1);
        if (!tn_is_obeyed(code) || (keep_layout && is_layout))
            to = mempcpy(to, text.data, size);
        else
            to = code > UINT8_MAX ? tn_put_code_escape(to, code)
                                  : tn_put_byte_escape(to, (uint8_t)code);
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
