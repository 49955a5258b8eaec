/* tenon_cancel, from another thread, in runs that would otherwise never end. */
#include "tenon.h"
#include "testing.h"

#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define PATIENCE_SECONDS 100 /* until the test counts as hung */
#define ROWS 300000

static char folder[] = P_tmpdir "/tenon-test-XXXXXX";

static int make_files(void **state) {
    (void)state;
    alarm(PATIENCE_SECONDS);
    FILE *file = mkdtemp(folder) && chdir(folder) == 0 ? fopen("ones.csv", "w") : NULL;
    if (!file) return 1;
    fputs("k,n\n", file);
    for (int row = 0; row < ROWS; row++) fprintf(file, "1,%d\n", row);
    return fclose(file) || mkfifo("pipe", 0600);
}

static int remove_files(void **state) {
    (void)state;
    return unlink("ones.csv") || unlink("pipe") || chdir("/") || rmdir(folder);
}

static void *cancel_soon(void *query) {
    usleep(100000);
    tenon_cancel(query);
    return NULL;
}

/* `options` are names and values, up to a NULL name. */
static tenon_query *join_of(const char *left, const char *const *options) {
    tenon_query *query = tenon_query_new();
    assert_int_equal(tenon_add_input(query, left), TENON_OK);
    assert_int_equal(tenon_add_input(query, "ones.csv"), TENON_OK);
    assert_int_equal(tenon_set(query, "on", "k"), TENON_OK);
    for (; *options; options += 2)
        assert_int_equal(tenon_set(query, options[0], options[1]), TENON_OK);
    return query;
}

#define JOIN_OF(left, ...) join_of(left, (const char *[]){__VA_ARGS__, NULL})

static void expect_cancelled(tenon_query *query) {
    assert_int_equal(tenon_run(query), TENON_CANCELLED);
    assert_string_equal(tenon_message(query), "cancelled");
    assert_int_not_equal(access("out.csv.gz", F_OK), 0);
}

static void cancel_while_it_runs(tenon_query *query) {
    pthread_t thread;
    assert_int_equal(pthread_create(&thread, NULL, cancel_soon, query), 0);
    expect_cancelled(query);
    pthread_join(thread, NULL);
    tenon_query_free(query);
}

static void test_before_the_run(void **state) {
    (void)state;
    tenon_query *query = JOIN_OF("ones.csv", "output", "out.csv.gz");
    tenon_cancel(query);
    expect_cancelled(query);
    tenon_query_free(query);
}

static void test_every_algorithm(void **state) {
    (void)state;
    const char *algorithms[] = {"hash", "grace", "merge", "nested-loop", "block-nested-loop", NULL};
    for (const char **name = algorithms; *name; name++) {
        cancel_while_it_runs(JOIN_OF("ones.csv", "algorithm", *name, "output", "out.csv.gz"));
        cancel_while_it_runs(JOIN_OF("ones.csv", "algorithm", *name, "output", "out.csv.gz",
                                     "work-mem", "64K", "unordered", NULL));
#ifdef TN_WITH_SQL
        cancel_while_it_runs(JOIN_OF("ones.csv", "algorithm", *name, "output", "out.csv.gz", "when",
                                     "l.n + r.n < 0"));
#endif
    }
}

static void test_a_pipe_that_nobody_opens(void **state) {
    (void)state;
    cancel_while_it_runs(JOIN_OF("pipe", "output", "out.csv.gz"));
    cancel_while_it_runs(JOIN_OF("ones.csv", "output", "pipe"));
}

static void test_a_pipe_that_stalls(void **state) {
    (void)state;
    int other_end = open("pipe", O_RDWR);
    assert_int_equal(write(other_end, "k\n1\n", 4), 4);
    cancel_while_it_runs(JOIN_OF("pipe", "output", "out.csv.gz"));
    cancel_while_it_runs(JOIN_OF("ones.csv", "output", "pipe"));
    close(other_end);
}

#ifdef TN_WITH_SQL
static void test_sql(void **state) {
    (void)state;
    const char *queries[] = {
        "select count(*) from generate_series(1, 1000000000000)",
        "select n from generate_series(1, 1000000000000) n order by -n limit 1",
        "select a.n from 'ones.csv' a, 'ones.csv' b where a.n + b.n < 0 limit 1",
        "select count(*) from 'ones.csv' a join 'ones.csv' b on a.n + b.n < 0",
        "create table t as select 1 from 'ones.csv' a, 'ones.csv' b",
        NULL};
    for (const char **text = queries; *text; text++) {
        tenon_query *query = tenon_sql_new();
        assert_int_equal(tenon_add_input(query, *text), TENON_OK);
        assert_int_equal(tenon_set(query, "output", "out.csv.gz"), TENON_OK);
        cancel_while_it_runs(query);
    }
}
#endif

typedef struct {
    tenon_query *query;
    int reports, clearings;
    tenon_progress last;
} listener;

static void listen_and_cancel(void *data, const tenon_progress *progress) {
    listener *self = data;
    self->reports += progress != NULL;
    self->clearings += !progress;
    if (progress) self->last = *progress;
    tenon_cancel(self->query);
}

static void test_from_a_report_of_progress(void **state) {
    (void)state;
    listener self = {.query = JOIN_OF("ones.csv", "algorithm", "hash", "output", "/dev/null")};
    tenon_on_progress(self.query, listen_and_cancel, &self);
    expect_cancelled(self.query);
    assert_true(self.reports >= 1 && self.clearings == 1);
    assert_true(self.last.seconds >= 1 && self.last.done > 0 && self.last.total > 2 * ROWS);
    tenon_query_free(self.query);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_before_the_run),
        cmocka_unit_test(test_every_algorithm),
        cmocka_unit_test(test_a_pipe_that_nobody_opens),
        cmocka_unit_test(test_a_pipe_that_stalls),
#ifdef TN_WITH_SQL
        cmocka_unit_test(test_sql),
#endif
        cmocka_unit_test(test_from_a_report_of_progress),
    };
    return cmocka_run_group_tests(tests, make_files, remove_files);
}
