#include "base/context.h"

#include <limits.h>
#include <linux/futex.h>
#include <sched.h>
#include <sys/syscall.h>
#include <unistd.h>

#define SPIN_SECONDS 200e-6
#define SPIN_FOR(seconds) for (double until = tn_now() + (seconds); tn_now() < until; sched_yield())
#define CLOSED_TASK (UINT64_C(1) << 32)
#define STACK_SIZE (8 * TN_MIB) /* a batch goes through all the joins of a pipeline on it */

static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "sleepers watch a value's low half");

/* A sleeper is woken only by the value that it waits for, or one in 32 others. Waking all would
 * cost whoever holds a turn more than the turn's own work. */
static void futex_for(tn_counter *counter, uint64_t value, int operation, uint32_t argument) {
    syscall(SYS_futex, &counter->value, operation, argument, NULL, NULL, 1U << value % 32);
}

void tn_counter_raise(tn_counter *counter) {
    const uint64_t value = ++counter->value;
    if (counter->sleepers) futex_for(counter, value, FUTEX_WAKE_BITSET_PRIVATE, INT_MAX);
}

void tn_counter_await(tn_counter *counter, uint64_t value) {
    if (counter->value >= value) return;
    SPIN_FOR (SPIN_SECONDS)
        if (counter->value >= value) return;
    counter->sleepers++;
    for (uint64_t seen; (seen = counter->value) < value;)
        futex_for(counter, value, FUTEX_WAIT_BITSET_PRIVATE, (uint32_t)seen);
    counter->sleepers--;
}

void tn_lock_promptly(pthread_mutex_t *lock) {
    if (pthread_mutex_trylock(lock) == 0) return;
    SPIN_FOR (SPIN_SECONDS)
        if (pthread_mutex_trylock(lock) == 0) return;
    pthread_mutex_lock(lock);
}

static void run_task(tn_workers *workers, unsigned worker) {
    tn_status status = workers->task(workers->argument, worker), none = TN_OK;
    if (status == TN_FAILED) workers->status = status;
    if (status == TN_STOP) atomic_compare_exchange_strong(&workers->status, &none, status);
}

static void *serve(void *argument) {
    tn_workers *workers = argument;
    const uint64_t roll = ++workers->roll;
    const unsigned worker = (uint32_t)roll;
    for (uint64_t post = roll / CLOSED_TASK + 1;; post++) {
        tn_counter_await(&workers->posted, post);
        if (!workers->task) return NULL;
        if (worker < workers->wanted) run_task(workers, worker);
        tn_counter_raise(&workers->finished);
    }
}

int tn_start_thread(pthread_t *thread, void *(*run)(void *), void *argument) {
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, STACK_SIZE);
    int error = pthread_create(thread, &attributes, run, argument);
    pthread_attr_destroy(&attributes);
    return error;
}

/* A thread that the system refuses is done without. */
static void start_threads(tn_workers *workers, unsigned count) {
    while (workers->started < count &&
           tn_start_thread(&workers->threads[workers->started], serve, workers) == 0)
        workers->started++;
}

tn_status tn_parallel(tn_context *ctx, size_t wanted, tn_task *task, void *argument) {
    tn_workers *workers = &ctx->workers;
    wanted = tn_min(wanted, ctx->limits.threads);
    if (wanted <= 1) return task(argument, 0);
    if (workers->started < wanted - 1) start_threads(workers, (unsigned)wanted - 1);

    workers->task = task;
    workers->argument = argument;
    workers->wanted = (unsigned)wanted;
    workers->status = TN_OK;
    const uint64_t finished = workers->finished.value;
    tn_counter_raise(&workers->posted);
    run_task(workers, 0);
    const uint32_t arrived = (uint32_t)atomic_fetch_add(&workers->roll, CLOSED_TASK);
    tn_counter_await(&workers->finished, finished + arrived);
    return workers->status;
}

static void join_promptly(pthread_t thread) {
    SPIN_FOR (SPIN_SECONDS)
        if (pthread_tryjoin_np(thread, NULL) == 0) return;
    pthread_join(thread, NULL);
}

void tn_workers_stop(tn_workers *workers) {
    workers->task = NULL;
    tn_counter_raise(&workers->posted);
    while (workers->started) join_promptly(workers->threads[--workers->started]);
}
