#include "check/near_miss/key_sample.h"

#include "check/key_text.h"
#include "data/key.h"

#define MOST_ALIKE 8   /* of the keys that share a loose hash */
#define STYLE_KEYS 512 /* of a side, from which its style is judged */
#define STYLE_RATIO 4  /* by which a trait is commoner on one side, if the styles differ */
#define RARE_TRAIT 64  /* one that fewer than one in so many keys have tells nothing */

tn_status tn_key_sample_init(tn_context *ctx, tn_key_sample *sample, size_t part_count,
                             size_t most_keys, size_t text_room) {
    assert(most_keys <= UINT16_MAX && part_count <= TN_PARTS_SHOWN);
    const size_t slot_count = 2 * tn_power_of_two_below(most_keys / 2 * 3);
    const size_t key_bytes = most_keys * sizeof(tn_sampled_key);
    *sample = (tn_key_sample){ctx->seed, part_count, .mask = slot_count - 1};
    TN_TRY(tn_buffer_reserve(ctx, &sample->memory,
                             key_bytes + 2 * slot_count * sizeof(uint16_t) + text_room));
    sample->keys = (tn_sampled_key *)sample->memory.data;
    sample->slots = memset(sample->memory.data + key_bytes, 0, slot_count * sizeof(uint16_t));
    sample->loose_slots = sample->slots + slot_count;
    sample->text = (char *)(sample->loose_slots + slot_count);
    return TN_OK;
}

uint16_t tn_key_sample_add(tn_key_sample *sample, tn_sampled_key key, const tn_text *parts) {
    key.parts = (uint32_t)sample->text_size;
    sample->keys[sample->count] = key;
    char *to = sample->text + sample->text_size;
    for (size_t i = 0; i < sample->part_count; i++)
        to = tn_copy(tn_put_size(to, parts[i].size), parts[i]);
    sample->text_size = (size_t)(to - sample->text);
    return (uint16_t)++sample->count;
}

void tn_key_sample_unpack(const tn_key_sample *sample, const tn_sampled_key *key, tn_text *parts) {
    const char *from = sample->text + key->parts;
    for (size_t i = 0; i < sample->part_count; i++) {
        parts[i] = tn_get_sized(from);
        from = parts[i].data + parts[i].size;
    }
}

uint32_t tn_key_sample_loose_hash(const tn_key_sample *sample, const tn_text *parts) {
    uint64_t hash = sample->seed;
    for (size_t i = 0; i < sample->part_count; i++) hash = tn_loose_hash(parts[i], hash);
    return (uint32_t)hash;
}

static uint16_t *slot_reached(const tn_key_sample *sample, const tn_loose_search *search) {
    const size_t home = search->loose_hash + search->side * (sample->mask / 2);
    return &sample->loose_slots[(home + search->passed) & sample->mask];
}

const tn_sampled_key *tn_key_sample_next_alike(const tn_key_sample *sample,
                                               tn_loose_search *search) {
    for (uint16_t slot; (slot = *slot_reached(sample, search));) {
        const tn_sampled_key *key = &sample->keys[slot - 1];
        search->passed++;
        if (key->loose_hash == search->loose_hash && key->side == search->side) return key;
    }
    return NULL;
}

void tn_key_sample_loosen(tn_key_sample *sample) {
    if (!sample->loosened) memset(sample->loose_slots, 0, (sample->mask + 1) * sizeof(uint16_t));
    while (sample->loosened < sample->count) {
        tn_sampled_key *key = &sample->keys[sample->loosened++];
        tn_text parts[TN_PARTS_SHOWN];
        tn_key_sample_unpack(sample, key, parts);
        key->loose_hash = tn_key_sample_loose_hash(sample, parts);
        tn_loose_search search = {key->side, key->loose_hash, 0};
        size_t alike = 0;
        while (tn_key_sample_next_alike(sample, &search)) alike++;
        if (alike < MOST_ALIKE) *slot_reached(sample, &search) = (uint16_t)sample->loosened;
    }
}

bool tn_key_sample_styles_differ(const tn_key_sample *sample) {
    size_t counts[2][TN_PARTS_SHOWN * TN_TRAIT_COUNT] = {0}, all[2] = {0}, met[2] = {0},
                                      keys[2] = {0};
    const tn_sampled_key *end = sample->keys + sample->count;
    for (const tn_sampled_key *key = sample->keys; key < end; key++) all[key->side]++;
    for (const tn_sampled_key *key = sample->keys; key < end; key++) {
        if (met[key->side]++ < keys[key->side] * all[key->side] / STYLE_KEYS) continue;
        tn_text parts[TN_PARTS_SHOWN];
        tn_key_sample_unpack(sample, key, parts);
        for (size_t part = 0; part < sample->part_count; part++)
            for (unsigned traits = tn_traits_of(parts[part]); traits; traits &= traits - 1)
                counts[key->side][part * TN_TRAIT_COUNT + (size_t)__builtin_ctz(traits)]++;
        keys[key->side]++;
    }
    for (tn_side side = TN_LEFT; side <= TN_RIGHT; side++)
        for (size_t i = 0; i < TN_COUNT(*counts); i++)
            if (counts[side][i] * RARE_TRAIT > keys[side] &&
                counts[side][i] * keys[!side] > STYLE_RATIO * counts[!side][i] * keys[side])
                return true;
    return false;
}
