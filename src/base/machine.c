#include "base/machine.h"

#include <linux/limits.h>
#include <linux/magic.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/statfs.h>
#include <time.h>
#include <unistd.h>

/* The positive number that is word `index` of a file; 0 for "max", -1 or no such file. */
static size_t number_in(const char *folder, const char *name, int index) {
    char path[2 * PATH_MAX], line[64];
    snprintf(path, sizeof path, "%s/%s", folder, name);
    FILE *file = fopen(path, "re");
    if (!file) return 0;
    long long number = 0;
    char *next = fgets(line, sizeof line, file);
    for (int word = 0; next && word <= index; word++) number = strtoll(next, &next, 10);
    fclose(file);
    return number > 0 ? (size_t)number : 0;
}

static void tighten(tn_container *limits, const char *group, bool unified) {
    size_t memory = number_in(group, unified ? "memory.max" : "memory.limit_in_bytes", 0);
    if (memory) limits->memory = tn_min(limits->memory, memory);
    size_t quota = number_in(group, unified ? "cpu.max" : "cpu.cfs_quota_us", 0);
    size_t period =
        quota ? number_in(group, unified ? "cpu.max" : "cpu.cfs_period_us", unified) : 0;
    if (period) limits->cores = tn_min(limits->cores, (quota + period - 1) / period);
}

tn_container tn_container_limits(const char *membership, const char *root) {
    tn_container limits = {SIZE_MAX, SIZE_MAX};
    FILE *file = fopen(membership, "re");
    if (!file) return limits;
    char line[PATH_MAX], group[PATH_MAX];
    while (fgets(line, sizeof line, file)) { /* "id:controllers:/path" */
        char *rest = line;
        strsep(&rest, ":");
        const char *controllers = strsep(&rest, ":");
        const char *path = strsep(&rest, "\n");
        if (!path) continue;
        bool unified = !*controllers;
        if (!unified && !strstr(controllers, "memory") && !strstr(controllers, "cpu")) continue;
        snprintf(group, sizeof group, "%s/%s%s/", root, controllers, path);
        char *top = group + tn_min(strlen(root) + 1 + strlen(controllers), strlen(group));
        for (char *slash; (slash = strrchr(top, '/'));) {
            *slash = '\0';
            tighten(&limits, group, unified);
        }
    }
    fclose(file);
    return limits;
}

/* Reading them takes longer than a small join, so they are trusted until the next second. */
static tn_container own_container(void) {
    static _Atomic time_t read_at = -1;
    static atomic_size_t memory, cores;
    time_t now = time(NULL);
    if (read_at != now) {
        tn_container limits = tn_container_limits("/proc/self/cgroup", "/sys/fs/cgroup");
        memory = limits.memory;
        cores = limits.cores;
        read_at = now;
    }
    return (tn_container){memory, cores};
}

/* What a limit leaves, given the word of statm that counts against it. That is read only once, so
 * that a query's own memory does not shrink its budget. */
static size_t left_under(int resource, int word, atomic_size_t *taken) {
    struct rlimit limit;
    if (getrlimit(resource, &limit) != 0 || limit.rlim_cur == RLIM_INFINITY) return SIZE_MAX;
    if (!*taken) *taken = number_in("/proc/self", "statm", word) * (size_t)getpagesize();
    return limit.rlim_cur - tn_min(*taken, limit.rlim_cur);
}

size_t tn_machine_address_space(void) {
    static atomic_size_t mapped, writable;
    return tn_min(left_under(RLIMIT_AS, 0, &mapped), left_under(RLIMIT_DATA, 5, &writable));
}

size_t tn_machine_memory(void) {
    size_t memory = (size_t)sysconf(_SC_PHYS_PAGES) * (size_t)sysconf(_SC_PAGESIZE);
    return tn_min(tn_min(memory, tn_machine_address_space()), own_container().memory);
}

size_t tn_machine_cores(void) {
    cpu_set_t allowed;
    long cores = sched_getaffinity(0, sizeof allowed, &allowed) == 0
                     ? CPU_COUNT(&allowed)
                     : sysconf(_SC_NPROCESSORS_ONLN);
    return tn_clamp((size_t)cores, 1, own_container().cores);
}

const char *tn_machine_temp_dir(void) {
    const char *chosen = getenv("TMPDIR");
    if (chosen && *chosen) return chosen;
    struct statfs tmp;
    return statfs("/tmp", &tmp) == 0 && tmp.f_type != TMPFS_MAGIC ? "/tmp" : "/var/tmp";
}
