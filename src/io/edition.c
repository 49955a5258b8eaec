#include "io/edition.h"

#include "base/bytes.h"
#include "base/file.h"

#include <poll.h>

#define END_SIZE TN_KIB
#define MOST_TRIES 3
#define APPEND_MILLISECONDS 2

static bool hash_ends(int fd, uint64_t size, uint64_t *hash) {
    char ends[2 * END_SIZE] = {0};
    const size_t first = tn_min(size, END_SIZE), last = tn_min(size - first, END_SIZE);
    if (tn_read_at(fd, ends, first, 0) < 0 || tn_read_at(fd, ends + first, last, size - last) < 0)
        return false;
    *hash = tn_hash_bytes((tn_text){ends, first + last}, 0);
    return true;
}

static bool has_size_and_time(const tn_edition *edition, uint64_t size, struct timespec modified) {
    return size == edition->size && modified.tv_sec == edition->modified.tv_sec &&
           modified.tv_nsec == edition->modified.tv_nsec;
}

static bool is_untouched(const tn_edition *edition, const struct stat *now) {
    return has_size_and_time(edition, (uint64_t)now->st_size, now->st_mtim);
}

bool tn_editions_are_alike(const tn_edition *a, const tn_edition *b) {
    return has_size_and_time(a, b->size, b->modified) && a->ends == b->ends;
}

/* The size and the ends have to be of one moment. A busy log may never hold still for that. */
bool tn_edition_of(int fd, tn_edition *edition) {
    *edition = (tn_edition){0};
    for (int tries = 0; tries < MOST_TRIES; tries++) {
        struct stat now;
        if (fstat(fd, &now) != 0) return false;
        if (tries && is_untouched(edition, &now)) break;
        *edition = (tn_edition){now.st_ino, (uint64_t)now.st_size, now.st_mtim, 0};
        if (!hash_ends(fd, edition->size, &edition->ends)) return false;
    }
    return true;
}

tn_file_state tn_edition_check(const tn_edition *edition, int fd) {
    if (!edition->size) return TN_UNCHANGED;
    struct stat now;
    if (fstat(fd, &now) != 0) return TN_UNREADABLE;
    if (now.st_ino != edition->inode) return TN_CHANGED;
    if (is_untouched(edition, &now)) return TN_UNCHANGED;
    if ((uint64_t)now.st_size == edition->size) {
        poll(NULL, 0, APPEND_MILLISECONDS); /* an append moves the time first, and then the size */
        if (fstat(fd, &now) != 0) return TN_UNREADABLE;
    }
    if ((uint64_t)now.st_size <= edition->size) return TN_CHANGED;
    uint64_t ends;
    if (!hash_ends(fd, edition->size, &ends)) return TN_UNREADABLE;
    return ends == edition->ends ? TN_UNCHANGED : TN_CHANGED;
}
