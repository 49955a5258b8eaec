/* matching.h: the ways in which --match has keys compared, other than as they are spelled. */
#ifndef TN_MATCHING_H
#define TN_MATCHING_H

#include "value/cell.h"
#include "value/digits.h"
#include "value/unicode.h"

/* A matching is a sum of these. Index files hold it, so the values stay as they are. */
enum {
    TN_MATCH_CASE = 1,
    TN_MATCH_NUMBER = 2,
    TN_MATCH_EXACT = 4, /* the reader's part: it leaves the blanks around a key */
};

static inline size_t tn_matched_room(size_t key_size) {
    return tn_unicode_room(key_size) + tn_canonical_room(key_size);
}

/* Without the zeros that pad it, should it be a number. */
static inline tn_text tn_without_padding(tn_text key) {
    while (key.size > 1 && *key.data == '0' && tn_is_digit(key.data[1]))
        key = tn_text_after(key, 1);
    return key;
}

/* What a key is compared by: a part of it, or else text that starts at `room`. */
tn_text tn_matched_form(tn_text key, unsigned matching, char *room);

/* As --match takes it. */
const char *tn_matching_name(unsigned matching);

#endif
