/* The default budget in a container, and how a budget is divided. */
#include "base/limits.h"
#include "base/machine.h"
#include "testing.h"

#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

static int enter_new_folder(void **state) {
    char *folder = *state = strdup(P_tmpdir "/tenon-test-XXXXXX");
    return !folder || !mkdtemp(folder) || chdir(folder);
}

static int remove_entry(const char *path, const struct stat *about, int type, struct FTW *place) {
    (void)about, (void)type, (void)place;
    return remove(path);
}

static int remove_folder(void **state) {
    int failed = chdir("/") || nftw(*state, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
    free(*state);
    return failed;
}

static void write_file(const char *path, const char *text) {
    char folder[128];
    for (const char *slash = path; (slash = strchr(slash + 1, '/'));) {
        snprintf(folder, sizeof folder, "%.*s", (int)(slash - path), path);
        mkdir(folder, 0700);
    }
    FILE *file = fopen(path, "w");
    assert_non_null(file);
    fputs(text, file);
    fclose(file);
}

static void assert_limits(size_t memory, size_t cores) {
    tn_container limits = tn_container_limits("membership", "groups");
    assert_int_equal(limits.memory, memory);
    assert_int_equal(limits.cores, cores);
}

static void the_tightest_ancestor_sets_the_limit(void **state) {
    (void)state;
    assert_limits(SIZE_MAX, SIZE_MAX);
    write_file("membership", "0::/pod/job\n");
    write_file("groups/pod/job/memory.max", "max\n");
    write_file("groups/pod/job/cpu.max", "max 100000\n");
    assert_limits(SIZE_MAX, SIZE_MAX);
    write_file("groups/pod/memory.max", "536870912\n");
    write_file("groups/pod/cpu.max", "250000 100000\n");
    write_file("groups/memory.max", "1073741824\n");
    assert_limits(512 * TN_MIB, 3);
}

/* A container sees its own group at the root, under whatever path the host gave it. */
static void the_first_version_of_control_groups_is_read(void **state) {
    (void)state;
    write_file("membership", "5:memory:/docker/abc\n4:cpu,cpuacct:/docker/abc\n1:name=systemd:/\n");
    write_file("groups/memory/memory.limit_in_bytes", "268435456\n");
    write_file("groups/cpu,cpuacct/cpu.cfs_quota_us", "-1\n");
    write_file("groups/cpu,cpuacct/cpu.cfs_period_us", "100000\n");
    assert_limits(256 * TN_MIB, SIZE_MAX);
    write_file("groups/cpu,cpuacct/cpu.cfs_quota_us", "50000\n");
    assert_limits(256 * TN_MIB, 1);
}

static void every_budget_leaves_the_join_a_good_share(void **state) {
    (void)state;
    for (size_t memory = TN_MIN_MEMORY; memory < 1024 * 1024 * TN_MIB; memory += memory / 7) {
        for (size_t threads = 1; threads < 1000; threads *= 3) {
            tn_limits limits = tn_limits_from((tn_resources){.memory = memory, .threads = threads});
            assert_in_range(limits.threads, 1, threads);
            assert_in_range(limits.work_mem, memory / 3, limits.allocations);
            tn_resources raised = limits.asked;
            for (int step = 0; step < 40; step++) raised = tn_resources_raised(raised);
            assert_true(tn_limits_from(raised).work_mem >= 2 * limits.work_mem);
        }
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(the_tightest_ancestor_sets_the_limit, enter_new_folder,
                                        remove_folder),
        cmocka_unit_test_setup_teardown(the_first_version_of_control_groups_is_read,
                                        enter_new_folder, remove_folder),
        cmocka_unit_test(every_budget_leaves_the_join_a_good_share),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
