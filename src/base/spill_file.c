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

static tn_status write_gathered(tn_context *ctx, tn_spill_file *spill) {
    const size_t size = spill->gathered_size;
    spill->gathered_size = 0;
    return size ? append(ctx, &spill->file, spill->gathered.data, size) : TN_OK;
}

static tn_status gather(tn_context *ctx, tn_spill_file *spill, tn_text piece, size_t stretch) {
    TN_TRY(tn_buffer_reserve(ctx, &spill->gathered, stretch));
    while (piece.size) {
        const size_t room = stretch - (spill->file.size + spill->gathered_size) % stretch,
                     size = tn_min(piece.size, room);
        memcpy(spill->gathered.data + spill->gathered_size, piece.data, size);
        spill->gathered_size += size;
        piece = tn_text_after(piece, size);
        if (size == room) TN_TRY(write_gathered(ctx, spill));
    }
    return TN_OK;
}

tn_status tn_spill_gather(tn_context *ctx, tn_spill_file *spill, tn_text piece, size_t stretch,
                          uint64_t *offset) {
    TN_TRY(tn_check_cancelled(ctx));
    ctx->progress.spills.total += piece.size;
    pthread_mutex_lock(&spill->lock);
    *offset = spill->file.size + spill->gathered_size;
    tn_status status = gather(ctx, spill, piece, stretch);
    pthread_mutex_unlock(&spill->lock);
    return status;
}

tn_status tn_spill_flush(tn_context *ctx, tn_spill_file *spill) {
    const tn_status status = write_gathered(ctx, spill);
    tn_buffer_free(ctx, &spill->gathered);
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
