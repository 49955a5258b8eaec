/* page.h: a page of a B+ tree. Its bytes are part of the format that docs/index.md describes.
 *
 *     checksum | number | level | count | where each entry is ... | free | ... entries
 *
 * An entry is the size of a key, the key, and a row's place. Above the leaves, which are level 0,
 * it has the last key below a child, and the child's number as the offset. */
#ifndef TN_BTREE_PAGE_H
#define TN_BTREE_PAGE_H

#include "base/common.h"

#define TN_TREE_PAGE (8 * TN_KIB)

static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "the format's numbers are read as words");

typedef struct {
    uint64_t checksum; /* of all that follows it */
    uint64_t number;
    uint16_t level, count;
    uint16_t starts[(TN_TREE_PAGE - 20) / sizeof(uint16_t)];
} tn_tree_page;

static_assert(sizeof(tn_tree_page) == TN_TREE_PAGE, "a page has no padding");

typedef struct {
    tn_text key;
    uint64_t offset;
    uint32_t size;
} tn_tree_entry;

/* What an entry has besides its key. */
#define TN_ENTRY_FIXED_SIZE (sizeof(uint16_t) + sizeof(uint64_t) + sizeof(uint32_t))

static inline tn_tree_entry tn_page_entry(const tn_tree_page *page, size_t index) {
    const char *start = (const char *)page + page->starts[index];
    uint16_t key_size;
    memcpy(&key_size, start, sizeof key_size);
    const char *key = start + sizeof key_size, *place = key + key_size;
    return (tn_tree_entry){{key, key_size}, tn_load64(place), tn_load32(place + sizeof(uint64_t))};
}

/* False if there is no room. A zeroed page is empty. */
bool tn_page_add(tn_tree_page *page, tn_tree_entry entry);

/* Binds a page to its place in the tree with this identity. */
void tn_page_seal(tn_tree_page *page, uint64_t identity, uint64_t number);

/* Whether it was sealed so, and has entries that all lie within it. */
bool tn_page_is_sound(const tn_tree_page *page, uint64_t identity, uint64_t number);

#endif
