/* key_sample.h: some keys of a join's two sides, which can be found exactly or loosely.
 * Its memory is fixed, and it has no lock: whoever adds keys sees to the room and the turns. */
#ifndef TN_KEY_SAMPLE_H
#define TN_KEY_SAMPLE_H

#include "check/near_miss/difference.h"
#include "check/place.h"
#include "join/kind.h"

#define TN_LONGEST_SAMPLED_PART (TN_LONGEST_COMPARED + 8)

/* A key as one side first spelled it. */
typedef struct {
    uint64_t hash; /* of its matched form */
    tn_place place;
    uint32_t parts; /* where they follow each other in the text, each after its size */
    uint32_t loose_hash;
    uint8_t side;
    atomic_bool is_matched;
} tn_sampled_key;

/* Beside its text. */
#define TN_SAMPLED_KEY_BYTES (sizeof(tn_sampled_key) + 8 * sizeof(uint16_t))

/* Zeroed, its memory can be freed. */
typedef struct {
    uint64_t seed;
    size_t part_count;
    tn_sampled_key *keys;
    size_t count, loosened;        /* how many have their loose hash */
    uint16_t *slots, *loose_slots; /* one more than a key's index */
    size_t mask;
    char *text;
    size_t text_size;
    tn_buffer memory;
} tn_key_sample;

/* `most_keys` is below 65,536. */
TN_CHECKED tn_status tn_key_sample_init(tn_context *ctx, tn_key_sample *sample, size_t part_count,
                                        size_t most_keys, size_t text_room);

/* The slot that has the key, or the empty one where it would be. */
static inline uint16_t *tn_key_sample_slot(const tn_key_sample *sample, tn_side side,
                                           uint64_t hash) {
    for (size_t at = (hash + side) & sample->mask;; at = (at + 1) & sample->mask) {
        const uint16_t slot = sample->slots[at];
        if (!slot || (sample->keys[slot - 1].hash == hash && sample->keys[slot - 1].side == side))
            return &sample->slots[at];
    }
}

static inline tn_sampled_key *tn_key_sample_find(const tn_key_sample *sample, tn_side side,
                                                 uint64_t hash) {
    const uint16_t slot = *tn_key_sample_slot(sample, side, hash);
    return slot ? &sample->keys[slot - 1] : NULL;
}

/* Stores a key with its parts, and returns what its slot would hold. Until that is put there, this
 * disturbs nobody who is searching. */
uint16_t tn_key_sample_add(tn_key_sample *sample, tn_sampled_key key, const tn_text *parts);

void tn_key_sample_unpack(const tn_key_sample *sample, const tn_sampled_key *key, tn_text *parts);

uint32_t tn_key_sample_loose_hash(const tn_key_sample *sample, const tn_text *parts);

/* Lets the keys so far be found loosely: a few for each loose hash. */
void tn_key_sample_loosen(tn_key_sample *sample);

/* Goes over a side's keys that have a loose hash. It starts with `passed` at 0. */
typedef struct {
    tn_side side;
    uint32_t loose_hash;
    size_t passed; /* slots */
} tn_loose_search;

const tn_sampled_key *tn_key_sample_next_alike(const tn_key_sample *sample,
                                               tn_loose_search *search);

/* Whether a way of spelling is far commoner on one side than on the other. */
bool tn_key_sample_styles_differ(const tn_key_sample *sample);

#endif
