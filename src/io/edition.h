/* edition.h: what tells whether a regular file still holds the bytes that it held when opened.
 * - A file that is renamed, replaced or removed is still the same file to its descriptor.
 * - One that has grown, and has the same bytes at both ends of what it was, counts as appended to.
 */
#ifndef TN_IO_EDITION_H
#define TN_IO_EDITION_H

#include "base/common.h"

#include <sys/stat.h>

/* Zeroed, it is of no file, and always holds. */
typedef struct {
    uint64_t inode, size;
    struct timespec modified;
    uint64_t ends; /* a hash of the first and last bytes */
} tn_edition;

typedef enum { TN_UNCHANGED, TN_CHANGED, TN_UNREADABLE /* errno says why */ } tn_file_state;

/* False, with errno set, if the file cannot be read. */
TN_CHECKED bool tn_edition_of(int fd, tn_edition *edition);

/* Whatever their inodes: FAT, SMB and FUSE may number a file anew while nobody has it open. */
bool tn_editions_are_alike(const tn_edition *a, const tn_edition *b);

/* A write moves the file's time before it changes a byte. So if this holds after a read, what was
 * read is of the edition. */
tn_file_state tn_edition_check(const tn_edition *edition, int fd);

#endif
