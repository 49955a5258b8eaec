#include "btree/page.h"

#include "base/bytes.h"

bool tn_page_add(tn_tree_page *page, tn_tree_entry entry) {
    const size_t size = TN_ENTRY_FIXED_SIZE + entry.key.size,
                 end = page->count ? page->starts[page->count - 1] : TN_TREE_PAGE;
    if (offsetof(tn_tree_page, starts) + (page->count + 1) * sizeof(uint16_t) + size > end)
        return false;
    page->starts[page->count++] = (uint16_t)(end - size);
    char *to = (char *)page + end - size;
    to = mempcpy(to, &(uint16_t){(uint16_t)entry.key.size}, sizeof(uint16_t));
    to = mempcpy(to, entry.key.data, entry.key.size);
    tn_store64(to, entry.offset);
    tn_store32(to + sizeof(uint64_t), entry.size);
    return true;
}

static uint64_t checksum_of(const tn_tree_page *page, uint64_t identity) {
    const size_t own = sizeof page->checksum;
    return tn_hash_bytes((tn_text){(const char *)page + own, TN_TREE_PAGE - own}, identity);
}

void tn_page_seal(tn_tree_page *page, uint64_t identity, uint64_t number) {
    page->number = number;
    page->checksum = checksum_of(page, identity);
}

bool tn_page_is_sound(const tn_tree_page *page, uint64_t identity, uint64_t number) {
    if (page->checksum != checksum_of(page, identity) || page->number != number || !page->count ||
        page->count > TN_COUNT(page->starts))
        return false;
    for (size_t i = 0; i < page->count; i++) {
        size_t start = page->starts[i];
        uint16_t key_size;
        if (start + TN_ENTRY_FIXED_SIZE > TN_TREE_PAGE) return false;
        memcpy(&key_size, (const char *)page + start, sizeof key_size);
        if (start + TN_ENTRY_FIXED_SIZE + key_size > TN_TREE_PAGE) return false;
    }
    return true;
}
