/* common.h: the status type and the few helpers that every module uses. */
#ifndef TN_COMMON_H
#define TN_COMMON_H

#include <assert.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

typedef enum {
    TN_OK,
    TN_FAILED, /* the context holds the message */
    TN_STOP,   /* the consumer wants no more rows; not an error */
} tn_status;

typedef struct tn_context tn_context;

/* Bytes that belong to someone else; not NUL-terminated. */
typedef struct {
    const char *data;
    size_t size;
} tn_text;

#define TN_CHECKED __attribute__((warn_unused_result))
#define TN_PRINTF(string, first) __attribute__((format(printf, string, first)))
#define TN_ALWAYS_INLINE inline __attribute__((always_inline))
#define TN_LIKELY(test) __builtin_expect(!!(test), 1)
#define TN_UNLIKELY(test) __builtin_expect(!!(test), 0)
#define TN_COUNT(array) (sizeof(array) / sizeof(*(array)))

/* For a function of plain loops over whole batches: it is also compiled for wider vectors, and the
 * loader picks the version that the processor runs. */
#if defined(__x86_64__) && __GNUC__ >= 12 && !defined(TN_SANITIZED)
#define TN_VECTORISED                                                                              \
    __attribute__((target_clones("arch=x86-64-v4", "arch=x86-64-v3", "default"),                   \
                   optimize("vect-cost-model=dynamic")))
#else
#define TN_VECTORISED
#endif

/* For functions that hold nothing that needs releasing. */
#define TN_TRY(call)                                                                               \
    do {                                                                                           \
        tn_status tried = (call);                                                                  \
        if (tried != TN_OK) return tried;                                                          \
    } while (0)

#define TN_KIB ((size_t)1 << 10)
#define TN_MIB ((size_t)1 << 20)
#define TN_PAGE (4 * TN_KIB)
#define TN_CACHE_LINE 64

/* Every buffer is followed by this many bytes that may be read and overwritten, so that short
 * copies and vector loads need no tail loop. */
#define TN_SLACK 64

static inline size_t tn_min(size_t a, size_t b) { return a < b ? a : b; }
static inline size_t tn_max(size_t a, size_t b) { return a > b ? a : b; }

/* `high` wins if the bounds cross. */
static inline size_t tn_clamp(size_t value, size_t low, size_t high) {
    return tn_min(tn_max(value, low), high);
}

static inline size_t tn_round_up(size_t value, size_t step) {
    return (value + step - 1) / step * step;
}

static inline size_t tn_power_of_two_below(size_t value) {
    return (size_t)1 << (63 - __builtin_clzll(value | 1));
}

static inline uint64_t tn_load64(const void *from) {
    uint64_t value;
    memcpy(&value, from, sizeof value);
    return value;
}

static inline uint32_t tn_load32(const void *from) {
    uint32_t value;
    memcpy(&value, from, sizeof value);
    return value;
}

static inline void tn_store64(void *to, uint64_t value) { memcpy(to, &value, sizeof value); }
static inline void tn_store32(void *to, uint32_t value) { memcpy(to, &value, sizeof value); }

/* Copies between buffers with slack, and returns the end of the copy. What it reads past the end
 * is never used, but a thread sanitizer cannot know that. */
static TN_ALWAYS_INLINE char *tn_copy(char *to, tn_text from) {
#ifndef TN_SANITIZED
    if (TN_LIKELY(from.size <= TN_SLACK)) {
        memcpy(to, from.data, TN_SLACK / 2);
        /* The second half overlaps the first, so as to touch no cache line that is not needed. */
        size_t second = from.size > TN_SLACK / 2 ? from.size - TN_SLACK / 2 : 0;
        memcpy(to + second, from.data + second, TN_SLACK / 2);
        return to + from.size;
    }
#endif
    memcpy(to, from.data, from.size);
    return to + from.size;
}

static inline tn_text tn_text_of(const char *string) { return (tn_text){string, strlen(string)}; }

static inline tn_text tn_text_after(tn_text text, size_t count) {
    return (tn_text){text.data + count, text.size - count};
}

/* Empty, and followed by slack. */
static inline tn_text tn_no_text(void) {
    static const char slack[TN_SLACK];
    return (tn_text){slack, 0};
}

/* These two need no slack. The order is that of bytes: below, at or above 0. */
static inline bool tn_same_text(tn_text a, tn_text b) {
    return a.size == b.size && (!a.size || memcmp(a.data, b.data, a.size) == 0);
}

static inline int tn_text_order(tn_text a, tn_text b) {
    int order = memcmp(a.data, b.data, tn_min(a.size, b.size));
    return order ? order : (a.size > b.size) - (a.size < b.size);
}

#endif
