#include "injector.h"

#include "base/bytes.h"
#include "base/context.h"

#include <errno.h>
#include <execinfo.h>
#include <fcntl.h>
#include <glob.h>
#include <iconv.h>
#include <poll.h>
#include <stdarg.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#ifdef TN_WITH_SQL
#include <pg_query.h>
#endif

/* CMakeLists.txt gives the linker the name in each line that starts with this. */
// NOLINTBEGIN(bugprone-macro-parentheses)
#define WRAP(name, type, ...)                                                                      \
    type real_##name(__VA_ARGS__) __asm__("__real_" #name);                                        \
    type wrap_##name(__VA_ARGS__) __asm__("__wrap_" #name);                                        \
    type wrap_##name(__VA_ARGS__)
// NOLINTEND(bugprone-macro-parentheses)

#define SITE_DEPTH 7
#define SEED_BYTE 0x5a
#define DESCRIPTORS_SEEN 64

static fault plan;
static atomic_size_t calls;
static atomic_uint broken_kind;
static const char *_Atomic spoiled, *_Atomic cause;
static atomic_long blocks, mapped_bytes, handles, threads;
static _Thread_local bool is_exempt;

void arm(fault next) {
    plan = next;
    calls = 0;
    broken_kind = 0;
    spoiled = cause = NULL;
}

fault_record disarm(void) {
    plan = (fault){0};
    return (fault_record){calls, spoiled, cause};
}

const char *spoiled_function(void) { return spoiled ? spoiled : "nothing"; }

holdings current_holdings(void) {
    holdings now = {blocks, mapped_bytes, handles, threads, 0};
    struct pollfd all[DESCRIPTORS_SEEN];
    for (int fd = 0; fd < DESCRIPTORS_SEEN; fd++) all[fd] = (struct pollfd){.fd = fd};
    if (poll(all, DESCRIPTORS_SEEN, 0) < 0) abort();
    for (int fd = 0; fd < DESCRIPTORS_SEEN; fd++) now.descriptors += !(all[fd].revents & POLLNVAL);
    return now;
}

static uint64_t site_of_call(void) {
    void *callers[SITE_DEPTH];
    const size_t depth = (size_t)backtrace(callers, SITE_DEPTH);
    return tn_hash_bytes((tn_text){(const char *)callers, depth * sizeof *callers}, 0);
}

static bool is_due(call_kind kind, const char *wrapper) {
    if (!(plan.kinds & kind) || is_exempt) return false;
    const size_t nth = ++calls;
    if (plan.sites && nth < MOST_CALLS) plan.sites[nth] = site_of_call();
    if (nth != plan.nth) return plan.effect == FAIL_FROM_THEN_ON && broken_kind == kind;
    spoiled = wrapper + strlen("wrap_");
    broken_kind = kind;
    if (plan.effect != MEDDLE) return true;
    is_exempt = true;
    plan.meddle();
    is_exempt = false;
    return false;
}

static bool fails(call_kind kind, const char *wrapper, int error) {
    if (!is_due(kind, wrapper)) return false;
    cause = kind == MEMORY_CALLS ? "memory" : strerrordesc_np(error);
    errno = error;
    return true;
}

static bool transfer_fails(call_kind kind, const char *wrapper, int error, size_t *size) {
    if (plan.effect != CUT_SHORT) return fails(kind, wrapper, error);
    if (is_due(kind, wrapper)) *size -= *size / 2;
    return false;
}

#define FAILS(kind, error) fails(kind, __func__, error)
#define LACKS_MEMORY() FAILS(MEMORY_CALLS, ENOMEM)

static void *counted(atomic_long *count, void *made) {
    *count += made != NULL;
    return made;
}

/* The same for every run, so that the nth call is the same one when a failure is looked into. */
WRAP(arc4random_buf, void, void *to, size_t size) { memset(to, SEED_BYTE, size); }

/* The heap */

WRAP(malloc, void *, size_t size) {
    return LACKS_MEMORY() ? NULL : counted(&blocks, real_malloc(size));
}

WRAP(calloc, void *, size_t count, size_t size) {
    return LACKS_MEMORY() ? NULL : counted(&blocks, real_calloc(count, size));
}

WRAP(aligned_alloc, void *, size_t alignment, size_t size) {
    return LACKS_MEMORY() ? NULL : counted(&blocks, real_aligned_alloc(alignment, size));
}

WRAP(realloc, void *, void *old, size_t size) {
    if (LACKS_MEMORY()) return NULL;
    return old ? real_realloc(old, size) : counted(&blocks, real_realloc(NULL, size));
}

