/* The keys of both sides go into one table, until each side has had its share of rows. Past that:
 * - The side that is read first is sampled thinly, to its end.
 * - The second is watched for the first's suspects, if it has any.
 * - If it has none but the two samples are spelled in different styles, they may just not overlap.
 *   Then each further row is compared loosely with the first's sample, until there are suspects or
 *   many true matches.
 * - Otherwise it is sampled thinly too, provided that the first is known in full. */
#include "check/near_miss.h"

#include "check/difference.h"
#include "check/key_text.h"
#include "check/place.h"
#include "data/key.h"
#include "exec/tap.h"
#include "value/matching.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

/* A side's head is a share of the larger input's rows, within these bounds. */
#define LEAST_HEAD_ROWS 4096
#define MOST_HEAD_ROWS 16384
#define HEAD_SHARE 64
/* Thin sampling visits a batch whenever their number has grown by this share. That needs no
 * knowledge of the length, and comes to VISITS after some millions of rows. */
#define VISIT_SHARE 64
#define VISITS 400
#define STYLE_KEYS 512 /* of a side, from which its style is judged */
#define STYLE_RATIO 4  /* by which a trait is commoner on one side, if the styles differ */
#define RARE_TRAIT 64  /* one that fewer than one in so many keys have tells nothing */
#define MOST_SOUGHT 8
#define ENOUGH_MATCHES 256
#define LONGEST_STORED_PART (TN_LONGEST_COMPARED + 8)
#define USUAL_KEY_SIZE 32
#define MOST_TRIED 8 /* of the keys that share a loose hash */

/* A key as one side first spelled it. Its parts follow each other, each after its size. */
typedef struct {
    uint64_t hash; /* of its matched form, plus its side */
    tn_place place;
    uint32_t parts; /* where they are in the text */
    uint32_t loose_hash;
    uint8_t side;
    atomic_bool is_matched;
} sampled_key;

typedef enum { TAKING_ALL, TAKING_SOME, SEEKING, WATCHING, RESTING } phase;

typedef struct {
    tn_tap tap;
    tn_near_miss *search;
    _Atomic phase phase;
    atomic_size_t batches, next_visit; /* since it has been sampled thinly */
    size_t taken, keys;
    size_t sought;         /* keys that seeking has added, which have no slot */
    atomic_size_t matches; /* rows past its head whose key is in the other's sample */
    atomic_bool has_gaps;  /* some of its rows were neither sampled nor watched */
    bool is_second, reads_head_only;
    tn_place_files files;
} sampled_side;

typedef struct {
    const sampled_key *keys[2]; /* by side; NULL if there is no pair */
    tn_differences differences;
} near_pair;

struct tn_near_miss {
    tn_context *ctx;
    tn_near_miss_settings settings;
    sampled_side sides[2];
    pthread_mutex_t lock;
    size_t head_rows, most_keys;  /* of a side */
    bool has_other_than_integers; /* which never miss each other nearly */
    tn_buffer memory;
    sampled_key *keys;
    size_t count, loosened;        /* how many have their loose hash */
    uint16_t *slots, *loose_slots; /* one more than a key's index */
    size_t mask;
    char *text;
    size_t text_size, text_room;
};

static size_t part_count(const tn_near_miss *self) { return self->settings.columns->count; }

static tn_text part_at(const tn_batch *batch, size_t part, size_t row) {
    return ((const tn_text *)batch->columns[part].values)[row];
}

/* False for a key that is empty or too long. */
static TN_ALWAYS_INLINE bool hash_key(sampled_side *side, const tn_batch *batch, size_t row,
                                      uint64_t *hash) {
    const tn_near_miss *self = side->search;
    const unsigned matching = self->settings.matching;
    char room[10 * TN_LONGEST_COMPARED + TN_SLACK];
    *hash = self->ctx->seed;
    for (size_t i = 0; i < part_count(self); i++) {
        tn_text part = part_at(batch, i, row);
        if (part.size - 1 >= TN_LONGEST_COMPARED) {
            if (part.size && matching) side->has_gaps = true; /* it may match a shorter key */
            return false;
        }
        if (matching) part = tn_matched_form(part, matching, room);
        *hash = XXH3_64bits_withSeed(part.data, part.size, *hash);
    }
    return true;
}

