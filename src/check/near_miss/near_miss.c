/* The keys of both sides go into one table, until each side has had its share of rows. Past that:
 * - The side that is read first is sampled thinly, to its end.
 * - The second is watched for the first's suspects, if it has any.
 * - If it has none but the two samples are spelled in different styles, they may just not overlap.
 *   Then each further row is compared loosely with the first's sample, until there are suspects or
 *   many true matches.
 * - Otherwise it is sampled thinly too, provided that the first is known in full. */
#include "check/near_miss/near_miss.h"

#include "check/key_text.h"
#include "check/near_miss/key_sample.h"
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
#define MOST_SOUGHT 8
#define ENOUGH_MATCHES 256
#define USUAL_KEY_SIZE 32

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
    const tn_sampled_key *keys[2]; /* by side; NULL if there is no pair */
    tn_differences differences;
} near_pair;

struct tn_near_miss {
    tn_context *ctx;
    tn_near_miss_settings settings;
    sampled_side sides[2];
    pthread_mutex_t lock;
    size_t head_rows, most_keys;  /* of a side */
    bool has_other_than_integers; /* which never miss each other nearly */
    size_t text_room;
    tn_key_sample sample;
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

static tn_side side_of(const sampled_side *side) { return (tn_side)(side - side->search->sides); }

static void parts_at(const tn_near_miss *self, const tn_batch *batch, size_t row, tn_text *parts) {
    for (size_t i = 0; i < part_count(self); i++) parts[i] = part_at(batch, i, row);
}

static uint16_t add_key(const sampled_side *side, const tn_batch *batch, size_t row, uint64_t hash,
                        tn_place place) {
    tn_text parts[TN_PARTS_SHOWN];
    parts_at(side->search, batch, row, parts);
    const tn_sampled_key key = {hash, place, .side = (uint8_t)side_of(side)};
    return tn_key_sample_add(&side->search->sample, key, parts);
}

/* False if there is no room. */
static bool take_row(sampled_side *side, const tn_batch *batch, size_t row, tn_place place) {
    tn_near_miss *self = side->search;
    uint64_t hash;
    if (!hash_key(side, batch, row, &hash)) return true;
    uint16_t *slot = tn_key_sample_slot(&self->sample, side_of(side), hash);
    if (*slot) {
        tn_sampled_key *old = &self->sample.keys[*slot - 1];
        if (place < old->place && !self->settings.matching) old->place = place;
        return true;
    }
    const size_t room = side->is_second ? self->text_room : self->text_room / 2;
    const size_t thirds = side->phase == TAKING_ALL ? 2 : 3; /* the last is for later rows */
    if (3 * side->keys >= thirds * self->most_keys ||
        3 * (self->sample.text_size + part_count(self) * TN_LONGEST_SAMPLED_PART) >
            3 * room - (3 - thirds) * (self->text_room / 2))
        return false;
    side->keys++;
    *slot = add_key(side, batch, row, hash, place);
    return true;
}

static bool has_partner(const tn_near_miss *self, const tn_sampled_key *key) {
    return key->is_matched || tn_key_sample_find(&self->sample, tn_other(key->side), key->hash);
}

/* None unless the two keys are near. */
static tn_differences differences_of(const tn_near_miss *self, const tn_text *parts,
                                     const tn_sampled_key *other) {
    tn_text others[TN_PARTS_SHOWN];
    tn_key_sample_unpack(&self->sample, other, others);
    tn_differences found = 0;
    for (size_t i = 0; i < part_count(self); i++)
        if (!tn_find_differences(parts[i], others[i], self->settings.matching, &found)) return 0;
    return found;
}

static void pair_up(const tn_near_miss *self, const tn_sampled_key *key, near_pair *best) {
    const tn_side side = key->side, other = tn_other(side);
    tn_loose_search search = {other, key->loose_hash, 0};
    for (const tn_sampled_key *near; (near = tn_key_sample_next_alike(&self->sample, &search));) {
        const tn_sampled_key *kept = best->keys[side] == key ? best->keys[other] : NULL;
        if ((kept && kept->place < near->place) ||
            (!self->settings.is_missed[side] && has_partner(self, near)))
            continue;
        tn_text parts[TN_PARTS_SHOWN];
        tn_key_sample_unpack(&self->sample, key, parts);
        const tn_differences differences = differences_of(self, parts, near);
        if (!differences) continue;
        best->keys[side] = key, best->keys[other] = near;
        best->differences = differences;
    }
}

/* The side's first key that has no partner, so far as is known, but nearly has. */
static near_pair find_pair(tn_near_miss *self, tn_side side) {
    near_pair best = {0};
    for (size_t i = 0; self->has_other_than_integers && i < self->sample.count; i++) {
        const tn_sampled_key *key = &self->sample.keys[i];
        if (key->side != side || (best.keys[side] && best.keys[side]->place < key->place) ||
            has_partner(self, key))
            continue;
        tn_key_sample_loosen(&self->sample);
        pair_up(self, key, &best);
    }
    return best;
}

static bool is_covered(const sampled_side *side) {
    return side->tap.has_finished && !side->has_gaps;
}

static phase phase_after_head(sampled_side *side) {
    tn_near_miss *self = side->search;
    if (!side->is_second) return TAKING_SOME;
    if (side->reads_head_only) return RESTING;
    const tn_side own = side_of(side), other = tn_other(own);
    const bool is_provable = is_covered(&self->sides[other]);
    if (is_provable && *find_pair(self, own).keys) return RESTING;
    if (!side->has_gaps && *find_pair(self, other).keys) return WATCHING;
    if (!side->has_gaps && self->has_other_than_integers &&
        tn_key_sample_styles_differ(&self->sample)) {
        tn_key_sample_loosen(&self->sample);
        self->sample.text_size +=
            TN_SLACK; /* which searching workers may read while keys are added */
        return SEEKING;
    }
    return is_provable ? TAKING_SOME : RESTING;
}

/* Called with the lock held. Sets `*row` to the first that it has not dealt with. */
static tn_status take_rows(sampled_side *side, size_t morsel, const tn_batch *batch, size_t *row) {
    tn_near_miss *self = side->search;
    const phase now = side->phase;
    if (now > TAKING_SOME) return TN_OK;
    for (size_t i = 0; !self->has_other_than_integers && i < part_count(self); i++)
        self->has_other_than_integers =
            !tn_are_plain_integers(batch->columns[i].values, NULL, batch->count);
    const size_t most =
        now == TAKING_ALL ? self->head_rows - side->taken : self->most_keys / 3 / VISITS + 1;
    const size_t end = tn_min(most, batch->count);
    tn_batch wanted = *batch; /* finding lines can mean reading through the rows */
    wanted.count = tn_max(end, 1);
    tn_place places[TN_BATCH_ROWS];
    TN_TRY(tn_find_places(self->ctx, &side->files, morsel, &wanted, places));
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
    parts_at(self, batch, row, parts);
    tn_loose_search search = {other, tn_key_sample_loose_hash(&self->sample, parts), 0};
    for (const tn_sampled_key *near; (near = tn_key_sample_next_alike(&self->sample, &search));)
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
        add_key(side, batch, row, hash, places[row]);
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
        tn_sampled_key *key =
            tn_key_sample_find(&side->search->sample, tn_other(side_of(side)), hash);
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
    const size_t each = 2 * (TN_SAMPLED_KEY_BYTES + text_each);
    self->head_rows = tn_clamp((size_t)more / HEAD_SHARE, LEAST_HEAD_ROWS, MOST_HEAD_ROWS);
    self->most_keys = tn_min(self->head_rows / 2 * 3, self->settings.memory / each);
    self->most_keys = tn_clamp((size_t)(2 * more) + 64, 1, tn_max(self->most_keys, 1));
    const size_t longest = part_count(self) * TN_LONGEST_SAMPLED_PART;
    self->text_room = 2 * (self->most_keys * text_each + 4 * longest);
    return tn_key_sample_init(self->ctx, &self->sample, part_count(self),
                              2 * self->most_keys + MOST_SOUGHT,
                              self->text_room + TN_SLACK + MOST_SOUGHT * longest);
}

tn_near_miss *tn_near_miss_new(tn_context *ctx, const tn_near_miss_settings *settings) {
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
    tn_buffer_free(search->ctx, &search->sample.memory);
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
        tn_key_sample_unpack(&search->sample, pair.keys[side], parts);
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
