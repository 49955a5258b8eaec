/* key_directory.h: proof that a seekable input is in order, and where some of its keys are. */
#ifndef TN_KEY_DIRECTORY_H
#define TN_KEY_DIRECTORY_H

#include "join/merge/key_order.h"

/* Keys as tn_ordered_keys makes them, each with its row's offset. Zeroed, it is empty. */
typedef struct {
    tn_buffer entries, bytes;
    size_t count, size;
} tn_landmarks;

typedef struct {
    bool is_in_order; /* all else counts only then */
    tn_key_order order;
    uint64_t rows;
    uint64_t first_offset; /* of a row that can match; UINT64_MAX if there is none */
    tn_landmarks landmarks;
} tn_key_directory;

/* Adds rows that were read past the sweep's input to its stats, at their estimated size. */
static inline void tn_count_rows_read(const tn_sweep *sweep, tn_side side, uint64_t rows) {
    double bytes = (double)rows * tn_join_row_size(&sweep->join->spec, side);
    sweep->join->stats->revisited += (uint64_t)bytes;
}

/* Reads the keys of a side up to the first that is out of order. The directory takes at most
 * `memory`. It is safe to free whether or not this fails. */
TN_CHECKED tn_status tn_key_directory_make(const tn_sweep *sweep, tn_side side, size_t memory,
                                           tn_key_directory *directory);
void tn_key_directory_free(tn_context *ctx, tn_key_directory *directory);

size_t tn_key_directory_footprint(const tn_key_directory *directory);

/* Rows that can match have lower keys before the start, and higher ones from the end on. Each is a
 * row's offset, or UINT64_MAX for the input's end. */
uint64_t tn_key_directory_start(const tn_key_directory *directory, tn_text key);
uint64_t tn_key_directory_end(const tn_key_directory *directory, tn_text key);

#endif
