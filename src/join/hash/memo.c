#include "join/hash/memo.h"

#define UNKNOWN UINTPTR_MAX

static bool recall(const tn_match *restrict known, const uint32_t *restrict codes, size_t count,
                   tn_match *restrict found) {
    tn_match all = 0;
#pragma GCC unroll 4
    for (size_t row = 0; row < count; row++) all |= found[row] = known[codes[row]];
    return all != UNKNOWN;
}

tn_status tn_memo_probe(tn_match_memo *memo, const tn_hash_table *table, const tn_keys *keys,
                        const uint16_t *partitions, tn_matches *matches) {
    const tn_coding *coding = keys->coding;
    if (memo->dictionary != coding->dictionary) {
        TN_TRY(
            tn_buffer_reserve(table->store->ctx, &memo->matches, coding->count * sizeof(tn_match)));
        memset(memo->matches.data, UINT8_MAX, coding->count * sizeof(tn_match));
        memo->dictionary = coding->dictionary;
    }
    tn_match *known = (tn_match *)memo->matches.data;
    const size_t count = matches->tried.count;
    if (!recall(known, coding->codes, count, matches->found)) {
        tn_matches fresh;
        fresh.tried.count = 0;
        for (size_t row = 0; row < count; row++)
            if (matches->found[row] == UNKNOWN)
                fresh.tried.rows[fresh.tried.count++] = (uint16_t)row;
        tn_hash_table_probe(table, keys, partitions, &fresh);
        for (size_t i = 0; i < fresh.tried.count; i++) {
            size_t row = fresh.tried.rows[i];
            known[coding->codes[row]] = matches->found[row] = fresh.found[row];
        }
    }
    tn_select_matched(matches);
    return TN_OK;
}
