/* Most significant digit first, with the digit taken from the range that the keys really span: row
 * positions are dense in places and far apart between them. Where entries have the same key, it
 * is replaced by the next part of the rows' keys that tells them apart. */
#include "exec/sort/radix.h"

#define MAX_DIGIT_BITS 13
#define FEW 16

static bool row_precedes(const tn_row_layout *layout, const tn_row *a, const tn_row *b) {
    tn_whole_key first = tn_key_of_row(layout, a), second = tn_key_of_row(layout, b);
    return tn_compare_keys(&first, &second) < 0;
}

static TN_ALWAYS_INLINE bool precedes(const tn_row_layout *layout, tn_sort_entry a,
                                      tn_sort_entry b) {
    if (a.key != b.key) return a.key < b.key;
    return a.row->key_class == TN_KEY_LONG
               ? row_precedes(layout, a.row, b.row)
               : tn_tie_breaker(layout, a.row) < tn_tie_breaker(layout, b.row);
}

static void insertion_sort(const tn_row_layout *layout, tn_sort_entry *to,
                           const tn_sort_entry *from, size_t count) {
    for (size_t i = 0; i < count; i++) {
        tn_sort_entry entry = from[i];
        size_t place = i;
        for (; place > 0 && precedes(layout, entry, to[place - 1]); place--)
            to[place] = to[place - 1];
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

/* Entries whose rows' bytes, if they have any, are known to begin with the same `shared`. */
typedef struct {
    tn_sort_entry *entries;
    size_t count, shared;
    bool has_next_keys; /* in place of those that it came with */
} group;

/* Keys the entries by seven bytes from the first that differs, and by how many are left there.
 * False if none differs. */
static bool key_by_bytes(const tn_row_layout *layout, group *tied) {
    tn_sort_entry *entries = tied->entries;
    tn_text common = tn_row_long_key(layout, entries->row);
    size_t longest = common.size;
    for (size_t i = 1; i < tied->count; i++) {
        tn_text bytes = tn_row_long_key(layout, entries[i].row);
        common.size = tn_shared_size(common, bytes, tied->shared);
        longest = tn_max(longest, bytes.size);
    }
    tied->shared = common.size;
    if (longest == common.size) return false;
    for (size_t i = 0; i < tied->count; i++) {
        tn_text bytes = tn_row_long_key(layout, entries[i].row);
        entries[i].key = (tn_word_at(bytes, common.size) & ~(uint64_t)UINT8_MAX) |
                         tn_min(bytes.size - common.size, sizeof(uint64_t));
    }
    return true;
}

static group with_next_keys(const tn_row_layout *layout, group tied) {
    tied.has_next_keys = true;
    if (tied.entries->row->key_class == TN_KEY_LONG && key_by_bytes(layout, &tied)) return tied;
    for (size_t i = 0; i < tied.count; i++)
        tied.entries[i].key = tn_tie_breaker(layout, tied.entries[i].row);
    return tied;
}

static void sort(const tn_row_layout *layout, group all, tn_sort_entry *spare);

/* Returns what remains to be sorted. That is any part with most of the entries, so that the depth
 * of the recursion does not depend on the length of the keys. */
static group sort_by_digit(const tn_row_layout *layout, group all, tn_sort_entry *spare) {
    tn_sort_entry *entries = all.entries;
    const size_t count = all.count;
    group remaining = {0};
    uint64_t low = entries->key, high = low;
    bool rising = true;
    for (size_t i = 1; i < count; i++) {
        rising &= entries[i - 1].key < entries[i].key;
        low = tn_min(low, entries[i].key);
        high = tn_max(high, entries[i].key);
    }
    if (rising) return remaining;
    if (low == high && all.has_next_keys) return with_next_keys(layout, all);
    if (low == high) {
        sort(layout, with_next_keys(layout, all), spare);
        for (size_t i = 0; i < count; i++) entries[i].key = low;
        return remaining;
    }
    unsigned range_bits = bit_width(high - low);
    unsigned shift =
        range_bits - (unsigned)tn_min(tn_min(bit_width(count) + 1, MAX_DIGIT_BITS), range_bits);
    if (scatter(spare, entries, count, low, high, shift) <= FEW) {
        insertion_sort(layout, entries, spare, count);
        return remaining;
    }
    memcpy(entries, spare, count * sizeof *entries);
    for (size_t first = 0, end; first < count; first = end) {
        uint64_t digit = (entries[first].key - low) >> shift;
        for (end = first + 1; end < count && (entries[end].key - low) >> shift == digit;) end++;
        group part = {entries + first, end - first, all.shared, all.has_next_keys};
        if (part.count > count / 2)
            remaining = part;
        else if (part.count > 1)
            sort(layout, part, spare);
    }
    return remaining;
}

static void sort(const tn_row_layout *layout, group all, tn_sort_entry *spare) {
    while (all.count > FEW) all = sort_by_digit(layout, all, spare);
    insertion_sort(layout, all.entries, all.entries, all.count);
}

void tn_radix_sort(const tn_row_layout *layout, tn_sort_entry *entries, tn_sort_entry *spare,
                   size_t count) {
    sort(layout, (group){entries, count, 0, false}, spare);
}