WRAP(strdup, char *, const char *text) {
    return LACKS_MEMORY() ? NULL : counted(&blocks, real_strdup(text));
}

TN_PRINTF(2, 3) int wrap_asprintf(char **text, const char *format, ...) __asm__("__wrap_asprintf");
WRAP(asprintf, int, char **text, const char *format, ...) {
    if (LACKS_MEMORY()) return -1;
    va_list arguments;
    va_start(arguments, format);
    int size = vasprintf(text, format, arguments);
    va_end(arguments);
    blocks += size >= 0;
    return size;
}

WRAP(free, void, void *block) {
    blocks -= block != NULL;
    real_free(block);
}

WRAP(mmap64, void *, void *at, size_t size, int access, int flags, int fd, off_t offset) {
    void *pages = LACKS_MEMORY() ? MAP_FAILED : real_mmap64(at, size, access, flags, fd, offset);
    if (pages != MAP_FAILED) mapped_bytes += (long)size;
    return pages;
}

WRAP(munmap, int, void *pages, size_t size) {
    mapped_bytes -= (long)size;
    return real_munmap(pages, size);
}

/* The engine's own allocators. Few of their calls reach the heap, but any of them could. */

#define IS_REFUSED(ctx)                                                                            \
    (LACKS_MEMORY() && ++(ctx)->budget.refusals && tn_fail(ctx, "the test gives no memory"))

WRAP(tn_arena_bytes, char *, tn_context *ctx, tn_arena *arena, size_t size) {
    return IS_REFUSED(ctx) ? NULL : real_tn_arena_bytes(ctx, arena, size);
}

WRAP(tn_arena_zeroed, void *, tn_context *ctx, tn_arena *arena, size_t size) {
    return IS_REFUSED(ctx) ? NULL : real_tn_arena_zeroed(ctx, arena, size);
}

WRAP(tn_arena_string, char *, tn_context *ctx, tn_arena *arena, tn_text text) {
    return IS_REFUSED(ctx) ? NULL : real_tn_arena_string(ctx, arena, text);
}

TN_PRINTF(3, 4)
char *wrap_tn_arena_printf(tn_context *ctx, tn_arena *arena, const char *format,
                           ...) __asm__("__wrap_tn_arena_printf");
WRAP(tn_arena_printf, char *, tn_context *ctx, tn_arena *arena, const char *format, ...) {
    if (IS_REFUSED(ctx)) return NULL;
    char text[16 * TN_KIB];
    va_list arguments;
    va_start(arguments, format);
    if (vsnprintf(text, sizeof text, format, arguments) >= (int)sizeof text) abort();
    va_end(arguments);
    return real_tn_arena_string(ctx, arena, tn_text_of(text));
}

WRAP(tn_grown, void *, tn_context *ctx, void *items, size_t count, size_t size) {
    return IS_REFUSED(ctx) ? NULL : real_tn_grown(ctx, items, count, size);
}

WRAP(tn_charge, tn_status, tn_context *ctx, size_t size) {
    return IS_REFUSED(ctx) ? TN_FAILED : real_tn_charge(ctx, size);
}

/* Pages that are kept for the next query would look like a leak. */
WRAP(tn_pages_give, void, char *pages, size_t size, size_t most_kept) {
    (void)most_kept;
    real_tn_pages_give(pages, size, 0);
}

#ifdef TN_WITH_SQL
/* libpg_query does not survive a refusal. So the engine makes sure of the room beforehand, and that
 * is what gets refused here. */

WRAP(pg_query_scan, PgQueryScanResult, const char *text) {
    is_exempt = true;
    PgQueryScanResult result = real_pg_query_scan(text);
    is_exempt = false;
    return result;
}

WRAP(pg_query_parse_protobuf, PgQueryProtobufParseResult, const char *text) {
    is_exempt = true;
    PgQueryProtobufParseResult result = real_pg_query_parse_protobuf(text);
    is_exempt = false;
    return result;
}
#endif

/* What the C library allocates for its caller */

WRAP(open_memstream, FILE *, char **text, size_t *size) {
    return LACKS_MEMORY() ? NULL
                          : counted(&handles, counted(&blocks, real_open_memstream(text, size)));
}

WRAP(fmemopen, FILE *, void *bytes, size_t size, const char *mode) {
    return LACKS_MEMORY() ? NULL : counted(&handles, real_fmemopen(bytes, size, mode));
}

WRAP(fopencookie, FILE *, void *cookie, const char *mode, cookie_io_functions_t functions) {
    return LACKS_MEMORY() ? NULL : counted(&handles, real_fopencookie(cookie, mode, functions));
}

