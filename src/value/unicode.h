/* unicode.h: forms of text in which spellings that people read alike have the same bytes.
 * Text is followed by slack, and so is the room that a form is written to. What is not UTF-8 has
 * only its ASCII changed, as has all text in a build without utf8proc. */
#ifndef TN_UNICODE_H
#define TN_UNICODE_H

#include "base/common.h"

static inline size_t tn_unicode_room(size_t text_size) { return 8 * text_size + 16; }

/* These return the form: the text itself, or else it starts at `room`. */
tn_text tn_composed(tn_text text, char *room); /* NFC */
tn_text tn_folded(tn_text text, char *room);   /* full case folding, then NFC */

/* Without control and format characters, and with one space for each run of spaces of any kind, but
 * for none at the ends. It is no longer than the text. */
tn_text tn_visible(tn_text text, char *room);

/* The size of the first character if tn_visible drops or replaces it, else 0. A space is visible.
 */
size_t tn_invisible_at(tn_text text, int32_t *character);

/* Writes the text with A to Z in lower case. False if that is not yet its folded form. */
static TN_ALWAYS_INLINE bool tn_fold_ascii(tn_text text, char *to) {
    const uint64_t ones = UINT64_MAX / 0xff, tops = 0x80 * ones;
    uint64_t seen = 0;
    for (size_t at = 0; at < text.size; at += 8) {
        uint64_t word = tn_load64(text.data + at), low = word & ~tops;
        uint64_t upper = (low + (0x80 - 'A') * ones) & ~(low + (0x7f - 'Z') * ones) & ~word & tops;
        tn_store64(to + at, word | upper >> 2);
        seen |= word << 8 * (8 - tn_min(text.size - at, 8));
    }
    return !(seen & tops);
}

#endif
