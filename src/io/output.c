#include "io/output.h"

#include "base/text.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <linux/limits.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#define PIPE_BYTES TN_MIB
#define MAX_LINKS 40
#define ALIGNED_BLOCK (64 * TN_KIB)
#define WORTH_ALIGNING TN_MIB

static tn_status cannot_write(const tn_output *output) {
    if (errno != ENOSPC && errno != EDQUOT && errno != EFBIG)
        return tn_fail(output->ctx, "cannot write %s: %s", output->name, strerror(errno));
    return tn_fail(output->ctx,
                   "cannot write %s: %s; free some space%s%s, or write elsewhere with -o",
                   output->name, strerror(errno), output->folder ? " in " : "",
                   output->folder ? output->folder : "");
}

/* Where `path` leads, even if no file is there yet. The caller frees it. */
static char *follow_links(const char *path) {
    char *current = strdup(path), target[PATH_MAX];
    for (int links = 0; current && links < MAX_LINKS; links++) {
        ssize_t size = readlink(current, target, sizeof target - 1);
        if (size < 0) break;
        target[size] = '\0';
        bool relative = *target != '/';
        char *next;
        if (asprintf(&next, "%s%s%s", relative ? dirname(current) : "", relative ? "/" : "",
                     target) < 0)
            next = NULL;
        free(current);
        current = next;
    }
    return current;
}

static tn_status open_replacement(tn_output *output, const struct stat *old) {
    output->path = follow_links(output->name);
    char *copy = output->path ? strdup(output->path) : NULL;
    output->folder = copy ? strdup(dirname(copy)) : NULL;
    free(copy);
    if (!output->folder || (old && access(output->path, W_OK) != 0)) return cannot_write(output);
    if (!tn_new_file_open(&output->file, output->folder, old ? 0600 : 0666))
        return tn_fail(output->ctx, "cannot create %s in %s: %s; write elsewhere with -o",
                       output->name, output->folder, strerror(errno));
    if (old) tn_new_file_copy_access(&output->file, old, old->st_mode);
    return TN_OK;
}

static bool names_a_descriptor(const char *path) {
    static const char *const prefixes[] = {"/dev/std", "/dev/fd/", "/proc/self/fd/"};
    for (size_t i = 0; i < TN_COUNT(prefixes); i++)
        if (strncmp(path, prefixes[i], strlen(prefixes[i])) == 0) return true;
    return false;
}

static tn_status write_in_place(tn_output *output, int fd) {
    output->file.fd = fd;
    if (fd < 0) return cannot_write(output);
    fcntl(fd, F_SETPIPE_SZ, PIPE_BYTES);
    output->is_terminal = isatty(fd);
    return TN_OK;
}

/* A pipe is opened anew, as only then can it be made not to block without harm to its other users.
 */
static int own_standard_output(void) {
    struct stat about;
    bool is_pipe = fstat(STDOUT_FILENO, &about) == 0 && S_ISFIFO(about.st_mode);
    int fd = is_pipe ? open("/proc/self/fd/1", O_WRONLY | O_NONBLOCK | O_CLOEXEC) : -1;
    return fd >= 0 ? fd : fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0);
}

tn_status tn_output_open(tn_context *ctx, tn_output *output, const char *path) {
    bool standard = !path || strcmp(path, "-") == 0;
    *output = (tn_output){ctx, standard ? "standard output" : path, .file = {.fd = -1}};
    if (standard) return write_in_place(output, own_standard_output());
    struct stat old;
    bool exists = stat(path, &old) == 0;
    if (!exists && errno != ENOENT) return cannot_write(output);
    if (names_a_descriptor(path) || (exists && !S_ISREG(old.st_mode)))
        return write_in_place(output, tn_open_stream(&ctx->cancelled, path, O_WRONLY | O_APPEND));
    return open_replacement(output, exists ? &old : NULL);
}

tn_status tn_output_open_standard_error(tn_context *ctx, tn_output *output) {
    *output = (tn_output){ctx, "standard error", .file = {.fd = -1}};
    return write_in_place(output, fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, 0));
}

bool tn_outputs_collide(const tn_output *a, const tn_output *b) {
    const tn_output *replacing = a->path ? a : b, *other = a->path ? b : a;
    struct stat one, two;
    if (!replacing->path) return false;
    if (other->path) return tn_lead_to_one_file(a->path, b->path);
    return stat(replacing->path, &one) == 0 && fstat(other->file.fd, &two) == 0 &&
           tn_is_same_file(&one, &two);
}

bool tn_outputs_mingle(const tn_output *a, const tn_output *b) {
    struct stat one, two;
    return !a->path && !b->path && fstat(a->file.fd, &one) == 0 && fstat(b->file.fd, &two) == 0 &&
           tn_is_same_file(&one, &two) && (!S_ISCHR(one.st_mode) || a->is_terminal);
}