/* The slot that has the key, or the empty one where it would be. */
static uint16_t *slot_of(const tn_near_miss *self, uint64_t hash) {
    size_t at = hash & self->mask;
    while (self->slots[at] && self->keys[self->slots[at] - 1].hash != hash)
        at = (at + 1) & self->mask;
    return &self->slots[at];
}

static sampled_key *find(const tn_near_miss *self, tn_side side, uint64_t hash) {
    const uint16_t slot = *slot_of(self, hash + side);
    return slot ? &self->keys[slot - 1] : NULL;
}

static tn_side side_of(const sampled_side *side) { return (tn_side)(side - side->search->sides); }

static void add_key(const sampled_side *side, const tn_batch *batch, size_t row, uint64_t hash,
                    tn_place place) {
    tn_near_miss *self = side->search;
    self->keys[self->count++] =
        (sampled_key){hash, place, (uint32_t)self->text_size, .side = (uint8_t)side_of(side)};
    char *to = self->text + self->text_size;
    for (size_t i = 0; i < part_count(self); i++)
        to = tn_copy(tn_put_size(to, part_at(batch, i, row).size), part_at(batch, i, row));
    self->text_size = (size_t)(to - self->text);
}

/* False if there is no room. */
static bool take_row(sampled_side *side, const tn_batch *batch, size_t row, tn_place place) {
    tn_near_miss *self = side->search;
    uint64_t hash;
    if (!hash_key(side, batch, row, &hash)) return true;
    uint16_t *slot = slot_of(self, hash += side_of(side));
    if (*slot) {
        sampled_key *old = &self->keys[*slot - 1];
        if (place < old->place && !self->settings.matching) old->place = place;
        return true;
    }
    const size_t room = side->is_second ? self->text_room : self->text_room / 2;
    const size_t thirds = side->phase == TAKING_ALL ? 2 : 3; /* the last is for later rows */
    if (3 * side->keys >= thirds * self->most_keys ||
        3 * (self->text_size + part_count(self) * LONGEST_STORED_PART) >
            3 * room - (3 - thirds) * (self->text_room / 2))
        return false;
    side->keys++;
    add_key(side, batch, row, hash, place);
    *slot = (uint16_t)self->count;
    return true;
}

static void unpack(const tn_near_miss *self, const sampled_key *key, tn_text *parts) {
    const char *from = self->text + key->parts;
    for (size_t i = 0; i < part_count(self); i++) {
        parts[i] = tn_get_sized(from);
        from = parts[i].data + parts[i].size;
    }
}

/* Where the keys of a side that have this loose hash are, in the slots from there on. */
static size_t loose_home(const tn_near_miss *self, tn_side side, uint32_t loose_hash) {
    return (loose_hash + side * (self->mask / 2)) & self->mask;
}

static uint32_t loose_hash_of(const tn_near_miss *self, const tn_text *parts) {
    uint64_t hash = self->ctx->seed;
    for (size_t i = 0; i < part_count(self); i++) hash = tn_loose_hash(parts[i], hash);
    return (uint32_t)hash;
}

static void loosen(tn_near_miss *self) {
    if (!self->loosened) memset(self->loose_slots, 0, (self->mask + 1) * sizeof(uint16_t));
    for (; self->loosened < self->count; self->loosened++) {
        sampled_key *key = &self->keys[self->loosened];
        tn_text parts[TN_PARTS_SHOWN];
        unpack(self, key, parts);
        key->loose_hash = loose_hash_of(self, parts);
        size_t at = loose_home(self, key->side, key->loose_hash), alike = 0;
        for (; self->loose_slots[at]; at = (at + 1) & self->mask)
            alike += self->keys[self->loose_slots[at] - 1].loose_hash == key->loose_hash;
        if (alike < MOST_TRIED) self->loose_slots[at] = (uint16_t)(self->loosened + 1);
    }
}

static bool has_partner(const tn_near_miss *self, const sampled_key *key) {
    return key->is_matched || find(self, tn_other(key->side), key->hash - key->side);
}

/* None unless the two keys are near. */
static tn_differences differences_of(const tn_near_miss *self, const tn_text *parts,
                                     const sampled_key *other) {
    tn_text others[TN_PARTS_SHOWN];
    unpack(self, other, others);
    tn_differences found = 0;
    for (size_t i = 0; i < part_count(self); i++)
        if (!tn_find_differences(parts[i], others[i], self->settings.matching, &found)) return 0;
    return found;
}

