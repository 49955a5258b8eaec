/* run_directory.h: the inside of a sorted run, which its making and its reading share. */
#ifndef TN_RUN_DIRECTORY_H
#define TN_RUN_DIRECTORY_H

#include "exec/sort/sort_key.h"
#include "join/merge/sorted_run.h"

#define TN_RUN_KEY_START 40

/* What the directory has of a block. */
typedef struct {
    const tn_run_block *resident; /* NULL if it is on disk */
    uint64_t offset;
    uint32_t size;
    uint32_t key_size; /* of its last row */
    char key_start[TN_RUN_KEY_START];
} tn_run_entry;

struct tn_sorted_run {
    tn_context *ctx;
    const tn_row_layout *layout;
    tn_spill_traffic *traffic;
    uint64_t blocks;
    tn_block_pool pool;
    tn_arena long_blocks; /* each of one row that is too long for the pool */
    size_t long_bytes;
    tn_spill_file block_file;
    tn_buffer entries; /* the first `resident_entries`; the others are in the file */
    size_t resident_entries;
    tn_spill_file entry_file;
    tn_buffer home; /* which it lies in */
};

#endif
