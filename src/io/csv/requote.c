/* This must decide as tn_csv_field_write does. */
#include "io/csv/requote.h"

static bool separates(const tn_csv_marks *marks, size_t at) {
    return marks[at / 64].bits[TN_CSV_SEPARATORS] >> at % 64 & 1;
}

/* Goes over the odd bytes of a row. */
typedef struct {
    const tn_csv_marks *marks;
    size_t base, end;
    uint64_t bits;
} odd_bytes;

/* At or past the row's end if there are no more. */
static TN_ALWAYS_INLINE size_t next_odd(odd_bytes *odd) {
    while (!odd->bits) {
        if ((odd->base += 64) >= odd->end) return odd->end;
        odd->bits = odd->marks[odd->base / 64].bits[TN_CSV_ODD];
    }
    size_t at = odd->base + (size_t)__builtin_ctzll(odd->bits);
    odd->bits &= odd->bits - 1;
    return at;
}

bool tn_csv_find_needless_quotes(const char *bytes, const tn_csv_marks *marks, size_t start,
                                 size_t end, char output_delimiter, tn_csv_needless_quotes *found) {
    odd_bytes odd = {marks, start / 64 * 64, end,
                     marks[start / 64].bits[TN_CSV_ODD] & UINT64_MAX << start % 64};
    uint32_t *next = found->offsets;
    const uint32_t *const full = next + TN_COUNT(found->offsets) - 2;
    for (size_t opening, at; (opening = next_odd(&odd)) < end;) {
        if (bytes[opening] != '"' || (opening > start && !separates(marks, opening - 1)))
            return false;
        uint32_t *first = next;
        *next++ = (uint32_t)opening;
        bool stays_quoted = false;
        for (;;) {
            if ((at = next_odd(&odd)) >= end || next >= full) return false;
            if (bytes[at] != '"') { /* the output's delimiter, or a line end */
                stays_quoted = true;
                continue;
            }
            *next++ = (uint32_t)at;
            if (at + 1 == end || separates(marks, at + 1)) break;
            if (next_odd(&odd) != at + 1 || bytes[at + 1] != '"') return false;
            stays_quoted |= output_delimiter != '\t' || at == opening + 1;
        }
        if (stays_quoted || tn_csv_is_blank(bytes[opening + 1], output_delimiter) ||
            tn_csv_is_blank(bytes[at - 1], output_delimiter))
            next = first;
    }
    *next = UINT32_MAX;
    found->count = (size_t)(next - found->offsets);
    return true;
}