/* Goes over a side's keys that have a loose hash. `*at` starts at their home. */
static const sampled_key *next_alike(const tn_near_miss *self, tn_side side, uint32_t loose_hash,
                                     size_t *at) {
    while (self->loose_slots[*at]) {
        const sampled_key *key = &self->keys[self->loose_slots[*at] - 1];
        *at = (*at + 1) & self->mask;
        if (key->loose_hash == loose_hash && key->side == side) return key;
    }
    return NULL;
}

static void pair_up(const tn_near_miss *self, const sampled_key *key, near_pair *best) {
    const tn_side side = key->side, other = tn_other(side);
    size_t at = loose_home(self, other, key->loose_hash);
    for (const sampled_key *near; (near = next_alike(self, other, key->loose_hash, &at));) {
        if ((best->keys[side] == key && best->keys[other]->place < near->place) ||
            (!self->settings.is_missed[side] && has_partner(self, near)))
            continue;
        tn_text parts[TN_PARTS_SHOWN];
        unpack(self, key, parts);
        const tn_differences differences = differences_of(self, parts, near);
        if (!differences) continue;
        best->keys[side] = key, best->keys[other] = near;
        best->differences = differences;
    }
}

/* The side's first key that has no partner, so far as is known, but nearly has. */
static near_pair find_pair(tn_near_miss *self, tn_side side) {
    near_pair best = {0};
    for (size_t i = 0; self->has_other_than_integers && i < self->count; i++) {
        const sampled_key *key = &self->keys[i];
        if (key->side != side || (best.keys[side] && best.keys[side]->place < key->place) ||
            has_partner(self, key))
            continue;
        loosen(self);
        pair_up(self, key, &best);
    }
    return best;
}

static bool is_covered(const sampled_side *side) {
    return side->tap.has_finished && !side->has_gaps;
}

static bool styles_differ(const tn_near_miss *self) {
    size_t counts[2][TN_PARTS_SHOWN * TN_TRAIT_COUNT] = {0}, keys[2] = {0};
    for (size_t i = 0; i < self->count;) {
        const tn_side side = self->keys[i].side;
        tn_text parts[TN_PARTS_SHOWN];
        unpack(self, &self->keys[i], parts);
        for (size_t part = 0; part < part_count(self); part++)
            for (unsigned traits = tn_traits_of(parts[part]); traits; traits &= traits - 1)
                counts[side][part * TN_TRAIT_COUNT + (size_t)__builtin_ctz(traits)]++;
        keys[side]++;
        i += self->sides[side].keys / STYLE_KEYS + 1;
    }
    for (tn_side side = TN_LEFT; side <= TN_RIGHT; side++)
        for (size_t i = 0; i < TN_COUNT(*counts); i++)
            if (counts[side][i] * RARE_TRAIT > keys[side] &&
                counts[side][i] * keys[!side] > STYLE_RATIO * counts[!side][i] * keys[side])
                return true;
    return false;
}

static phase phase_after_head(sampled_side *side) {
    tn_near_miss *self = side->search;
    if (!side->is_second) return TAKING_SOME;
    if (side->reads_head_only) return RESTING;
    const tn_side own = side_of(side), other = tn_other(own);
    const bool is_provable = is_covered(&self->sides[other]);
    if (is_provable && *find_pair(self, own).keys) return RESTING;
    if (!side->has_gaps && *find_pair(self, other).keys) return WATCHING;
    if (!side->has_gaps && self->has_other_than_integers && styles_differ(self)) {
        loosen(self);
        return SEEKING;
    }
    return is_provable ? TAKING_SOME : RESTING;
}

/* Called with the lock held. Sets `*row` to the first that it has not dealt with. */
static tn_status take_rows(sampled_side *side, size_t morsel, const tn_batch *batch, size_t *row) {
    tn_near_miss *self = side->search;
    const phase now = side->phase;
    if (now > TAKING_SOME) return TN_OK;
    tn_place places[TN_BATCH_ROWS];
    TN_TRY(tn_find_places(self->ctx, &side->files, morsel, batch, places));
    for (size_t i = 0; !self->has_other_than_integers && i < part_count(self); i++)
        self->has_other_than_integers =
            !tn_are_plain_integers(batch->columns[i].values, NULL, batch->count);
    const size_t most =
        now == TAKING_ALL ? self->head_rows - side->taken : self->most_keys / 3 / VISITS + 1;
    const size_t end = tn_min(most, batch->count);
    while (*row < end && take_row(side, batch, *row, places[*row])) ++*row, side->taken++;
    if (now == TAKING_ALL && *row < batch->count) side->phase = phase_after_head(side);
    if (now == TAKING_SOME && *row < end) side->phase = RESTING;
    return TN_OK;
}

