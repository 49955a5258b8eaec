#include "join/range/key_groups.h"

#define FIRST_ROOM 16
#define SPARSE_ROOM 4096 /* up to here the table is kept mostly empty, as collisions cost more */

void tn_key_groups_free(tn_context *ctx, tn_key_groups *groups) {
    tn_buffer_free(ctx, &groups->buffer);
}

/* The key's slot, or the empty one where it belongs. */
static TN_ALWAYS_INLINE uint32_t *slot_of(const tn_key_groups *self, tn_hashed_key key,
                                          tn_text bytes) {
    for (size_t at = key.hash;; at++) {
        uint32_t *slot = &self->slots[at & (2 * self->room - 1)];
        if (!*slot) return slot;
        const tn_key_group *group = &self->groups[*slot - 1];
        if (group->hash == key.hash && group->key_class == key.key_class &&
            (key.key_class != TN_KEY_LONG ||
             tn_long_keys_equal(tn_row_long_key(self->layout, group->row), bytes)))
            return slot;
    }
}

static size_t bytes_for(size_t room) {
    return room * (sizeof(tn_key_group) + 2 * sizeof(uint32_t));
}

static tn_status grow(tn_context *ctx, tn_key_groups *self, size_t room) {
    TN_TRY(tn_buffer_grow(ctx, &self->buffer, bytes_for(room), self->count * sizeof(tn_key_group)));
    self->room = room;
    self->groups = (tn_key_group *)self->buffer.data;
    self->slots = memset(self->groups + room, 0, 2 * room * sizeof(uint32_t));
    for (uint32_t number = 0; number < self->count; number++) {
        size_t at = self->groups[number].hash;
        while (self->slots[at & (2 * room - 1)]) at++;
        self->slots[at & (2 * room - 1)] = number + 1;
    }
    return TN_OK;
}

tn_status tn_key_groups_add(tn_context *ctx, tn_key_groups *groups, tn_hashed_key key,
                            const tn_row *row, size_t memory, uint32_t *number) {
    if (TN_UNLIKELY(groups->count * (groups->room < SPARSE_ROOM ? 8 : 1) >= groups->room)) {
        const size_t room = tn_max(2 * groups->room, FIRST_ROOM);
        *number = UINT32_MAX;
        if (bytes_for(groups->room) + bytes_for(room) <= memory)
            TN_TRY(grow(ctx, groups, room));
        else if (groups->count == groups->room)
            return TN_OK;
    }
    uint32_t *slot =
        slot_of(groups, key,
                key.key_class == TN_KEY_LONG ? tn_row_long_key(groups->layout, row) : (tn_text){0});
    if (!*slot) {
        groups->groups[groups->count++] = (tn_key_group){key.hash, row, .key_class = key.key_class};
        *slot = (uint32_t)groups->count;
    }
    *number = *slot - 1;
    return TN_OK;
}

void tn_key_groups_find(const tn_key_groups *groups, const tn_keys *keys, size_t count,
                        const tn_key_group **found) {
    static const tn_key_group none;
    const tn_key_groups self = *groups;
    if (self.room > SPARSE_ROOM) {
        for (size_t i = 0; i < count; i++) tn_key_groups_prefetch(&self, keys->hashes[i]);
        for (size_t i = 0; i < count; i++) {
            const uint32_t slot = self.slots[keys->hashes[i] & (2 * self.room - 1)];
            __builtin_prefetch(&self.groups[slot - (slot != 0)]);
        }
    }
    for (size_t i = 0; i < count; i++) {
        const tn_hashed_key key = {keys->hashes[i], keys->classes[i]};
        const uint32_t slot =
            *slot_of(&self, key, key.key_class == TN_KEY_LONG ? keys->bytes[i] : (tn_text){0});
        found[i] = slot ? &self.groups[slot - 1] : &none;
    }
}
