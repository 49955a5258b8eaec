/* Most significant digit first, with the digit taken from the range that the keys really span: row
 * positions are dense in places and far apart between them. */
#include "exec/sort/radix.h"

#define MAX_DIGIT_BITS 13
#define FEW 16

static bool precedes(tn_sort_entry a, tn_sort_entry b) {
    return a.key != b.key ? a.key < b.key : tn_row_position(a.row) < tn_row_position(b.row);
}

static void insertion_sort(tn_sort_entry *to, const tn_sort_entry *from, size_t count) {
    for (size_t i = 0; i < count; i++) {
        tn_sort_entry entry = from[i];
        size_t place = i;
        for (; place > 0 && precedes(entry, to[place - 1]); place--) to[place] = to[place - 1];
        to[place] = entry;
    }
}

static unsigned bit_width(uint64_t value) { return 64 - (unsigned)__builtin_clzll(value); }

/* Returns the most entries that share a digit. Not inlined, to keep `places` out of the recursion.
 */
static __attribute__((noinline)) size_t scatter(tn_sort_entry *to, const tn_sort_entry *from,
                                                size_t count, uint64_t low, uint64_t high,
                                                unsigned shift) {
    uint32_t places[1 << MAX_DIGIT_BITS];
    size_t digits = ((high - low) >> shift) + 1, most = 0;
    memset(places, 0, digits * sizeof *places);
    for (size_t i = 0; i < count; i++) places[(from[i].key - low) >> shift]++;
    for (uint32_t digit = 0, place = 0; digit < digits; digit++) {
        uint32_t size = places[digit];
        most = tn_max(most, size);
        places[digit] = place;
        place += size;
    }
    for (size_t i = 0; i < count; i++) to[places[(from[i].key - low) >> shift]++] = from[i];
    return most;
}

void tn_radix_sort(tn_sort_entry *entries, tn_sort_entry *spare, size_t count) {
    if (count <= FEW) {
        insertion_sort(entries, entries, count);
        return;
    }
    uint64_t low = entries->key, high = low;
    bool rising = true;
    for (size_t i = 1; i < count; i++) {
        rising &= entries[i - 1].key < entries[i].key;
        low = tn_min(low, entries[i].key);
        high = tn_max(high, entries[i].key);
    }
    if (rising) return;
    if (low == high) {
        for (size_t i = 0; i < count; i++) entries[i].key = tn_row_position(entries[i].row);
        tn_radix_sort(entries, spare, count);
        return;
    }
    unsigned range_bits = bit_width(high - low);
    unsigned shift =
        range_bits - (unsigned)tn_min(tn_min(bit_width(count) + 1, MAX_DIGIT_BITS), range_bits);
    if (scatter(spare, entries, count, low, high, shift) <= FEW) {
        insertion_sort(entries, spare, count);
        return;
    }
    memcpy(entries, spare, count * sizeof *entries);
    for (size_t first = 0, end; first < count; first = end) {
        uint64_t digit = (entries[first].key - low) >> shift;
        for (end = first + 1; end < count && (entries[end].key - low) >> shift == digit;) end++;
        if (end - first > 1) tn_radix_sort(entries + first, spare, end - first);
    }
}
