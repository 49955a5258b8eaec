#include "io/index/header.h"

#include "base/bytes.h"
#include "base/file.h"

#include <unistd.h>

static const char magic[12] = "tenon index\n";

typedef struct {
    char magic[sizeof magic];
    uint32_t version;
    uint64_t checksum; /* of the rest of the page */
    tn_index_subject subject;
    uint64_t pages, rows;
    uint32_t height, respelled;
    uint64_t distinct[TN_TREE_COLUMNS];
    char zeros[TN_TREE_PAGE - 312];
} header;

static_assert(sizeof(header) == TN_TREE_PAGE && offsetof(header, pages) == 160, "as documented");

uint64_t tn_index_identity(const tn_index_subject *subject) {
    return tn_hash_bytes((tn_text){(const char *)subject, sizeof *subject}, 0);
}

static uint64_t checksum_of(const header *page) {
    const size_t start = offsetof(header, subject);
    return tn_hash_bytes((tn_text){(const char *)page + start, sizeof *page - start}, 0);
}

bool tn_index_header_write(int fd, const tn_index_subject *subject, const tn_tree *tree) {
    header page = {.version = TN_INDEX_VERSION,
                   .subject = *subject,
                   .pages = tree->pages,
                   .rows = tree->rows,
                   .height = tree->height,
                   .respelled = tree->respelled};
    memcpy(page.magic, magic, sizeof magic);
    memcpy(page.distinct, tree->distinct, sizeof page.distinct);
    page.checksum = checksum_of(&page);
    return lseek(fd, 0, SEEK_SET) == 0 && tn_write(fd, &page, sizeof page);
}

/* A checksum shows that the page is as it was written, but not that the writer was right. */
static bool is_possible(const header *page, uint64_t file_size) {
    const tn_index_subject *subject = &page->subject;
    for (size_t i = 0; i < TN_TREE_COLUMNS; i++)
        if (page->distinct[i] > page->rows) return false;
    return file_size / TN_TREE_PAGE == page->pages && page->height < page->pages &&
           page->rows <= subject->stamp.size && !page->rows == !page->height &&
           subject->column_count && subject->column_count <= TN_TREE_COLUMNS;
}

tn_header_state tn_index_header_read(int fd, uint64_t file_size, tn_index_subject *subject,
                                     tn_tree *tree) {
    header page = {0};
    if (tn_read_at(fd, &page, sizeof page, 0) < 0 || memcmp(page.magic, magic, sizeof magic) != 0)
        return TN_HEADER_DAMAGED;
    if (page.version > TN_INDEX_VERSION) return TN_HEADER_NEWER;
    if (page.version != TN_INDEX_VERSION || page.checksum != checksum_of(&page) ||
        !is_possible(&page, file_size))
        return TN_HEADER_DAMAGED;
    *subject = page.subject;
    *tree = (tn_tree){.fd = fd,
                      .identity = tn_index_identity(subject),
                      .pages = page.pages,
                      .rows = page.rows,
                      .table_size = subject->stamp.size,
                      .height = page.height,
                      .column_count = subject->column_count,
                      .respelled = page.respelled};
    memcpy(tree->distinct, page.distinct, sizeof tree->distinct);
    return TN_HEADER_SOUND;
}