static bool is_visit_due(sampled_side *side) {
    const size_t batches = side->batches++;
    if (batches < side->next_visit) return false;
    side->next_visit = batches + batches / VISIT_SHARE + 1;
    return true;
}

static bool nearly_meets_suspect(const sampled_side *side, const tn_batch *batch, size_t row) {
    const tn_near_miss *self = side->search;
    const tn_side other = tn_other(side_of(side));
    tn_text parts[TN_PARTS_SHOWN];
    for (size_t i = 0; i < part_count(self); i++) parts[i] = part_at(batch, i, row);
    const uint32_t loose_hash = loose_hash_of(self, parts);
    size_t at = loose_home(self, other, loose_hash);
    for (const sampled_key *near; (near = next_alike(self, other, loose_hash, &at));)
        if (!has_partner(self, near) && differences_of(self, parts, near)) return true;
    return false;
}

/* Other workers are searching the slots, so those stay as they are. */
static tn_status keep_sought(sampled_side *side, size_t morsel, const tn_batch *batch, size_t row,
                             uint64_t hash) {
    tn_near_miss *self = side->search;
    tn_place places[TN_BATCH_ROWS];
    TN_TRY(tn_find_places(self->ctx, &side->files, morsel, batch, places));
    pthread_mutex_lock(&self->lock);
    if (side->phase == SEEKING) {
        add_key(side, batch, row, hash + side_of(side), places[row]);
        if (++side->sought == MOST_SOUGHT) side->phase = WATCHING;
    }
    pthread_mutex_unlock(&self->lock);
    return TN_OK;
}

static void give_up_seeking(sampled_side *side) {
    pthread_mutex_lock(&side->search->lock);
    side->phase = side->sought ? WATCHING : RESTING;
    pthread_mutex_unlock(&side->search->lock);
}

static tn_status watch(sampled_side *side, size_t morsel, const tn_batch *batch, size_t row) {
    for (uint64_t hash; row < batch->count; row++) {
        if (!hash_key(side, batch, row, &hash)) continue;
        sampled_key *key = find(side->search, tn_other(side_of(side)), hash);
        if (key && !key->is_matched) key->is_matched = true;
        if (side->phase != SEEKING) continue;
        if (key && ++side->matches == ENOUGH_MATCHES) give_up_seeking(side);
        if (!key && nearly_meets_suspect(side, batch, row))
            TN_TRY(keep_sought(side, morsel, batch, row, hash));
    }
    return TN_OK;
}

static tn_status see(tn_tap *tap, unsigned worker, size_t morsel, const tn_batch *batch) {
    (void)worker;
    sampled_side *side = (sampled_side *)tap;
    const phase now = side->phase;
    size_t row = 0;
    if (now == TAKING_ALL || (now == TAKING_SOME && is_visit_due(side))) {
        pthread_mutex_lock(&side->search->lock);
        tn_status status = take_rows(side, morsel, batch, &row);
        pthread_mutex_unlock(&side->search->lock);
        TN_TRY(status);
    }
    if (row == batch->count) return TN_OK;
    const phase next = side->phase;
    if (next == SEEKING || next == WATCHING) return watch(side, morsel, batch, row);
    if (!side->has_gaps) side->has_gaps = true;
    return side->reads_head_only ? TN_STOP : TN_OK;
}

static tn_status start(tn_tap *tap) {
    sampled_side *side = (sampled_side *)tap;
    side->is_second = side->search->sides[tn_other(side_of(side))].tap.has_finished;
    return TN_OK;
}

