#include "base/context.h"

#include "base/text.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdlib.h>
#include <time.h>

void tn_context_init(tn_context *ctx) {
    *ctx = (tn_context){
        .budget = {.lock = PTHREAD_MUTEX_INITIALIZER, .limit = SIZE_MAX},
        .error = {.lock = PTHREAD_MUTEX_INITIALIZER},
        .batch_rows = TN_BATCH_ROWS,
        .progress = {.lock = PTHREAD_MUTEX_INITIALIZER, .stopped = PTHREAD_COND_INITIALIZER},
    };
    arc4random_buf(&ctx->seed, sizeof ctx->seed);
}

void tn_context_limit(tn_context *ctx, const tn_limits *limits) {
    ctx->limits = *limits;
    ctx->budget.limit = limits->allocations;
}

void tn_context_destroy(tn_context *ctx) {
    tn_workers_stop(&ctx->workers);
    tn_arena_free(ctx, &ctx->arena);
    tn_refund(ctx, ctx->library_bytes);
    tn_budget_destroy(&ctx->budget);
}

static _Thread_local tn_error *diverted;

tn_error *tn_divert_errors(tn_error *error) {
    tn_error *before = diverted;
    diverted = error;
    return before;
}

static tn_error nowhere;

tn_error *tn_ignore_errors(void) { return tn_divert_errors(&nowhere); }

bool tn_errors_are_ignored(void) { return diverted == &nowhere; }

static _Thread_local size_t rank;

void tn_rank_errors(size_t file) { rank = file; }

static bool comes_before(const tn_error *error, uint64_t line) {
    if (rank && error->rank && rank != error->rank) return rank < error->rank;
    return line && line < error->line;
}

void tn_raise(tn_context *ctx, bool misuse, const char *file, uint64_t line, const char *format,
              ...) {
    if (tn_errors_are_ignored()) return;
    tn_error *error = diverted ? diverted : &ctx->error;
    pthread_mutex_lock(&error->lock);
    if (!error->raised || comes_before(error, line)) {
        int place = 0;
        if (file) place = sprintf(error->message, "%.512s:%" PRIu64 ": ", file, line);
        va_list arguments;
        va_start(arguments, format);
        vsnprintf(error->message + place, sizeof error->message - place, format, arguments);
        va_end(arguments);
        error->misuse = misuse;
        error->is_failed_check = false;
        error->line = line;
        error->rank = rank;
        error->raised = true;
    }
    pthread_mutex_unlock(&error->lock);
}

void tn_remark(tn_context *ctx, const char *format, ...) {
    if (!ctx->on_note) return;
    char note[TN_MESSAGE_SIZE], escaped[TN_MESSAGE_SIZE * TN_ESCAPE_GROWTH];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(note, sizeof note, format, arguments);
    va_end(arguments);
    *tn_escape(escaped, tn_text_of(note), false) = '\0';
    tn_progress_pause(&ctx->progress);
    ctx->on_note(ctx->listener, escaped);
    tn_progress_resume(&ctx->progress);
}

double tn_now(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}
