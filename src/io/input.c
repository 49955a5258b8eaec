#include "io/input.h"

#include "base/file.h"
#include "io/decode/decoder.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#define PIPE_BYTES TN_MIB

static tn_status cannot_read(tn_context *ctx, const tn_input *input) {
    return tn_fail(ctx, "%s: %s", input->name, strerror(errno));
}

tn_status tn_input_reopen(tn_context *ctx, tn_input *input, const char *path) {
    bool standard = strcmp(path, "-") == 0;
    if (ctx->deadline) { /* a trial could not give back what it read of a pipe */
        *input = (tn_input){.name = path, .fd = -1};
        ctx->is_given_up = true;
        return tn_check_cancelled(ctx);
    }
    *input = (tn_input){
        .name = standard ? "standard input" : path,
        .fd = standard ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
                       : tn_open_stream(&ctx->cancelled, path, O_RDONLY),
    };
    struct stat about;
    if (input->fd < 0 || fstat(input->fd, &about) != 0) return cannot_read(ctx, input);
    input->is_directory = S_ISDIR(about.st_mode);
    if (S_ISFIFO(about.st_mode)) fcntl(input->fd, F_SETPIPE_SZ, PIPE_BYTES);

    /* The kernel's own files have sizes that mean nothing, and no blocks. */
    off_t origin = lseek(input->fd, 0, SEEK_CUR);
    input->seekable = S_ISREG(about.st_mode) && origin >= 0 && origin < about.st_size &&
                      (about.st_blocks > 0 || (size_t)about.st_size > TN_PAGE);
    if (input->seekable) {
        input->origin = (uint64_t)origin;
        if (!tn_edition_of(input->fd, &input->edition)) return cannot_read(ctx, input);
        input->size = input->edition.size - tn_min(input->origin, input->edition.size);
    }
    return TN_OK;
}

tn_status tn_input_check(tn_context *ctx, const tn_input *input) {
    if (input->fd < 0) return TN_OK;
    const tn_file_state state = tn_edition_check(&input->edition, input->fd);
    if (state == TN_UNCHANGED) return TN_OK;
    if (state == TN_UNREADABLE) return cannot_read(ctx, input);
    return tn_fail(ctx, "%s: the file changed while it was being read", input->name);
}

tn_edition tn_input_edition(const tn_input *input) {
    return input->decoder ? tn_input_edition(&input->decoder->source) : input->edition;
}

tn_status tn_input_resume(tn_context *ctx, tn_input *input, const tn_edition *earlier) {
    if (!earlier->size || tn_editions_are_alike(earlier, &input->edition)) return TN_OK;
    input->edition = *earlier;
    input->size = tn_min(input->size, earlier->size - input->origin);
    return tn_input_check(ctx, input);
}

tn_status tn_input_open(tn_context *ctx, tn_input *input, const char *path) {
    TN_TRY(tn_input_reopen(ctx, input, path));
    tn_progress_expect(&ctx->progress, input->fd);
    return TN_OK;
}

static void close_decoder(tn_input *input) {
    if (!input->decoder) return;
    input->edition = tn_input_edition(input);
    tn_decoder_close(input->decoder);
    input->decoder = NULL;
}

void tn_input_close(tn_context *ctx, tn_input *input) {
    close_decoder(input);
    if (input->fd >= 0) close(input->fd);
    input->fd = -1;
    tn_buffer_free(ctx, &input->head);
}

double tn_input_expected_size(const tn_input *input) {
    return input->decoder ? tn_decoder_expected_size(input->decoder) : (double)input->size;
}

void tn_input_make_stream(tn_context *ctx, tn_input *input) {
    if (input->seekable && !input->head_is_all) { /* peeking did not move the descriptor */
        tn_buffer_free(ctx, &input->head);
        input->head_size = 0;
    }
    input->seekable = false;
}

/* A decoder gives its memory back as soon as it is through. */
static tn_status read_decoded(tn_input *input, char *to, size_t size, size_t *got) {
    *got = 0;
    if (!input->decoder) return TN_OK;
    TN_TRY(tn_decoder_read(input->decoder, to, size, got));
    if (*got == size) return TN_OK;
    input->size = input->decoder->made - input->origin;
    close_decoder(input);
    return TN_OK;
}

static tn_status read_stream(tn_context *ctx, tn_input *input, char *to, size_t size, size_t *got) {
    if (input->fd < 0) return read_decoded(input, to, size, got);
    ssize_t count = input->head_is_all ? 0 : tn_read(&ctx->cancelled, input->fd, to, size);
    if (count < 0) return cannot_read(ctx, input);
    ctx->progress.inputs.done += *got = (size_t)count;
    return input->head_is_all ? TN_OK : tn_input_check(ctx, input);
}

tn_status tn_input_peek(tn_context *ctx, tn_input *input, size_t size) {
    if (input->seekable) size = tn_min(size, input->size);
    if (size <= input->head_size) return TN_OK;
    TN_TRY(tn_buffer_grow(ctx, &input->head, size, input->head_size));
    char *to = input->head.data + input->head_size;
    size_t got = size - input->head_size;
    TN_TRY(input->seekable ? tn_input_read_at(ctx, input, to, got, input->head_size)
                           : read_stream(ctx, input, to, got, &got));
    input->head_size += got;
    input->head_is_all = input->seekable ? size == input->size : input->head_size < size;
    if (input->head_is_all) input->size = input->head_size;
    return TN_OK;
}

void tn_input_drop(tn_input *input, size_t size) {
    if (!size) return;
    input->head_size -= size;
    memmove(input->head.data, input->head.data + size, input->head_size);
    input->origin += size;
    if (input->seekable || input->head_is_all) input->size -= size;
}

void tn_input_start_at(tn_context *ctx, tn_input *input, size_t offset) {
    input->head_used = offset;
    if (input->seekable) tn_buffer_free(ctx, &input->head);
}

tn_status tn_input_read(tn_context *ctx, tn_input *input, char *to, size_t size, size_t *got) {
    size_t peeked = tn_min(size, input->head_size - input->head_used);
    if (peeked) memcpy(to, input->head.data + input->head_used, peeked);
    input->head_used += peeked;
    if (input->head_used == input->head_size) tn_buffer_free(ctx, &input->head);
    TN_TRY(read_stream(ctx, input, to + peeked, size - peeked, got));
    *got += peeked;
    return TN_OK;
}

tn_status tn_input_read_at(tn_context *ctx, const tn_input *input, char *to, size_t size,
                           uint64_t offset) {
    TN_TRY(tn_input_read_unchecked(ctx, input, to, size, offset));
    return tn_input_check(ctx, input);
}

tn_status tn_input_read_unchecked(tn_context *ctx, const tn_input *input, char *to, size_t size,
                                  uint64_t offset) {
    TN_TRY(tn_check_cancelled(ctx));
    if (!input->seekable) {
        if (!input->head.data) return tn_fail(ctx, "%s cannot be read again", input->name);
        assert(offset + size <= input->head_size);
        memcpy(to, input->head.data + offset, size);
        return TN_OK;
    }
    ctx->progress.inputs.done += size;
    ssize_t got = tn_read_at(input->fd, to, size, input->origin + offset);
    if (got < 0) return cannot_read(ctx, input);
    if ((size_t)got == size) return TN_OK;
    return tn_fail(ctx, "%s: the file shrank while it was being read", input->name);
}
