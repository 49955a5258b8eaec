/* header.h: page 0 of an index file, which says what was indexed, and how.
 * These structures are the format's bytes, as docs/index.md lists them. They have no padding. A
 * change to them, to the pages or to the keys takes a new version. */
#ifndef TN_INDEX_HEADER_H
#define TN_INDEX_HEADER_H

#include "btree/tree.h"
#include "io/index/stamp.h"

#define TN_INDEX_VERSION 1

/* All that decides which rows a text file has, and their values. */
typedef struct {
    uint64_t data_offset; /* of the first row, so after any header */
    uint64_t null_texts;  /* a hash of them; 0 if only an empty field is NULL */
    uint32_t column_count;
    uint8_t delimiter;
    uint8_t is_ragged;
    uint8_t zeros[2];
} tn_index_reading;

/* Known before the tree is built. Its hash is the tree's identity. */
typedef struct {
    tn_stamp stamp;
    tn_index_reading reading;
    uint32_t matching; /* of value/matching.h */
    uint32_t column_count;
    uint32_t columns[TN_TREE_COLUMNS];
} tn_index_subject;

uint64_t tn_index_identity(const tn_index_subject *subject);

/* Reports failure in errno. */
TN_CHECKED bool tn_index_header_write(int fd, const tn_index_subject *subject, const tn_tree *tree);

typedef enum { TN_HEADER_SOUND, TN_HEADER_DAMAGED, TN_HEADER_NEWER } tn_header_state;

/* Fills in `subject` and `tree` if the header is sound and the file's size agrees with it. */
tn_header_state tn_index_header_read(int fd, uint64_t file_size, tn_index_subject *subject,
                                     tn_tree *tree);

#endif
