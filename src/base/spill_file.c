#include "base/spill_file.h"

#include "base/context.h"

#include <errno.h>
#include <unistd.h>

static tn_status fail_to_write(tn_context *ctx) {
    return tn_fail(ctx,
                   "cannot write a temporary file in %s: %s; free some space there, choose another "
                   "directory with --temp-dir, or raise --memory",
                   ctx->limits.temp_dir, strerror(errno));
}

static tn_status append(tn_context *ctx, tn_new_file *file, const void *from, size_t size) {
    const char *folder = ctx->limits.temp_dir;
    if (file->fd < 0) {
        if (!tn_new_file_open(file, folder, 0600))
            return tn_fail(ctx, "cannot create a temporary file in %s: %s; %s", folder,
                           strerror(errno),
                           errno == EMFILE ? "raise ulimit -n, or --memory"
                                           : "choose another directory with --temp-dir");
        tn_new_file_unlink(file);
    }
    return tn_new_file_append(file, from, size) ? TN_OK : fail_to_write(ctx);
}

tn_status tn_spill_append(tn_context *ctx, tn_spill_file *spill, const void *from, size_t size,
                          uint64_t *offset) {
    TN_TRY(tn_check_cancelled(ctx));
    ctx->progress.spills.total += size;
    pthread_mutex_lock(&spill->lock);
    *offset = spill->file.size;
    tn_status status = append(ctx, &spill->file, from, size);
    pthread_mutex_unlock(&spill->lock);
    return status;
}

tn_status tn_spill_overwrite(tn_context *ctx, const tn_spill_file *spill, const void *from,
                             size_t size, uint64_t offset) {
    return pwrite(spill->file.fd, from, size, (off_t)offset) == (ssize_t)size ? TN_OK
                                                                              : fail_to_write(ctx);
}

tn_status tn_spill_read(tn_context *ctx, const tn_spill_file *spill, void *to, size_t size,
                        uint64_t offset) {
    TN_TRY(tn_check_cancelled(ctx));
    ctx->progress.spills.done += size;
    ssize_t got = tn_read_at(spill->file.fd, to, size, offset);
    if (got == (ssize_t)size) return TN_OK;
    return tn_fail(ctx, "cannot read a temporary file in %s: %s", ctx->limits.temp_dir,
                   got < 0 ? strerror(errno) : "it has been cut short");
}

void tn_spill_close(tn_spill_file *spill) { tn_new_file_close(&spill->file); }
