#include "check/key_text.h"

#include "base/utf8.h"
#include "value/unicode.h"

#include <stdio.h>

#define LONGEST_PART 80
#define LONGEST_CHARACTER (sizeof "<U+10FFFF>")
#define MARGIN (LONGEST_CHARACTER + sizeof ", \"...\", ...)")

/* Writes little past `limit`. */
static char *put_part(char *to, const char *limit, tn_text part) {
    *to++ = '"';
    while (part.size && to < limit) {
        int32_t character;
        size_t size = tn_invisible_at(part, &character);
        if (size)
            to += sprintf(to, "<U+%04X>", (unsigned)character);
        else
            to = mempcpy(to, part.data, size = tn_min(tn_character_end(part, 0), 4));
        part = tn_text_after(part, size);
    }
    return stpcpy(to, part.size ? "...\"" : "\"");
}

tn_phrase tn_key_text(const tn_text *parts, size_t count) {
    tn_phrase phrase;
    const char *limit = phrase.text + sizeof phrase.text - MARGIN;
    char *to = stpcpy(phrase.text, count > 1 ? "(" : "");
    size_t done = 0;
    for (; done < tn_min(count, TN_PARTS_SHOWN) && to < limit; done++) {
        if (done) to = stpcpy(to, ", ");
        to = put_part(to, limit - to > LONGEST_PART ? to + LONGEST_PART : limit, parts[done]);
    }
    sprintf(to, "%s%s", done < count ? ", ..." : "", count > 1 ? ")" : "");
    return phrase;
}
