/* Arrow streams through the public interface: who owns what, for how long, and on which thread. */
#include "tenon.h"
#include "tenon_arrow.h"
#include "testing.h"

#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#define ENDLESS INT64_MAX
#define NAME_SIZE 16

/* A table whose row n has the key n % keys, and the name "row " and n in twelve digits. */
typedef struct {
    int64_t rows, keys, chunk_rows;
    int64_t fails_at;    /* if not 0, the row at which reading fails */
    bool lacks_a_buffer; /* in its arrays of names */
    int64_t next;
    atomic_int open, most_open; /* the stream and its arrays, until they are released */
} source;

/* The names end where a page begins that cannot be read, and the keys are not aligned. */
typedef struct {
    source *from;
    struct ArrowArray columns[2], *list[2];
    const void *buffers[6];
    char *pages;
    size_t size;
} chunk;

static void release_column(struct ArrowArray *array) { array->release = NULL; }
static void release_schema(struct ArrowSchema *schema) { schema->release = NULL; }

static void release_chunk(struct ArrowArray *array) {
    chunk *self = array->private_data;
    self->from->open--;
    munmap(self->pages, self->size);
    free(self);
    array->release = NULL;
}

static void spell(char *name, int64_t row) {
    memcpy(name, "row ", sizeof "row " - 1);
    for (int place = NAME_SIZE; place-- > 4; row /= 10) name[place] = (char)('0' + row % 10);
}

static int get_schema(struct ArrowArrayStream *stream, struct ArrowSchema *schema) {
    (void)stream;
    static struct ArrowSchema key = {"l", "key", .release = release_schema},
                              name = {"u", "name", .release = release_schema},
                              *columns[] = {&key, &name};
    *schema =
        (struct ArrowSchema){"+s", .n_children = 2, .children = columns, .release = release_schema};
    return 0;
}

