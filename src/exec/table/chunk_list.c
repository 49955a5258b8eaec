#include "exec/table/chunk_list.h"

static bool take_memory(tn_table_memory *memory, size_t size, bool regardless) {
    if (atomic_fetch_add(&memory->used, size) + size <= memory->limit || regardless) return true;
    memory->used -= size;
    return false;
}

tn_status tn_chunk_place(tn_chunk_home *home, tn_chunk_builder *builder, bool is_open,
                         tn_buffer *scratch, tn_chunk *chunk) {
    const size_t size = tn_chunk_size(builder);
    *chunk = (tn_chunk){.size = (uint32_t)size, .rows = builder->rows, .is_open = is_open};
    if (!take_memory(home->memory, size, is_open)) {
        TN_TRY(tn_buffer_reserve(home->ctx, scratch, size));
        tn_chunk_seal(builder, scratch->data);
        return tn_spill_append(home->ctx, &home->file, scratch->data, size, &chunk->offset);
    }
    tn_status status = tn_buffer_reserve(home->ctx, &chunk->resident, size);
    home->memory->used += chunk->resident.capacity - size; /* what was really taken, if any */
    if (status == TN_OK) tn_chunk_seal(builder, chunk->resident.data);
    return status;
}

tn_status tn_chunk_load(const tn_chunk_home *home, const tn_chunk *chunk, tn_buffer *scratch,
                        const char **bytes) {
    *bytes = chunk->resident.data;
    if (*bytes) return TN_OK;
    TN_TRY(tn_buffer_reserve(home->ctx, scratch, chunk->size));
    *bytes = scratch->data;
    return tn_spill_read(home->ctx, &home->file, scratch->data, chunk->size, chunk->offset);
}

void tn_chunk_release(tn_chunk_home *home, tn_chunk *chunk) {
    home->memory->used -= chunk->resident.capacity;
    tn_buffer_free(home->ctx, &chunk->resident);
    *chunk = (tn_chunk){0};
}

const tn_chunk *tn_chunk_with_row(const tn_chunk_list *list, uint64_t row) {
    const tn_chunk *first = tn_chunk_at(list, 0);
    for (size_t count = list->count; count > 1; count -= count / 2)
        if (first[count / 2].first_row <= row) first += count / 2;
    return first;
}

tn_status tn_chunk_list_reserve(tn_context *ctx, tn_chunk_list *list, size_t more) {
    return tn_buffer_grow(ctx, &list->entries, (list->count + more) * sizeof(tn_chunk),
                          list->count * sizeof(tn_chunk));
}

void tn_chunk_list_push(tn_chunk_list *list, tn_chunk chunk) {
    chunk.first_row = list->rows;
    *tn_chunk_at(list, list->count++) = chunk;
    list->rows += chunk.rows;
    list->bytes += chunk.size;
}

void tn_chunk_list_move(tn_chunk_list *to, tn_chunk_list *from) {
    for (size_t i = 0; i < from->count; i++) tn_chunk_list_push(to, *tn_chunk_at(from, i));
    *from = (tn_chunk_list){.entries = from->entries};
}

tn_chunk tn_chunk_list_pop(tn_chunk_list *list) {
    tn_chunk chunk = *tn_chunk_at(list, --list->count);
    list->rows -= chunk.rows;
    list->bytes -= chunk.size;
    return chunk;
}

void tn_chunk_list_cut(tn_chunk_home *home, tn_chunk_list *list, size_t count) {
    while (list->count > count) {
        tn_chunk chunk = tn_chunk_list_pop(list);
        tn_chunk_release(home, &chunk);
    }
}

void tn_chunk_list_free(tn_chunk_home *home, tn_chunk_list *list) {
    tn_chunk_list_cut(home, list, 0);
    tn_buffer_free(home->ctx, &list->entries);
}
