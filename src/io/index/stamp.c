#include "io/index/stamp.h"

#include <errno.h>
#include <time.h>

#define SECOND UINT64_C(1000000000)

/* With a margin: the kernel's tick is 10 ms at most, and that of whole seconds 2 s. */
#define FINE_TICK (SECOND / 40)
#define COARSE_TICK (2 * SECOND + FINE_TICK)

static uint64_t nanoseconds(struct timespec time) {
    return (uint64_t)time.tv_sec * SECOND + (uint64_t)time.tv_nsec;
}

tn_stamp tn_stamp_of(const struct stat *about) {
    return (tn_stamp){about->st_dev, about->st_ino, (uint64_t)about->st_size,
                      nanoseconds(about->st_mtim), nanoseconds(about->st_ctim)};
}

void tn_stamp_await_tick(tn_stamp stamp) {
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    const uint64_t tick = stamp.changed % SECOND ? FINE_TICK : COARSE_TICK,
                   age = nanoseconds(now) - tn_min(stamp.changed, nanoseconds(now));
    if (age >= tick) return;
    struct timespec left = {(time_t)((tick - age) / SECOND), (long)((tick - age) % SECOND)};
    while (nanosleep(&left, &left) != 0 && errno == EINTR) continue;
}
