/* workers.h: the query's threads, and how they wait for each other. */
#ifndef TN_WORKERS_H
#define TN_WORKERS_H

#include "base/limits.h"

#include <pthread.h>
#include <stdatomic.h>

/* A count that only rises. Waits between workers are mostly shorter than falling asleep and being
 * woken, so a waiter spins first. Raising publishes the raiser's writes. */
typedef struct {
    _Atomic uint64_t value;
    atomic_uint sleepers;
} tn_counter;

void tn_counter_raise(tn_counter *counter);
void tn_counter_await(tn_counter *counter, uint64_t value);

/* Spins first too: for a lock that guards work which should never pause, such as unpacking. */
void tn_lock_promptly(pthread_mutex_t *lock);

typedef tn_status tn_task(void *argument, unsigned worker);

/* Worker 0 is the caller. The others start when a task first needs them. */
typedef struct {
    pthread_t threads[TN_MAX_THREADS];
    unsigned started;
    /* How many threads have arrived, and in the upper half how many tasks it is too late to join.
     * On a busy machine a new thread may get no processor for milliseconds. */
    _Atomic uint64_t roll;
    tn_counter posted, finished;
    tn_task *task; /* NULL tells the threads to end */
    void *argument;
    unsigned wanted;
    _Atomic tn_status status;
} tn_workers;

void tn_workers_stop(tn_workers *workers);

/* A thread with a stack on which a pipeline can run. Returns 0, or the number of an error. */
int tn_start_thread(pthread_t *thread, void *(*run)(void *), void *argument);

/* Runs `task` on at most `wanted` workers, and returns when all have: TN_FAILED if any failed, else
 * TN_STOP if any stopped. Tasks share out their work themselves, and do not nest. */
TN_CHECKED tn_status tn_parallel(tn_context *ctx, size_t wanted, tn_task *task, void *argument);

#endif
