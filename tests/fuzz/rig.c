#include "rig.h"

#include <dirent.h>
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <iconv.h>
#include <linux/landlock.h>
#include <sanitizer/common_interface_defs.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <unistd.h>

#define ALL_ACCESS (2 * LANDLOCK_ACCESS_FS_MAKE_SYM - 1) /* of Landlock's first version */
#define READ_ACCESS (LANDLOCK_ACCESS_FS_READ_FILE | LANDLOCK_ACCESS_FS_READ_DIR)
#define PATIENCE_MICROSECONDS 300000 /* of processor time */
#define NO_SANDBOX 69                /* an exit status that run.py knows */

static int home, tables; /* libFuzzer's paths are relative to the first */
static _Atomic(tenon_query *) running;

void rig_fail(const char *file, int line, const char *condition) {
    fprintf(stderr, "%s:%d: not so: %s\n", file, line, condition);
    abort();
}

static void cancel_run(int number) {
    (void)number;
    tenon_query *query = running;
    if (query) tenon_cancel(query);
}

static int open_folder(int parent, const char *path) {
    REQUIRE(mkdirat(parent, path, 0777) == 0 || errno == EEXIST);
    int fd = openat(parent, path, O_RDONLY | O_DIRECTORY);
    REQUIRE(fd >= 0);
    return fd;
}

static void allow(long rules, int folder, uint64_t access) {
    struct landlock_path_beneath_attr rule = {access, folder};
    REQUIRE(syscall(SYS_landlock_add_rule, rules, LANDLOCK_RULE_PATH_BENEATH, &rule, 0) == 0);
    close(folder);
}

/* What is otherwise loaded on first use. */
static void load_helpers(void) {
    static iconv_t converters[2];
    char name[64];
    __sanitizer_symbolize_pc(__builtin_return_address(0), "%f", name, sizeof name);
    dlopen("libisal.so.2", RTLD_NOW);
    converters[0] = iconv_open("UTF-8", "latin1");
    converters[1] = iconv_open("UTF-8", "utf-16");
}

void rig_confine(const char *program) {
    char path[4096];
    snprintf(path, sizeof path, "%s.work", program);
    const int work = open_folder(AT_FDCWD, path);
    tables = open_folder(work, "tables");
    home = open(".", O_PATH);
    REQUIRE(dup2(open("/dev/null", O_RDONLY), STDIN_FILENO) >= 0);
    REQUIRE(dup2(memfd_create("output", 0), STDOUT_FILENO) >= 0);
    sigaction(SIGPROF, &(struct sigaction){.sa_handler = cancel_run, .sa_flags = SA_RESTART}, NULL);
    load_helpers();

    const struct landlock_ruleset_attr handled = {.handled_access_fs = ALL_ACCESS};
    const long rules = syscall(SYS_landlock_create_ruleset, &handled, sizeof handled, 0);
    if (rules < 0) {
        perror("fuzzing needs Landlock, to keep it from other files");
        exit(NO_SANDBOX);
    }
    allow(rules, work, ALL_ACCESS);
    allow(rules, open("/proc/self", O_PATH), READ_ACCESS); /* for the sanitizers */
    REQUIRE(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0);
    REQUIRE(syscall(SYS_landlock_restrict_self, rules, 0) == 0);
    REQUIRE(open(program, O_RDONLY) < 0 && errno == EACCES);
    rig_remove_files();
}

tn_text rig_next_part(tn_text *rest) {
    const char *end = memchr(rest->data, '\x1e', rest->size);
    const tn_text part = {rest->data, end ? (size_t)(end - rest->data) : rest->size};
    *rest = end ? (tn_text){end + 1, rest->size - part.size - 1} : (tn_text){0};
    return part;
}

void rig_write(const char *name, tn_text bytes) {
    unlinkat(tables, name, 0); /* ext4 would flush a file that is truncated */
    int fd = openat(tables, name, O_WRONLY | O_CREAT, 0666);
    REQUIRE(write(fd, bytes.data, bytes.size) == (ssize_t)bytes.size);
    close(fd);
}

static tn_text read_all(int fd) {
    const size_t size = fd < 0 ? 0 : (size_t)lseek(fd, 0, SEEK_END);
    char *bytes = calloc(size + 1, 1);
    REQUIRE(bytes && (!size || pread(fd, bytes, size, 0) == (ssize_t)size));
    return (tn_text){bytes, size};
}

tn_text rig_read(const char *name) {
    int fd = openat(tables, name, O_RDONLY);
    tn_text bytes = read_all(fd);
    if (fd >= 0) close(fd);
    return bytes;
}

void rig_remove_files(void) {
    DIR *folder = fdopendir(openat(tables, ".", O_RDONLY));
    REQUIRE(folder);
    for (const struct dirent *entry; (entry = readdir(folder));) unlinkat(tables, entry->d_name, 0);
    closedir(folder);
}

void rig_set(tenon_query *query, const char *name, const char *value) {
    REQUIRE(tenon_set(query, name, value) == TENON_OK);
}

static void drop_note(void *data, const char *note) { (void)data, (void)note; }

static bool is_clean_line(const char *message) {
    for (const char *at = message; *at; at++)
        if ((unsigned char)*at < ' ' || *at == '\x7f') return false;
    return *message != '\0';
}

static int lowest_free_descriptor(void) {
    const int fd = dup(STDIN_FILENO);
    close(fd);
    return fd;
}

outcome rig_run(tenon_query *query) {
    const int descriptor = lowest_free_descriptor();
    rig_set(query, "memory", "64M");
    rig_set(query, "temp-dir", ".");
    tenon_on_note(query, drop_note, NULL);
    REQUIRE(ftruncate(STDOUT_FILENO, 0) == 0 && lseek(STDOUT_FILENO, 0, SEEK_SET) == 0);
    REQUIRE(fchdir(tables) == 0);
    running = query;
    setitimer(ITIMER_PROF, &(struct itimerval){.it_value.tv_usec = PATIENCE_MICROSECONDS}, NULL);
    outcome result = {tenon_run(query), strdup(tenon_message(query)), read_all(STDOUT_FILENO)};
    setitimer(ITIMER_PROF, &(struct itimerval){0}, NULL);
    running = NULL;
    tenon_query_free(query);
    REQUIRE(fchdir(home) == 0);
    REQUIRE(result.status == TENON_OK || is_clean_line(result.message));
    REQUIRE(lowest_free_descriptor() == descriptor);
    return result;
}

void rig_free(outcome *result) {
    free(result->message);
    free((char *)result->output.data);
}

static void show(const char *title, const outcome *result) {
    fprintf(stderr, "== %s: status %d %s\n%.2000s\n", title, result->status, result->message,
            result->output.data);
}

void rig_require_same(const outcome *expected, const outcome *got) {
    if (expected->status == TENON_CANCELLED || got->status == TENON_CANCELLED) return;
    if (expected->status == got->status &&
        (got->status == TENON_OK ? tn_same_text(expected->output, got->output)
                                 : strcmp(expected->message, got->message) == 0))
        return;
    show("expected", expected);
    show("got", got);
    abort();
}