static tn_status take_memory(tn_near_miss *self) {
    const double rows[2] = {self->settings.scans[TN_LEFT]->table->rows,
                            self->settings.scans[TN_RIGHT]->table->rows};
    const double more = rows[rows[TN_LEFT] < rows[TN_RIGHT]];
    const size_t text_each = part_count(self) * USUAL_KEY_SIZE;
    const size_t each = 2 * (sizeof(sampled_key) + text_each + 8 * sizeof(uint16_t));
    self->head_rows = tn_clamp((size_t)more / HEAD_SHARE, LEAST_HEAD_ROWS, MOST_HEAD_ROWS);
    self->most_keys = tn_min(self->head_rows / 2 * 3, self->settings.memory / each);
    self->most_keys = tn_clamp((size_t)(2 * more) + 64, 1, tn_max(self->most_keys, 1));
    const size_t slot_count = 2 * tn_power_of_two_below(3 * (self->most_keys + MOST_SOUGHT));
    self->mask = slot_count - 1;
    self->text_room =
        2 * (self->most_keys * text_each + 4 * part_count(self) * LONGEST_STORED_PART);
    const size_t key_bytes = (2 * self->most_keys + MOST_SOUGHT) * sizeof(sampled_key);
    const size_t text_bytes =
        self->text_room + MOST_SOUGHT * part_count(self) * LONGEST_STORED_PART;
    TN_TRY(tn_buffer_reserve(self->ctx, &self->memory,
                             key_bytes + 2 * slot_count * sizeof(uint16_t) + text_bytes));
    self->keys = (sampled_key *)self->memory.data;
    self->slots = memset(self->memory.data + key_bytes, 0, slot_count * sizeof(uint16_t));
    self->loose_slots = self->slots + slot_count;
    self->text = (char *)(self->loose_slots + slot_count);
    return TN_OK;
}

tn_near_miss *tn_near_miss_new(tn_context *ctx, const tn_near_miss_settings *settings) {
    assert(settings->columns->count <= TN_PARTS_SHOWN);
    tn_near_miss *self = TN_NEW(ctx, &ctx->arena, tn_near_miss, 1);
    if (!self) return NULL;
    *self = (tn_near_miss){ctx, *settings, .lock = PTHREAD_MUTEX_INITIALIZER};
    for (tn_side side = TN_LEFT; side <= TN_RIGHT; side++) {
        self->sides[side] = (sampled_side){{.start = start, .see = see},
                                           self,
                                           .has_gaps = side == TN_LEFT && settings->left_has_more,
                                           .files = TN_PLACE_FILES_INIT};
        if (tn_relation_tap(ctx, settings->scans[side], settings->columns[side],
                            &self->sides[side].tap) != TN_OK)
            return NULL;
    }
    return take_memory(self) == TN_OK ? self : NULL;
}

void tn_near_miss_close(tn_near_miss *search) {
    if (!search) return;
    tn_buffer_free(search->ctx, &search->memory);
    for (tn_side side = TN_LEFT; side <= TN_RIGHT; side++)
        tn_place_files_free(search->ctx, &search->sides[side].files);
}

tn_status tn_near_miss_read_head(tn_near_miss *search, tn_side side, uint64_t matched) {
    const sampled_side *other = &search->sides[tn_other(side)];
    sampled_side *own = &search->sides[side];
    if (own->tap.has_started || !is_covered(other) || matched >= other->taken) return TN_OK;
    own->reads_head_only = true;
    tn_status status = tn_tap_read(search->ctx, search->settings.scans[side]->table, &own->tap);
    return status == TN_STOP ? TN_OK : status;
}

bool tn_near_miss_remark(tn_near_miss *search) {
    near_pair pair = {0};
    for (tn_side side = TN_LEFT; side <= TN_RIGHT && !*pair.keys; side++)
        if (is_covered(&search->sides[tn_other(side)])) pair = find_pair(search, side);
    if (!*pair.keys) return false;
    tn_phrase keys[2], places[2];
    for (tn_side side = TN_LEFT; side <= TN_RIGHT; side++) {
        tn_text parts[TN_PARTS_SHOWN];
        unpack(search, pair.keys[side], parts);
        keys[side] = tn_key_text(parts, part_count(search));
        places[side] =
            tn_location_text(tn_location_of(&search->sides[side].files, pair.keys[side]->place,
                                            search->settings.scans[side]->table->name));
    }
    tn_remark(search->ctx, "%s (%s) and %s (%s) differ only in %s", keys[TN_LEFT].text,
              places[TN_LEFT].text, keys[TN_RIGHT].text, places[TN_RIGHT].text,
              tn_differences_text(pair.differences, search->settings.matching).text);
    return true;
}
