/* context.h: what all parts of one query share: limits, memory, workers and the error. */
#ifndef TN_CONTEXT_H
#define TN_CONTEXT_H

#include "base/limits.h"
#include "base/memory.h"
#include "base/progress.h"
#include "base/workers.h"

#include <stdio.h>

#define TN_MESSAGE_SIZE 1024

typedef struct {
    pthread_mutex_t lock;
    atomic_bool raised;
    bool misuse;          /* the call was wrong, not the data or the machine */
    bool is_failed_check; /* the data is readable, but not as the caller said it would be */
    uint64_t line;        /* of bad data; 0 for other errors */
    size_t rank;          /* see tn_rank_errors */
    char message[TN_MESSAGE_SIZE];
} tn_error;

struct tn_context {
    tn_limits limits;
    tn_budget budget;
    tn_workers workers;
    tn_error error;
    tn_arena arena;     /* lives as long as the query; for the thread that runs it */
    uint64_t seed;      /* of all hashing, new for each query so that no input is always unlucky */
    size_t batch_rows;  /* the most rows in a batch; the planner lowers it for very wide rows */
    size_t array_rows;  /* if not 0, the result is best made of Arrow arrays of so many rows */
    size_t array_count; /* how many it is expected to take; 0 if not known */
    unsigned disabled_algorithms; /* a bit for each that the planner is to avoid */
    uint32_t column_count;        /* how many columns the query's expressions have numbered */
    void (*on_note)(void *listener, const char *note); /* may be NULL */
    void *listener;
    FILE *trace;           /* NULL unless an account was asked for */
    atomic_bool cancelled; /* set by any thread, or a signal handler */
    /* If not 0, the run is a trial that is expected to be brief, and is given up at this time. */
    double deadline;
    atomic_bool is_given_up;
    tn_progress progress;
    size_t library_bytes; /* charged for code that was loaded */
};

/* The most rows that a batch ever has: its columns then stay in the first-level cache. */
#define TN_BATCH_ROWS 512

void tn_context_init(tn_context *ctx);
void tn_context_limit(tn_context *ctx, const tn_limits *limits);
void tn_context_destroy(tn_context *ctx);

/* Records an error. The first stands, except that of two faults in the data the earlier line does,
 * whichever worker met its fault first. `file` is NULL if no line is at fault. */
void tn_raise(tn_context *ctx, bool misuse, const char *file, uint64_t line, const char *format,
              ...) TN_PRINTF(5, 6);

/* Says which of a table's files the calling thread is reading, from 1, or 0 for none. Of the faults
 * in two such files, that of the earlier one stands. */
void tn_rank_errors(size_t file);

/* Has the errors that the calling thread raises recorded in `error`, where tn_failed does not see
 * them, or with NULL in their context again. Returns where they went before. */
tn_error *tn_divert_errors(tn_error *error);

/* Diverts them to nowhere, which spares the work of describing them. */
tn_error *tn_ignore_errors(void);
bool tn_errors_are_ignored(void);

/* These record an error, and are TN_FAILED. */
#define tn_fail(ctx, ...) (tn_raise(ctx, false, NULL, 0, __VA_ARGS__), TN_FAILED)
#define tn_fail_misuse(ctx, ...) (tn_raise(ctx, true, NULL, 0, __VA_ARGS__), TN_FAILED)
#define tn_fail_at(ctx, file, line, ...) (tn_raise(ctx, false, file, line, __VA_ARGS__), TN_FAILED)

/* Makes a remark to the user. For the thread that runs the query, between tasks. */
void tn_remark(tn_context *ctx, const char *format, ...) TN_PRINTF(2, 3);

static inline bool tn_failed(const tn_context *ctx) {
    return atomic_load_explicit(&ctx->error.raised, memory_order_relaxed);
}

/* Seconds on a clock that never goes back. */
double tn_now(void);

/* Fails once the query is cancelled, or a trial given up. For every loop that can go on for long.
 */
static inline TN_CHECKED tn_status tn_check_cancelled(tn_context *ctx) {
    if (ctx->deadline && tn_now() > ctx->deadline) ctx->is_given_up = true;
    bool cancelled = atomic_load_explicit(&ctx->cancelled, memory_order_relaxed) ||
                     atomic_load_explicit(&ctx->is_given_up, memory_order_relaxed);
    return TN_UNLIKELY(cancelled) ? tn_fail(ctx, "cancelled") : TN_OK;
}

#endif
