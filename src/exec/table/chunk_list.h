/* chunk_list.h: where a stored table's chunks are, in memory or on disk, and in what order. */
#ifndef TN_CHUNK_LIST_H
#define TN_CHUNK_LIST_H

#include "base/spill_file.h"
#include "exec/table/chunk.h"
#include "exec/table/stored_table.h"

typedef struct {
    tn_context *ctx;
    tn_table_memory *memory;
    tn_spill_file file;
} tn_chunk_home;

typedef struct {
    tn_buffer resident; /* empty if the chunk is on disk */
    uint64_t offset;
    uint64_t first_row; /* its number in the list */
    uint32_t size;
    uint32_t rows : 31;
    /* It is small and the last, so the next insert replaces it. It is resident even beyond the
     * limit, or each such insert would write it again. */
    uint32_t is_open : 1;
} tn_chunk;

/* Seals the builder's rows. Any worker may call it. `scratch` is used on the way to the disk. */
TN_CHECKED tn_status tn_chunk_place(tn_chunk_home *home, tn_chunk_builder *builder, bool is_open,
                                    tn_buffer *scratch, tn_chunk *chunk);

/* Finds the chunk's bytes, reading them to `scratch` if they are on disk. */
TN_CHECKED tn_status tn_chunk_load(const tn_chunk_home *home, const tn_chunk *chunk,
                                   tn_buffer *scratch, const char **bytes);

void tn_chunk_release(tn_chunk_home *home, tn_chunk *chunk); /* accepts a zeroed one */

/* It owns its chunks. Zeroed, it is empty. */
typedef struct {
    tn_buffer entries;
    size_t count;
    uint64_t rows, bytes;
} tn_chunk_list;

static inline tn_chunk *tn_chunk_at(const tn_chunk_list *list, size_t index) {
    return (tn_chunk *)list->entries.data + index;
}

/* The chunk that has the row of this number, which is below the list's rows. */
const tn_chunk *tn_chunk_with_row(const tn_chunk_list *list, uint64_t row);

/* Makes room for `more` chunks, which pushing and moving need. */
TN_CHECKED tn_status tn_chunk_list_reserve(tn_context *ctx, tn_chunk_list *list, size_t more);
void tn_chunk_list_push(tn_chunk_list *list, tn_chunk chunk);
void tn_chunk_list_move(tn_chunk_list *to, tn_chunk_list *from);
tn_chunk tn_chunk_list_pop(tn_chunk_list *list);

/* Releases all chunks but the first `count`. */
void tn_chunk_list_cut(tn_chunk_home *home, tn_chunk_list *list, size_t count);
void tn_chunk_list_free(tn_chunk_home *home, tn_chunk_list *list);

#endif
