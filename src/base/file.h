/* file.h: whole reads and writes, and files that have no name.
 * These report failure as the system does, in errno; the caller knows what the file is for. */
#ifndef TN_FILE_H
#define TN_FILE_H

#include "base/common.h"

#include <stdatomic.h>
#include <sys/stat.h>
#include <sys/types.h>

/* Whatever takes `cancelled` may wait for another process, and gives up with ECANCELED once that
 * is set. Only a descriptor that does not block can give up in the middle of a write. */

/* As open, but a named pipe needs no writer yet, and one that is to be written does not block. */
int tn_open_stream(const atomic_bool *cancelled, const char *path, int flags);

/* These return the bytes read, fewer than `size` only at the end of the file, or -1. */
ssize_t tn_read(const atomic_bool *cancelled, int fd, void *to, size_t size);
ssize_t tn_read_at(int fd, void *to, size_t size, uint64_t offset);

/* Waits only for the first byte. */
ssize_t tn_read_some(const atomic_bool *cancelled, int fd, void *to, size_t size);

TN_CHECKED bool tn_write_stream(const atomic_bool *cancelled, int fd, const void *from,
                                size_t size);
TN_CHECKED bool tn_write(int fd, const void *from, size_t size);

static inline bool tn_is_same_file(const struct stat *a, const struct stat *b) {
    return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

/* Whether two paths name one regular file, or would once it is made. */
bool tn_lead_to_one_file(const char *a, const char *b);

/* A new regular file that is written from start to end. */
typedef struct {
    int fd;
    uint64_t size, reserved;
    /* NULL while the file has no name, so that nothing is left if the process is killed. A file
     * system that cannot do that (NFS) gives it a hidden name, which closing removes. */
    char *path;
} tn_new_file;

TN_CHECKED bool tn_new_file_open(tn_new_file *file, const char *folder, mode_t mode);
TN_CHECKED bool tn_new_file_append(tn_new_file *file, const void *from, size_t size);

/* Gives the file the owner and group of `model` as far as it may, and `mode`, less the group's part
 * if the group differs. So nobody can read it who cannot read the model. */
bool tn_new_file_copy_access(const tn_new_file *file, const struct stat *model, mode_t mode);

/* Puts the file at `path`, which is in `folder`, in one step. */
TN_CHECKED bool tn_new_file_publish(tn_new_file *file, const char *folder, const char *path);

/* Removes a hidden name now: the file will only be read through `fd`. */
void tn_new_file_unlink(tn_new_file *file);
void tn_new_file_close(tn_new_file *file);

#endif