/* Never spoiled: the engine reads a container's limits with it, and only once a second. */
WRAP(fopen64, FILE *, const char *path, const char *mode) {
    return counted(&handles, real_fopen64(path, mode));
}

WRAP(fclose, int, FILE *file) {
    handles--;
    return real_fclose(file);
}

WRAP(iconv_open, iconv_t, const char *to, const char *from) {
    iconv_t conversion = LACKS_MEMORY() ? MAP_FAILED : real_iconv_open(to, from);
    handles += conversion != MAP_FAILED;
    return conversion;
}

WRAP(iconv_close, int, iconv_t conversion) {
    handles--;
    return real_iconv_close(conversion);
}

WRAP(glob64, int, const char *pattern, int flags, int (*stop)(const char *, int), glob_t *found) {
    if (LACKS_MEMORY()) return GLOB_NOSPACE;
    if (FAILS(OPEN_CALLS, EMFILE) && stop(".", errno)) return GLOB_ABORTED;
    int result = real_glob64(pattern, flags, stop, found);
    handles += found->gl_pathv != NULL;
    return result;
}

WRAP(globfree64, void, glob_t *found) {
    handles -= found->gl_pathv != NULL;
    real_globfree64(found);
}

/* Files */

WRAP(open64, int, const char *path, int flags, ...) {
    const bool is_unnamed = (flags & O_TMPFILE) == O_TMPFILE;
    if (is_unnamed && plan.lacks_unnamed_files) return errno = EOPNOTSUPP, -1;
    va_list arguments;
    va_start(arguments, flags);
    mode_t mode = is_unnamed || flags & O_CREAT ? va_arg(arguments, mode_t) : 0;
    va_end(arguments);
    return FAILS(OPEN_CALLS, EMFILE) ? -1 : real_open64(path, flags, mode);
}

WRAP(fcntl64, int, int fd, int command, ...) {
    va_list arguments;
    va_start(arguments, command);
    long argument = va_arg(arguments, long);
    va_end(arguments);
    if (command == F_DUPFD_CLOEXEC && FAILS(OPEN_CALLS, EMFILE)) return -1;
    return real_fcntl64(fd, command, argument);
}

WRAP(read, ssize_t, int fd, void *to, size_t size) {
    return transfer_fails(READ_CALLS, __func__, EIO, &size) ? -1 : real_read(fd, to, size);
}

WRAP(pread64, ssize_t, int fd, void *to, size_t size, off_t at) {
    return transfer_fails(READ_CALLS, __func__, EIO, &size) ? -1 : real_pread64(fd, to, size, at);
}

WRAP(write, ssize_t, int fd, const void *from, size_t size) {
    return transfer_fails(WRITE_CALLS, __func__, ENOSPC, &size) ? -1 : real_write(fd, from, size);
}

WRAP(pwrite64, ssize_t, int fd, const void *from, size_t size, off_t at) {
    if (transfer_fails(WRITE_CALLS, __func__, ENOSPC, &size)) return -1;
    return real_pwrite64(fd, from, size, at);
}

#define LACKS_SPACE() (plan.effect != CUT_SHORT && FAILS(WRITE_CALLS, ENOSPC))

WRAP(fallocate64, int, int fd, int mode, off_t at, off_t size) {
    return LACKS_SPACE() ? -1 : real_fallocate64(fd, mode, at, size);
}

WRAP(ftruncate64, int, int fd, off_t size) {
    return LACKS_SPACE() ? -1 : real_ftruncate64(fd, size);
}

/* The test has no use for the wait. */
WRAP(fdatasync, int, int fd) {
    (void)fd;
    return LACKS_SPACE() ? -1 : 0;
}

WRAP(linkat, int, int folder, const char *from, int to_folder, const char *to, int flags) {
    return FAILS(NAMING_CALLS, EDQUOT) ? -1 : real_linkat(folder, from, to_folder, to, flags);
}

WRAP(rename, int, const char *from, const char *to) {
    return FAILS(NAMING_CALLS, EDQUOT) ? -1 : real_rename(from, to);
}

/* Threads */

WRAP(pthread_create, int, pthread_t *thread, const pthread_attr_t *attributes, void *(*run)(void *),
     void *argument) {
    if (FAILS(THREAD_CALLS, EAGAIN)) return EAGAIN;
    int error = real_pthread_create(thread, attributes, run, argument);
    threads += !error;
    return error;
}

WRAP(pthread_join, int, pthread_t thread, void **result) {
    threads--;
    return real_pthread_join(thread, result);
}

WRAP(pthread_tryjoin_np, int, pthread_t thread, void **result) {
    const int error = real_pthread_tryjoin_np(thread, result);
    threads -= !error;
    return error;
}