static int get_next(struct ArrowArrayStream *stream, struct ArrowArray *array) {
    source *from = stream->private_data;
    if (from->fails_at && from->next >= from->fails_at) return EIO;
    const int64_t left = from->rows - from->next,
                  rows = left < from->chunk_rows ? left : from->chunk_rows;
    array->release = NULL;
    if (!rows) return 0;
    const size_t page = (size_t)getpagesize(), readable = ((size_t)rows * 32 / page + 1) * page;
    chunk *self = calloc(1, sizeof *self);
    char *pages =
        mmap(NULL, readable + page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (!self || pages == MAP_FAILED || mprotect(pages + readable, page, PROT_NONE) != 0) abort();
    int32_t *offsets = (int32_t *)pages;
    char *keys = (char *)(offsets + rows + 1) + 1, *names = pages + readable - rows * NAME_SIZE;
    for (int64_t row = 0; row < rows; row++, from->next++) {
        memcpy(keys + row * sizeof row, &(int64_t){from->next % from->keys}, sizeof row);
        spell(names + row * NAME_SIZE, from->next);
        offsets[row + 1] = offsets[row] + NAME_SIZE;
    }
    *self = (chunk){
        from,
        {{rows, .n_buffers = 2, .buffers = self->buffers + 1, .release = release_column},
         {rows, .n_buffers = 3 - from->lacks_a_buffer, .buffers = self->buffers + 3,
          .release = release_column}},
        {&self->columns[0], &self->columns[1]},
        {NULL, NULL, keys, NULL, offsets, names},
        pages,
        readable + page,
    };
    *array = (struct ArrowArray){rows,
                                 .n_buffers = 1,
                                 .n_children = 2,
                                 .buffers = self->buffers,
                                 .children = self->list,
                                 .release = release_chunk,
                                 .private_data = self};
    if (++from->open > from->most_open) from->most_open = from->open;
    return 0;
}

static const char *get_last_error(struct ArrowArrayStream *stream) {
    (void)stream;
    return "the disk is on fire";
}

static void release_stream(struct ArrowArrayStream *stream) {
    ((source *)stream->private_data)->open--;
    stream->release = NULL;
}

static tenon_status add(tenon_query *query, const char *name, source *from, bool in_memory) {
    struct ArrowArrayStream stream = {get_schema, get_next, get_last_error, release_stream, from};
    from->open++;
    tenon_status status = tenon_add_stream(query, name, &stream, in_memory);
    if (stream.release) abort();
    return status;
}

static tenon_query *join_of(source *left, source *right, bool in_memory, const char *on) {
    tenon_query *query = tenon_query_new();
    if (!query || add(query, "left", left, in_memory) || add(query, "right", right, in_memory) ||
        tenon_set(query, "on", on) || tenon_set(query, "threads", "3"))
        abort();
    return query;
}

static tenon_query *sql_of(source *table, bool in_memory, const char *text) {
    tenon_query *query = tenon_sql_new();
    if (!query || add(query, "t", table, in_memory) || tenon_add_input(query, text)) abort();
    return query;
}

static int64_t integer_at(const struct ArrowArray *column, int64_t row) {
    int64_t value;
    memcpy(&value, (const char *)column->buffers[1] + (column->offset + row) * sizeof value,
           sizeof value);
    return value;
}

static const char *text_at(const struct ArrowArray *column, int64_t row) {
    return (const char *)column->buffers[2] +
           ((const int32_t *)column->buffers[1])[column->offset + row];
}

static bool has_name(const struct ArrowArray *column, int64_t row, int64_t number) {
    char name[NAME_SIZE];
    spell(name, number);
    return memcmp(text_at(column, row), name, sizeof name) == 0;
}

/* Whether an array has the rows from `first` on of a join in which each left row has one match. */
static bool is_joined(const struct ArrowArray *array, int64_t first, int64_t keys) {
    for (int64_t row = 0; row < array->length; row++)
        if (integer_at(array->children[0], row) != (first + row) % keys ||
            !has_name(array->children[1], row, first + row) ||
            !has_name(array->children[2], row, (first + row) % keys))
            return false;
    return true;
}

/* How many rows were right, up to the end or a failure. */
static int64_t read_joined(struct ArrowArrayStream *result, int64_t keys, int *code) {
    int64_t rows = 0;
    for (struct ArrowArray array; !(*code = result->get_next(result, &array)) && array.release;) {
        rows += is_joined(&array, rows, keys) ? array.length : 0;
        array.release(&array);
    }
    return rows;
}

static bool joins_rightly(int64_t rows, int64_t keys, bool in_memory, const char *work_mem) {
    source left = {rows, keys, .chunk_rows = 7001}, right = {keys, keys, .chunk_rows = 999};
    tenon_query *query = join_of(&left, &right, in_memory, "key");
    struct ArrowArrayStream result;
    if ((work_mem && tenon_set(query, "work-mem", work_mem)) || tenon_stream(query, &result))
        abort();
    int code;
    bool is_right = read_joined(&result, keys, &code) == rows && !code && !left.open && !right.open;
    result.release(&result);
    tenon_query_free(query);
    return is_right;
}

static void joins_keep_order_and_let_go_of_their_inputs(void **state) {
    (void)state;
    for (int in_memory = 0; in_memory < 2; in_memory++) {
        assert_true(joins_rightly(0, 10, in_memory, NULL));
        assert_true(joins_rightly(100, 100, in_memory, NULL));
        assert_true(joins_rightly(150000, 1000, in_memory, NULL));
        assert_true(joins_rightly(100000, 50000, in_memory, "256K"));
    }
}

static void text_keys_are_not_read_past_their_buffer(void **state) {
    (void)state;
    source left = {5000, 5000, .chunk_rows = 3}, right = {5000, 5000, .chunk_rows = 5000};
    tenon_query *query = join_of(&left, &right, true, "name");
    struct ArrowArrayStream result;
    int code;
    assert_int_equal(tenon_set(query, "select", "key,name,r.name"), TENON_OK);
    assert_int_equal(tenon_stream(query, &result), TENON_OK);
    assert_int_equal(read_joined(&result, 5000, &code), 5000);
    result.release(&result);
    tenon_query_free(query);
}

static void arrays_outlive_the_stream_and_the_query(void **state) {
    (void)state;
    for (int64_t rows = 10; rows <= 100000; rows *= 10000) {
        source left = {rows, 10, .chunk_rows = rows}, right = {10, 10, .chunk_rows = 4};
        tenon_query *query = join_of(&left, &right, true, "key");
        struct ArrowArrayStream result;
        struct ArrowSchema schema;
        struct ArrowArray array;
        assert_int_equal(tenon_stream(query, &result), TENON_OK);
        tenon_query_free(query);
        assert_int_equal(result.get_schema(&result, &schema), 0);
        assert_int_equal(result.get_next(&result, &array), 0);
        result.release(&result);
        assert_null(result.release);
        assert_true(array.length > 0 && is_joined(&array, 0, 10));
        assert_string_equal(schema.children[2]->name, "name_right");
        schema.release(&schema);

        struct ArrowArray names = *array.children[1]; /* a child may be moved out */
        array.children[1]->release = NULL;
        array.release(&array);
        assert_true(has_name(&names, 9, 9));
        assert_int_equal(left.open, 1); /* they were not copied */
        names.release(&names);
        assert_int_equal(left.open + right.open, 0);
    }
}

static void an_endless_input_is_read_only_a_little_ahead(void **state) {
    (void)state;
    source left = {ENDLESS, 10, .chunk_rows = 5000}, right = {10, 10, .chunk_rows = 10};
    tenon_query *query = join_of(&left, &right, false, "key");
    struct ArrowArrayStream result;
    assert_int_equal(tenon_stream(query, &result), TENON_OK);
    for (int64_t rows = 0; rows < 500000;) {
        struct ArrowArray array;
        assert_int_equal(result.get_next(&result, &array), 0);
        assert_true(is_joined(&array, rows, 10));
        rows += array.length;
        array.release(&array);
    }
    result.release(&result);
    assert_int_equal(left.open + right.open, 0);
    assert_true(left.most_open < 20 && left.next < 1000000);
    tenon_query_free(query);
}

static void a_failure_follows_the_rows_before_it(void **state) {
    (void)state;
    source left = {ENDLESS, 10, 5000, .fails_at = 200000}, right = {10, 10, .chunk_rows = 10};
    tenon_query *query = join_of(&left, &right, false, "key");
    struct ArrowArrayStream result;
    int code;
    assert_int_equal(tenon_stream(query, &result), TENON_OK);
    assert_in_range(read_joined(&result, 10, &code), 1, 200000);
    assert_int_equal(code, EIO);
    assert_string_equal(result.get_last_error(&result), "cannot read left: the disk is on fire");
    assert_int_equal(read_joined(&result, 10, &code), 0);
    assert_int_equal(code, EIO);
    result.release(&result);
    assert_int_equal(left.open + right.open, 0);
    tenon_query_free(query);
}

static void wrong_calls_release_what_they_were_given(void **state) {
    (void)state;
    source left = {9, 9, .chunk_rows = 9}, right = left, late = left;
    source broken = {9, 9, 9, .lacks_a_buffer = true};
    tenon_query *query = join_of(&left, &right, true, "nothing");
    struct ArrowArrayStream result;
    assert_int_equal(add(query, "third", &broken, true), TENON_FAILED);
    assert_string_equal(tenon_message(query),
                        "cannot read third: an array does not fit its schema");
    assert_int_equal(tenon_stream(query, &result), TENON_MISUSE);
    assert_null(result.release);
    assert_non_null(strstr(tenon_message(query), "\"nothing\""));
    assert_int_equal(tenon_stream(query, &result), TENON_MISUSE);
    assert_int_equal(add(query, "late", &late, false), TENON_MISUSE);
    assert_int_equal(left.open + right.open + broken.open + late.open, 0);
    tenon_query_free(query);

    tenon_query_free(join_of(&left, &right, false, "key"));
    assert_int_equal(left.open + right.open, 0);
}

static bool give_up(void *thread) { return !pthread_equal(*(pthread_t *)thread, pthread_self()); }

static void the_waiting_thread_can_cancel(void **state) {
    (void)state;
    source left = {ENDLESS, 10, .chunk_rows = 5000}, right = {0, 1, .chunk_rows = 1};
    tenon_query *query = join_of(&left, &right, false, "key");
    pthread_t self = pthread_self();
    tenon_on_wait(query, give_up, &self);
    struct ArrowArrayStream result;
    if (tenon_stream(query, &result) == TENON_OK) {
        assert_int_equal(result.get_next(&result, &(struct ArrowArray){0}), ECANCELED);
        result.release(&result);
    }
    assert_string_equal(tenon_message(query), "cancelled");
    tenon_query_free(query);
}

/* The first column's integer in the one row that the SQL gives, or -1. */
static int64_t answer_to(const char *text, bool in_memory) {
    source table = {60000, 100, .chunk_rows = 10000};
    tenon_query *query = sql_of(&table, in_memory, text);
    struct ArrowArrayStream result;
    struct ArrowArray array = {0};
    int64_t answer = -1;
    if (tenon_stream(query, &result) == TENON_OK && !result.get_next(&result, &array) &&
        array.release) {
        answer = integer_at(*array.children, 0);
        array.release(&array);
        if (result.get_next(&result, &array) || array.release) answer = -1;
    }
    if (result.release) result.release(&result);
    tenon_query_free(query);
    return table.open ? -2 : answer;
}

static const char self_join[] = "select count(*) from t a join t b using (name) where a.key = 7";

static void sql_reads_a_long_stream_only_once(void **state) {
    (void)state;
    assert_int_equal(answer_to(self_join, true), 600);
    assert_int_equal(answer_to(self_join, false), -1);
    assert_int_equal(answer_to("create table u as select * from t; "
                               "select count(*) from u a join u b using (name)",
                               false),
                     60000);
    assert_int_equal(answer_to("select max(key) from t; select 2", true), -1);
}

static void nothing_is_printed_and_no_signal_is_handled(void **state) {
    (void)state;
    struct sigaction before[NSIG] = {0}, after = {0};
    for (int number = 1; number < NSIG; number++) sigaction(number, NULL, &before[number]);
    FILE *printed = tmpfile();
    assert_non_null(printed);
    fflush(NULL);
    const int out = dup(STDOUT_FILENO), errors = dup(STDERR_FILENO);
    dup2(fileno(printed), STDOUT_FILENO);
    dup2(fileno(printed), STDERR_FILENO);

    source table = {9, 9, .chunk_rows = 9};
    tenon_query *query = sql_of(&table, true, "drop table if exists u; explain select * from t");
    struct ArrowArrayStream result;
    struct ArrowArray plan = {0};
    bool worked = tenon_stream(query, &result) == TENON_OK && !result.get_next(&result, &plan) &&
                  joins_rightly(20000, 20000, true, "64K") && answer_to("selec", true) == -1;
    fflush(NULL);
    dup2(out, STDOUT_FILENO), close(out);
    dup2(errors, STDERR_FILENO), close(errors);

    struct stat about;
    assert_true(worked && fstat(fileno(printed), &about) == 0 && about.st_size == 0);
    fclose(printed);
    assert_true(plan.release && memcmp(text_at(*plan.children, 0), "Seq Scan on t", 13) == 0);
    if (plan.release) plan.release(&plan);
    result.release(&result);
    tenon_query_free(query);
    for (int number = 1; number < NSIG; number++)
        assert_true(sigaction(number, NULL, &after) ||
                    after.sa_handler == before[number].sa_handler);
}

static void *run_queries(void *is_right) {
    *(bool *)is_right = joins_rightly(100, 10, true, NULL) && answer_to(self_join, true) == 600 &&
                        joins_rightly(60000, 20000, false, "256K") &&
                        answer_to("select x", true) == -1 && joins_rightly(100000, 100, true, NULL);
    return NULL;
}

static void queries_run_on_several_threads_at_once(void **state) {
    (void)state;
    enum { THREADS = 4 };
    pthread_t threads[THREADS];
    bool is_right[THREADS];
    for (size_t i = 0; i < THREADS; i++)
        assert_int_equal(pthread_create(&threads[i], NULL, run_queries, &is_right[i]), 0);
    for (size_t i = 0; i < THREADS; i++) pthread_join(threads[i], NULL);
    for (size_t i = 0; i < THREADS; i++) assert_true(is_right[i]);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(queries_run_on_several_threads_at_once),
        cmocka_unit_test(joins_keep_order_and_let_go_of_their_inputs),
        cmocka_unit_test(text_keys_are_not_read_past_their_buffer),
        cmocka_unit_test(arrays_outlive_the_stream_and_the_query),
        cmocka_unit_test(an_endless_input_is_read_only_a_little_ahead),
        cmocka_unit_test(a_failure_follows_the_rows_before_it),
        cmocka_unit_test(wrong_calls_release_what_they_were_given),
        cmocka_unit_test(the_waiting_thread_can_cancel),
        cmocka_unit_test(sql_reads_a_long_stream_only_once),
        cmocka_unit_test(nothing_is_printed_and_no_signal_is_handled),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
