/* progress.h: how far a run has come, and the thread that tells a listener of it.
 * - Workers only add to counters, once for each block that they read or write.
 * - The listener is called with the lock held, so whoever holds it has the terminal to itself. */
#ifndef TN_PROGRESS_H
#define TN_PROGRESS_H

#include "base/common.h"

#include <pthread.h>
#include <stdatomic.h>

typedef struct {
    const char *phase;
    uint64_t done, total; /* bytes; a total of 0 is unknown */
    uint64_t written;
    double seconds, seconds_left; /* the second is negative if unknown */
} tn_progress_report;

/* `report` is NULL if what was shown of the last one is to be taken away. */
typedef void tn_progress_fn(void *listener, const tn_progress_report *report);

typedef struct {
    _Atomic uint64_t done, total;
} tn_tally;

typedef struct {
    _Atomic(const char *) phase;
    tn_tally inputs, spills; /* bytes read, of those that there are */
    _Atomic uint64_t written;
    atomic_bool has_stream; /* an input of unknown size */
    atomic_bool is_typed;   /* an input is a terminal, on which a report would be in the way */

    tn_progress_fn *fn; /* may be NULL */
    void *listener;
    pthread_t thread;
    pthread_mutex_t lock;
    pthread_cond_t stopped;
    bool is_running, is_shown;
    double begun, due;
} tn_progress;

/* Around a run. These do nothing without a listener. */
void tn_progress_start(tn_progress *progress);
void tn_progress_stop(tn_progress *progress);

/* Starts counting anew, for the next statement. */
void tn_progress_reset(tn_progress *progress);

/* Forgets what was read for headers and samples, which the run reads again. */
static inline void tn_progress_end_planning(tn_progress *progress) { progress->inputs.done = 0; }

/* Around whatever else goes to the terminal. Reports then stay away for a while. */
void tn_progress_pause(tn_progress *progress);
void tn_progress_resume(tn_progress *progress);

/* `phase` is a literal, such as "sorting". */
static inline void tn_progress_enter(tn_progress *progress, const char *phase) {
    atomic_store_explicit(&progress->phase, phase, memory_order_relaxed);
}

/* Adds an open input to what there is to read. */
void tn_progress_expect(tn_progress *progress, int fd);

#endif
