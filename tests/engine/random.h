/* random.h: a seeded generator, the same on every machine. */
#ifndef TEST_RANDOM_H
#define TEST_RANDOM_H

#include <stddef.h>
#include <stdint.h>

static inline size_t random_below(uint64_t *state, size_t bound) {
    *state = *state * 6364136223846793005 + 1442695040888963407;
    return (size_t)(*state >> 33) % bound;
}

#endif
