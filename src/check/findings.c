#include "check/findings.h"

#include "check/key_text.h"
#include "value/format.h"
#include "value/ordering.h"

static tn_text part_of(const tn_counted_keys *keys, size_t part, size_t row, char *room) {
    const tn_column *column = &keys->shown[part];
    if (tn_is_null(column, row)) return tn_no_text();
    if (keys->shown_schema.fields[part].type != TN_INT64)
        return ((const tn_text *)column->values)[row];
    char *end = tn_format_integer(room, ((const int64_t *)column->values)[row]);
    return (tn_text){room, (size_t)(end - room)};
}

static tn_counted_key key_at(const tn_counted_keys *keys, size_t row) {
    tn_counted_key key = {.rows = {(uint64_t)keys->rows[0][row]}};
    if (keys->rows[1]) key.rows[1] = (uint64_t)keys->rows[1][row];
    if (keys->first) key.first = keys->first[row], key.last = keys->last[row];
    tn_text parts[TN_PARTS_SHOWN];
    char rooms[TN_PARTS_SHOWN][TN_FORMAT_ROOM];
    for (size_t i = 0; i < keys->shown_schema.count; i++) {
        key.is_empty |= tn_is_null(&keys->shown[i], row);
        if (i < TN_PARTS_SHOWN) parts[i] = part_of(keys, i, row, rooms[i]);
    }
    key.text = tn_key_text(parts, keys->shown_schema.count);
    if (keys->shown_schema.count && parts->size < sizeof key.value)
        memcpy(key.value, parts->data, parts->size);
    return key;
}

static bool precedes(tn_place place, const tn_counted_key *key) {
    return !key->rows[0] || place < key->first;
}

static void keep_first(tn_counted_key *kept, const tn_counted_keys *keys, size_t row) {
    if (TN_UNLIKELY(precedes(keys->first[row], kept))) *kept = key_at(keys, row);
}

static double pairs_of(const tn_counted_key *key) {
    return (double)key->rows[0] * (double)key->rows[1];
}

/* Below 0 if a key beats the finder's busiest; 0 if only their texts can tell. */
static int contest(const tn_finder *self, double pairs, tn_text rank) {
    const double most = pairs_of(&self->findings.busiest);
    if (pairs != most) return pairs > most ? -1 : 1;
    return tn_text_order(rank, (tn_text){self->rank, self->rank_size});
}

static void offer_busy(tn_finder *self, const tn_counted_key *key, tn_text rank) {
    const int order = contest(self, pairs_of(key), rank);
    if (order > 0 || (order == 0 && strcmp(key->text.text, self->findings.busiest.text.text) >= 0))
        return;
    self->findings.busiest = *key;
    memcpy(self->rank, rank.data, self->rank_size = rank.size);
}

static void consider_busy(tn_finder *self, const tn_counted_keys *keys, size_t row, double pairs) {
    char room[TN_FORMAT_ROOM];
    tn_text rank = tn_no_text();
    if (keys->first)
        rank = (tn_text){room, (size_t)(tn_order_integer(room, keys->first[row]) - room)};
    else if (keys->shown_schema.count)
        rank = part_of(keys, 0, row, room);
    rank.size = tn_min(rank.size, sizeof self->rank);
    if (contest(self, pairs, rank) > 0) return;
    const tn_counted_key key = key_at(keys, row);
    offer_busy(self, &key, rank);
}

void tn_finder_take(tn_finder *finder, const tn_counted_keys *keys) {
    tn_findings *found = &finder->findings;
    for (size_t row = 0; row < keys->count; row++) {
        const uint64_t own = (uint64_t)keys->rows[0][row];
        const uint64_t other = keys->rows[1] ? (uint64_t)keys->rows[1][row] : 0;
        found->keys += own > 0;
        found->repeated_keys += own > 1;
        found->matched[0] += other ? own : 0;
        found->matched[1] += own ? other : 0;
        const double pairs = other > 1 ? (double)own * (double)other : 0;
        if (pairs > 0 && pairs >= pairs_of(&found->busiest))
            consider_busy(finder, keys, row, pairs);
        if (!keys->first || !own) continue;
        if (own > 1) keep_first(&found->repeated, keys, row);
        keep_first(other ? &found->shared : &found->unmatched, keys, row);
    }
}

static void merge_first(tn_counted_key *kept, const tn_counted_key *other) {
    if (other->rows[0] && precedes(other->first, kept)) *kept = *other;
}

void tn_finder_merge(tn_finder *finder, const tn_finder *other) {
    tn_findings *all = &finder->findings;
    const tn_findings *more = &other->findings;
    all->keys += more->keys;
    all->repeated_keys += more->repeated_keys;
    for (size_t side = 0; side < 2; side++) all->matched[side] += more->matched[side];
    merge_first(&all->repeated, &more->repeated);
    merge_first(&all->unmatched, &more->unmatched);
    merge_first(&all->shared, &more->shared);
    if (more->busiest.rows[0])
        offer_busy(finder, &more->busiest, (tn_text){other->rank, other->rank_size});
}
