#include "interrupt.h"

#include "progress_bar.h"

#include <signal.h>
#include <stdatomic.h>
#include <unistd.h>

#define GRACE_SECONDS 3 /* for a run that waits where it cannot be cancelled */

static const int signals[] = {SIGINT, SIGTERM, SIGHUP, 0};
static tenon_query *_Atomic running;
static atomic_int caught;

static void die(int unused) {
    (void)unused;
    clear_progress_bar();
    signal(caught, SIG_DFL);
    kill(getpid(), caught);
}

static void interrupt(int number) {
    tenon_query *query = running;
    if (atomic_exchange(&caught, number) || !query) {
        die(number);
        return;
    }
    tenon_cancel(query);
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = die}, NULL);
    alarm(GRACE_SECONDS);
}

void catch_interrupts(tenon_query *query) {
    running = query;
    for (const int *number = signals; *number; number++) {
        struct sigaction before;
        if (sigaction(*number, NULL, &before) == 0 && before.sa_handler != SIG_IGN)
            sigaction(*number, &(struct sigaction){.sa_handler = interrupt}, NULL);
    }
}

bool take_interrupt(void) {
    if (caught != SIGINT) return false;
    alarm(0);
    caught = 0;
    return true;
}

void release_interrupts(void) {
    running = NULL;
    if (caught) die(caught);
}
