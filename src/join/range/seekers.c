#include "join/range/seekers.h"

#define MOST_SEEKERS 65536
#define MOST_TRIED 16

tn_status tn_seekers_init(tn_context *ctx, tn_arena *arena, tn_seekers *seekers,
                          const tn_sorted_run *run, size_t memory) {
    const size_t each = sizeof(tn_seeker_slot) + tn_sorted_run_block_size(run) + 2 * TN_SLACK;
    const size_t count = tn_clamp(memory / each, 1, MOST_SEEKERS);
    tn_seeker_slot *slots = TN_NEW(ctx, arena, tn_seeker_slot, count);
    if (!slots) return TN_FAILED;
    *seekers = (tn_seekers){run, slots, count};
    return TN_OK;
}

void tn_seekers_free(tn_seekers *seekers) {
    for (size_t i = 0; i < seekers->count; i++) tn_run_reader_free(&seekers->slots[i].reader);
}

tn_run_reader *tn_seeker_for(tn_seekers *seekers, uint64_t hash) {
    size_t at = (size_t)(uint32_t)hash * seekers->count >> 32;
    for (size_t tried = 1; tried < tn_min(MOST_TRIED, seekers->count); tried++) {
        if (seekers->slots[at].hash == hash || !seekers->slots[at].reader.run) break;
        if (++at == seekers->count) at = 0;
    }
    seekers->slots[at].hash = hash;
    seekers->slots[at].reader.run = seekers->run;
    return &seekers->slots[at].reader;
}
