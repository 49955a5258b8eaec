#include "value/matching.h"

#include "value/short_number.h"

tn_text tn_matched_form(tn_text key, unsigned matching, char *room) {
    if (matching & TN_MATCH_NUMBER) {
        tn_text number = tn_without_padding(key);
        if (TN_LIKELY(tn_trim_short_number(&number))) return number;
        key = tn_canonical_number(key, true, room);
        if (key.data == room) return key; /* a number, and all its spellings have come to this */
    }
    if (!(matching & TN_MATCH_CASE)) return key;
    return tn_fold_ascii(key, room) ? (tn_text){room, key.size} : tn_folded(key, room);
}

const char *tn_matching_name(unsigned matching) {
    return (const char *[]){"",      "case",       "number",       "case,number",
                            "exact", "case,exact", "number,exact", "case,number,exact"}[matching];
}
