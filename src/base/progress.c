#include "base/context.h"

#include <math.h>
#include <sys/stat.h>
#include <unistd.h>

#define QUIET_SECONDS 1.0 /* before the first report, and after other text */
#define TICK_SECONDS 0.1
#define LEAST_SECONDS_FOR_A_RATE 0.5

/* A run of reports of one phase and one tally, from whose rate the time left is estimated. */
typedef struct {
    const char *phase;
    const tn_tally *tally;
    double begun, seconds_left;
    uint64_t first, last;
} stretch;

/* Spilled rows are what is left to do once all inputs are read. */
static const tn_tally *tally_in_use(const tn_progress *progress) {
    const tn_tally *inputs = &progress->inputs, *spills = &progress->spills;
    return spills->done && inputs->done >= inputs->total ? spills : inputs;
}

static tn_progress_report measure(const tn_progress *progress, stretch *pace, double now) {
    const tn_tally *tally = tally_in_use(progress);
    const char *phase = progress->phase;
    uint64_t done = tally->done, total = tally->total;
    /* Past the total, something is read more than once, and nobody knows how often. */
    if (done > total + total / 16 || (tally == &progress->inputs && progress->has_stream))
        total = 0;
    if (total) done = tn_min(done, total);
    if (phase != pace->phase || tally != pace->tally || done < pace->last)
        *pace = (stretch){phase, tally, now, -1, done, done};
    if (done > pace->last && now - pace->begun >= LEAST_SECONDS_FOR_A_RATE)
        pace->seconds_left =
            (now - pace->begun) * (double)(total - done) / (double)(done - pace->first);
    pace->last = done;
    return (tn_progress_report){.phase = phase ? phase : "reading",
                                .done = done,
                                .total = total,
                                .written = progress->written,
                                .seconds = now - progress->begun,
                                .seconds_left = done < total ? pace->seconds_left : -1};
}

static void *tick(void *argument) {
    tn_progress *progress = argument;
    stretch pace = {0};
    pthread_mutex_lock(&progress->lock);
    while (progress->is_running) {
        double now = tn_now(), seconds, fraction = modf(now + TICK_SECONDS, &seconds);
        tn_progress_report report = measure(progress, &pace, now);
        if (now >= progress->due && !progress->is_typed) {
            progress->fn(progress->listener, &report);
            progress->is_shown = true;
        }
        pthread_cond_clockwait(&progress->stopped, &progress->lock, CLOCK_MONOTONIC,
                               &(struct timespec){(time_t)seconds, (long)(fraction * 1e9)});
    }
    pthread_mutex_unlock(&progress->lock);
    return NULL;
}

void tn_progress_start(tn_progress *progress) {
    if (!progress->fn) return;
    pthread_mutex_lock(&progress->lock);
    progress->begun = tn_now();
    progress->due = progress->begun + QUIET_SECONDS;
    /* If the system refuses the thread, the run goes on without reports. */
    progress->is_running = pthread_create(&progress->thread, NULL, tick, progress) == 0;
    pthread_mutex_unlock(&progress->lock);
}

void tn_progress_stop(tn_progress *progress) {
    if (!progress->is_running) return;
    tn_progress_pause(progress);
    progress->is_running = false;
    pthread_cond_signal(&progress->stopped);
    tn_progress_resume(progress);
    pthread_join(progress->thread, NULL);
}

void tn_progress_reset(tn_progress *progress) {
    progress->phase = NULL;
    progress->inputs.done = progress->inputs.total = 0;
    progress->spills.done = progress->spills.total = 0;
    progress->written = 0;
    progress->has_stream = progress->is_typed = false;
}

void tn_progress_pause(tn_progress *progress) {
    if (!progress->fn) return;
    pthread_mutex_lock(&progress->lock);
    if (progress->is_shown) progress->fn(progress->listener, NULL);
    progress->is_shown = false;
}

void tn_progress_resume(tn_progress *progress) {
    if (!progress->fn) return;
    progress->due = tn_now() + QUIET_SECONDS;
    pthread_mutex_unlock(&progress->lock);
}

void tn_progress_expect(tn_progress *progress, int fd) {
    struct stat about;
    if (!progress->fn || fstat(fd, &about) != 0) return;
    if (S_ISREG(about.st_mode))
        progress->inputs.total += (uint64_t)about.st_size;
    else
        progress->has_stream = true;
    if (isatty(fd)) progress->is_typed = true;
}
