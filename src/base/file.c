#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/limits.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define MIN_RESERVED_STEP TN_MIB
#define MAX_RESERVED_STEP (16 * TN_MIB)
#define PATIENCE_MILLISECONDS 20 /* between two looks at whether a wait is cancelled */

static bool gives_up(const atomic_bool *cancelled) {
    if (!cancelled || !*cancelled) return false;
    errno = ECANCELED;
    return true;
}

static bool await(const atomic_bool *cancelled, int fd, short event) {
    while (!gives_up(cancelled)) {
        int ready = poll(&(struct pollfd){.fd = fd, .events = event}, 1, PATIENCE_MILLISECONDS);
        if (ready > 0 || (ready < 0 && errno != EINTR)) return true;
    }
    return false;
}

static bool may_retry(void) { return errno == EINTR || errno == EAGAIN; }

int tn_open_stream(const atomic_bool *cancelled, const char *path, int flags) {
    struct stat about;
    if (stat(path, &about) != 0 || !S_ISFIFO(about.st_mode)) return open(path, flags | O_CLOEXEC);
    while (!gives_up(cancelled)) {
        int fd = open(path, flags | O_CLOEXEC | O_NONBLOCK);
        if (fd >= 0 || errno != ENXIO) return fd;
        poll(NULL, 0, 1); /* there is no reader yet */
    }
    return -1;
}

ssize_t tn_read_some(const atomic_bool *cancelled, int fd, void *to, size_t size) {
    while (await(cancelled, fd, POLLIN)) {
        ssize_t got = read(fd, to, size);
        if (got >= 0 || !may_retry()) return got;
    }
    return -1;
}

static ssize_t read_fully(const atomic_bool *cancelled, int fd, char *to, size_t size,
                          const uint64_t *offset) {
    size_t done = 0;
    while (done < size) {
        ssize_t got = offset ? pread(fd, to + done, size - done, (off_t)(*offset + done))
                             : tn_read_some(cancelled, fd, to + done, size - done);
        if (got == 0) break;
        if (got > 0) done += (size_t)got;
        if (got < 0 && !may_retry()) return -1;
    }
    return (ssize_t)done;
}

ssize_t tn_read(const atomic_bool *cancelled, int fd, void *to, size_t size) {
    return read_fully(cancelled, fd, to, size, NULL);
}

ssize_t tn_read_at(int fd, void *to, size_t size, uint64_t offset) {
    return read_fully(NULL, fd, to, size, &offset);
}

bool tn_write_stream(const atomic_bool *cancelled, int fd, const void *from, size_t size) {
    for (size_t done = 0; done < size;) {
        ssize_t put = write(fd, (const char *)from + done, size - done);
        if (put > 0) done += (size_t)put;
        if (put < 0 && !may_retry()) return false;
        if (done < size && !await(cancelled, fd, POLLOUT)) return false;
    }
    return true;
}

bool tn_write(int fd, const void *from, size_t size) {
    return tn_write_stream(NULL, fd, from, size);
}

/* Describes the regular file at `path`, and gives ""; or, if nothing is there, its folder, and
 * gives its name. NULL otherwise. */
static const char *locate(const char *path, struct stat *about) {
    if (stat(path, about) == 0) return S_ISREG(about->st_mode) ? "" : NULL;
    const char *slash = strrchr(path, '/'), *name = slash ? slash + 1 : path;
    char folder[PATH_MAX];
    snprintf(folder, sizeof folder, "%.*s.", (int)(name - path), path);
    return stat(folder, about) == 0 ? name : NULL;
}

bool tn_lead_to_one_file(const char *a, const char *b) {
    struct stat one, two;
    const char *first = locate(a, &one), *second = locate(b, &two);
    return first && second && strcmp(first, second) == 0 && tn_is_same_file(&one, &two);
}

static char *hidden_path(const char *folder) {
    char *path;
    return asprintf(&path, "%s/.tenon-%08x%08x", folder, arc4random(), arc4random()) < 0 ? NULL
                                                                                         : path;
}

static void forget_path(tn_new_file *file) {
    free(file->path);
    file->path = NULL;
}

bool tn_new_file_open(tn_new_file *file, const char *folder, mode_t mode) {
    *file = (tn_new_file){.fd = open(folder, O_TMPFILE | O_RDWR | O_CLOEXEC, mode)};
    if (file->fd >= 0 || errno != EOPNOTSUPP) return file->fd >= 0;
    file->path = hidden_path(folder);
    if (file->path) file->fd = open(file->path, O_CREAT | O_EXCL | O_RDWR | O_CLOEXEC, mode);
    if (file->fd < 0) forget_path(file);
    return file->fd >= 0;
}

bool tn_new_file_append(tn_new_file *file, const void *from, size_t size) {
    /* Writing into space that is already allotted takes about half the time. Where that is
     * refused, the write itself tells whether there is room. */
    if (file->size + size > file->reserved && file->size >= MIN_RESERVED_STEP) {
        size_t step = tn_max(tn_min(file->size, MAX_RESERVED_STEP), size);
        fallocate(file->fd, FALLOC_FL_KEEP_SIZE, (off_t)file->size, (off_t)step);
        file->reserved = file->size + step;
    }
    file->size += size;
    return tn_write(file->fd, from, size);
}

bool tn_new_file_copy_access(const tn_new_file *file, const struct stat *model, mode_t mode) {
    bool same_group = fchown(file->fd, model->st_uid, model->st_gid) == 0 ||
                      fchown(file->fd, -1, model->st_gid) == 0;
    return fchmod(file->fd, mode & (same_group ? 0777 : 0707)) == 0;
}

static bool link_as(const tn_new_file *file, const char *path) {
    char self[32];
    snprintf(self, sizeof self, "/proc/self/fd/%d", file->fd);
    return linkat(AT_FDCWD, self, AT_FDCWD, path, AT_SYMLINK_FOLLOW) == 0 ||
           (errno == ENOENT && linkat(file->fd, "", AT_FDCWD, path, AT_EMPTY_PATH) == 0);
}

bool tn_new_file_publish(tn_new_file *file, const char *folder, const char *path) {
    if (file->reserved && ftruncate(file->fd, (off_t)file->size) != 0) return false;
    if (file->path) {
        if (fdatasync(file->fd) != 0)
            return false; /* a remote disk says only now that it is full */
    } else {
        if (link_as(file, path)) return true;
        if (errno != EEXIST) return false;
        file->path = hidden_path(folder); /* only a rename replaces a file */
        if (!file->path || !link_as(file, file->path)) return false;
    }
    if (rename(file->path, path) != 0) return false;
    forget_path(file);
    return true;
}

void tn_new_file_unlink(tn_new_file *file) {
    if (file->path) unlink(file->path);
    forget_path(file);
}

void tn_new_file_close(tn_new_file *file) {
    tn_new_file_unlink(file);
    if (file->fd >= 0) close(file->fd);
    file->fd = -1;
}
