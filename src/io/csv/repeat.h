/* repeat.h: a row that spells its file's header, as where files were concatenated.
 * It stays a row, as it may be one, with a note. */
#ifndef TN_IO_CSV_REPEAT_H
#define TN_IO_CSV_REPEAT_H

#include "base/bytes.h"
#include "base/utf8.h"

/* What a header is known by. Its size does not grow, as a glob keeps one for each file. */
typedef struct {
    uint64_t start, mask; /* its first eight bytes, or as many as it has */
    uint64_t hash;
    size_t size; /* 0 if the file has no header */
} tn_csv_fingerprint;

static inline tn_csv_fingerprint tn_csv_fingerprint_of(tn_text header) {
    const uint64_t mask = UINT64_MAX >> 8 * (8 - tn_min(header.size, 8));
    return (tn_csv_fingerprint){tn_load64(header.data) & mask, mask, tn_hash_bytes(header, 0),
                                header.size};
}

/* `row` has no LF. A file that was appended may have brought its byte-order mark. */
static inline bool tn_csv_repeats_header(const tn_csv_fingerprint *header, tn_text row) {
    row = tn_text_after(row, tn_byte_order_mark_size(row));
    row.size -= row.size && row.data[row.size - 1] == '\r';
    return row.size == header->size && (tn_load64(row.data) & header->mask) == header->start &&
           row.size && tn_hash_bytes(row, 0) == header->hash;
}

#endif