static tn_status write_now(tn_output *output, tn_text bytes) {
    tn_context *ctx = output->ctx;
    TN_TRY(tn_check_cancelled(ctx));
    ctx->progress.written += bytes.size;
    if (output->is_terminal) tn_progress_pause(&ctx->progress);
    bool written = output->path
                       ? tn_new_file_append(&output->file, bytes.data, bytes.size)
                       : tn_write_stream(&ctx->cancelled, output->file.fd, bytes.data, bytes.size);
    tn_status status = written ? TN_OK : errno == EPIPE ? TN_STOP : cannot_write(output);
    if (output->is_terminal) tn_progress_resume(&ctx->progress);
    return status;
}

static tn_status start_aligning(tn_output *output) {
    output->tail.is_wanted = false;
    output->tail.room = ALIGNED_BLOCK - output->file.size % ALIGNED_BLOCK;
    return tn_buffer_reserve(output->ctx, &output->tail.bytes, ALIGNED_BLOCK);
}

static tn_status write_tail(tn_output *output) {
    const tn_text held = {output->tail.bytes.data, output->tail.size};
    output->tail.size = 0;
    output->tail.room = ALIGNED_BLOCK;
    return held.size ? write_now(output, held) : TN_OK;
}

static tn_status write_aligned(tn_output *output, tn_text bytes) {
    const size_t size = tn_min(bytes.size, output->tail.room - output->tail.size);
    memcpy(output->tail.bytes.data + output->tail.size, bytes.data, size);
    if ((output->tail.size += size) < output->tail.room) return TN_OK;
    TN_TRY(write_tail(output));
    bytes = tn_text_after(bytes, size);
    const size_t rest = bytes.size % ALIGNED_BLOCK, whole = bytes.size - rest;
    if (whole) TN_TRY(write_now(output, (tn_text){bytes.data, whole}));
    memcpy(output->tail.bytes.data, bytes.data + whole, output->tail.size = rest);
    return TN_OK;
}

static tn_status write_bytes(void *argument, tn_text bytes) {
    tn_output *output = argument;
    if (output->tail.bytes.data) return write_aligned(output, bytes);
    TN_TRY(write_now(output, bytes));
    return output->tail.is_wanted && (output->tail.passed += bytes.size) >= WORTH_ALIGNING
               ? start_aligning(output)
               : TN_OK;
}

tn_status tn_output_end_aligning(tn_output *output) {
    const tn_status status = write_tail(output);
    tn_buffer_free(output->ctx, &output->tail.bytes);
    memset(&output->tail, 0, sizeof output->tail);
    return status;
}

tn_status tn_output_write_verbatim(tn_output *output, tn_text bytes) {
    return output->compressor ? tn_compressor_add(output->compressor, bytes)
                              : write_bytes(output, bytes);
}

tn_status tn_output_write(tn_output *output, tn_text bytes) {
    if (!output->is_terminal) return tn_output_write_verbatim(output, bytes);
    enum { PIECE = 4096 };
    char escaped[(PIECE + 1) * TN_ESCAPE_GROWTH];
    for (size_t done = 0; done < bytes.size;) {
        tn_text piece = {bytes.data + done, tn_min(PIECE, bytes.size - done)};
        char last = piece.data[piece.size - 1]; /* these two are judged with the byte after them */
        if (done + piece.size < bytes.size && (last == '\r' || last == '\xc2')) piece.size--;
        size_t size = (size_t)(tn_escape(escaped, piece, true) - escaped);
        TN_TRY(tn_output_write_verbatim(output, (tn_text){escaped, size}));
        done += piece.size;
    }
    return TN_OK;
}

tn_status tn_output_begin_compressing(tn_output *output, tn_output_compression compression) {
    output->compressor =
        tn_compressor_new(output->ctx, tn_codec_of(compression), write_bytes, output);
    return output->compressor ? TN_OK : TN_FAILED;
}

tn_status tn_output_end_compressing(tn_output *output, tn_status status) {
    if (status == TN_OK) status = tn_compressor_finish(output->compressor);
    tn_compressor_destroy(output->compressor);
    output->compressor = NULL;
    return status;
}

tn_status tn_output_commit(tn_output *output) {
    if (!output->path) return TN_OK;
    TN_TRY(tn_check_cancelled(output->ctx));
    if (tn_new_file_publish(&output->file, output->folder, output->path)) return TN_OK;
    return cannot_write(output);
}

void tn_output_close(tn_output *output) {
    tn_new_file_close(&output->file);
    free(output->path);
    free(output->folder);
    output->path = output->folder = NULL;
}
