#include "check/census/findings.h"

#include "check/key_text.h"
#include "value/format.h"
#include "value/ordering.h"

typedef struct {
    uint64_t short_key;
    char text[TN_FORMAT_ROOM];
} part_room;

/* As tn_key_part gives it. */
static tn_text bytes_of(const tn_counted_keys *keys, size_t part, size_t row, part_room *room) {
    if (!keys->shown) {
        const tn_row *stored = keys->hits->stored[row];
        const bool is_long = stored->key_class == TN_KEY_LONG;
        return tn_key_part(keys->ctx, keys->shown_schema, stored->hash, stored->key_class,
                           is_long ? tn_row_long_key(keys->hits->layout, stored) : tn_no_text(),
                           part, &room->short_key);
    }
    const tn_column *column = &keys->shown[part];
    if (tn_is_null(column, row)) return tn_no_text();
    return keys->shown_schema.fields[part].type == TN_INT64
               ? (tn_text){(const char *)((const int64_t *)column->values + row), sizeof(int64_t)}
               : ((const tn_text *)column->values)[row];
}

static tn_text part_of(const tn_counted_keys *keys, size_t part, size_t row, part_room *room) {
    const tn_text bytes = bytes_of(keys, part, row, room);
    if (!bytes.size || keys->shown_schema.fields[part].type != TN_INT64) return bytes;
    const char *end = tn_format_integer(room->text, (int64_t)tn_load64(bytes.data));
    return (tn_text){room->text, (size_t)(end - room->text)};
}

static tn_counted_key key_at(const tn_counted_keys *keys, size_t row) {
    tn_counted_key key = {.rows = {(uint64_t)keys->rows[0][row]}};
    if (keys->rows[1]) key.rows[1] = (uint64_t)keys->rows[1][row];
    if (keys->first) key.first = keys->first[row], key.last = keys->last[row];
    tn_text parts[TN_PARTS_SHOWN];
    part_room rooms[TN_PARTS_SHOWN];
    for (size_t i = 0; i < keys->shown_schema.count; i++) {
        key.is_empty |= keys->shown && tn_is_null(&keys->shown[i], row);
        if (i < TN_PARTS_SHOWN) parts[i] = part_of(keys, i, row, &rooms[i]);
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
    part_room room;
    tn_text rank = tn_no_text();
    if (keys->ranks_by_place)
        rank = (tn_text){room.text,
                         (size_t)(tn_order_integer(room.text, keys->first[row]) - room.text)};
    else if (keys->shown_schema.count)
        rank = part_of(keys, 0, row, &room);
    rank.size = tn_min(rank.size, sizeof self->rank);
    if (contest(self, pairs, rank) > 0) return;
    const tn_counted_key key = key_at(keys, row);
    offer_busy(self, &key, rank);
}

static void add_up(tn_findings *found, const int64_t *own, const int64_t *other, size_t count) {
    uint64_t keys = 0, repeated = 0, matched[2] = {0};
    for (size_t row = 0; row < count; row++) {
        keys += own[row] > 0;
        repeated += own[row] > 1;
        matched[0] += other[row] ? (uint64_t)own[row] : 0;
        matched[1] += own[row] ? (uint64_t)other[row] : 0;
    }
    found->keys += keys;
    found->repeated_keys += repeated;
    for (size_t side = 0; side < 2; side++) found->matched[side] += matched[side];
}

void tn_finder_take(tn_finder *finder, const tn_counted_keys *keys) {
    static const int64_t none[TN_BATCH_ROWS];
    tn_findings *found = &finder->findings;
    const int64_t *own = keys->rows[0], *other = keys->rows[1] ? keys->rows[1] : none;
    add_up(found, own, other, keys->count);
    for (size_t row = 0; row < keys->count; row++) {
        if (other[row] < 2 || !own[row]) continue;
        const double pairs = (double)own[row] * (double)other[row];
        if (pairs >= pairs_of(&found->busiest)) consider_busy(finder, keys, row, pairs);
    }
    for (size_t row = 0; keys->first && row < keys->count; row++) {
        if (own[row] > 1) keep_first(&found->repeated, keys, row);
        if (own[row]) keep_first(other[row] ? &found->shared : &found->unmatched, keys, row);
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
