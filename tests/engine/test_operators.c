/* Project, limit, append, sort and the typed tables, on several workers and in little memory.
 * A row is a function of its id, so any result is checked against the list of ids it should have.
 */
#include "exec/append.h"
#include "exec/limit.h"
#include "exec/project.h"
#include "exec/scan.h"
#include "exec/sort/sort.h"
#include "exec/table/constant_table.h"
#include "exec/table/series.h"
#include "exec/table/stored_table.h"
#include "exec/turns.h"
#include "random.h"
#include "testing.h"

#include <stdlib.h>

#define THREADS 3
#define MOST_ROWS 200000
#define LONGEST_KEY 100000

static tn_context context;
static tn_context *const ctx = &context;

static void use_threads(size_t threads) {
    tn_limits limits = tn_limits_from((tn_resources){.memory = 256 * TN_MIB, .threads = threads});
    tn_context_limit(ctx, &limits);
}

static int set_up(void **state) {
    (void)state;
    tn_context_init(ctx);
    use_threads(THREADS);
    return 0;
}

static int tear_down(void **state) {
    (void)state;
    tn_context_destroy(ctx);
    return ctx->budget.used != 0;
}

/* Rows. */

enum { ID, NOTE, PRICE, NOTHING, KEY };

static const tn_field fields[] = {{.type = TN_INT64, .width = 8},
                                  {.type = TN_TEXT, .width = 8},
                                  {.type = TN_DECIMAL, .width = 24},
                                  {.type = TN_TEXT},
                                  {.type = TN_TEXT, .width = 8}};

static tn_text note_of(int64_t id) {
    static const char letters[128 + TN_SLACK] = "abcdefghijklmnopqrstuvwxyz0123456789";
    return (tn_text){letters + id % 19, id % 5 ? (size_t)id % 17 : 0};
}

typedef enum { RANDOM, RISING, FALLING, EQUAL, FEW, PREFIXED, NESTED, LONG, SHAPES } key_shape;

static size_t write_key(char *to, key_shape shape, int64_t id) {
    uint64_t state = (uint64_t)id * 0x9e3779b97f4a7c15;
    size_t random = random_below(&state, 1 << 30), size = 0;
    switch (shape) {
    case RISING: tn_store64(to, htobe64((uint64_t)id)); return 8;
    case FALLING: tn_store64(to, htobe64(~(uint64_t)id)); return 8;
    case EQUAL: return 0;
    case FEW: *to = (char)(random % 3 * 127); return 1;
    case NESTED: memset(to, 0, random % 200); return random % 200;
    case PREFIXED: size = 70; break;
    case LONG: size = random % 4 ? LONGEST_KEY : 10; break;
    default: break;
    }
    memset(to, 'x', size);
    if (shape == PREFIXED) *to = (char)(random % 2);
    for (size_t left = random / 4 % 12; left; left--)
        to[size++] = (char)(random_below(&state, 4) * 85);
    return size;
}

/* An operator of the rows from `first` to before `end`, in morsels of uneven size. */
typedef struct {
    tn_operator op;
    int64_t first, end, fails_at;
    key_shape shape;
} generator;

static atomic_size_t rows_generated;

typedef struct {
    tn_source source;
    const generator *plan;
    int64_t next, firsts[THREADS], ends[THREADS];
    uint64_t state;
} generating;

static tn_status claim(tn_source *source, unsigned worker, bool *claimed) {
    generating *self = (generating *)source;
    *claimed = self->next < self->plan->end;
    size_t most = self->plan->shape == LONG || random_below(&self->state, 2) ? 40 : 9000;
    self->firsts[worker] = self->next;
    self->next = (int64_t)tn_min(self->next + random_below(&self->state, most), self->plan->end);
    self->ends[worker] = self->next;
    return TN_OK;
}

static void fill(tn_vectors *vectors, key_shape shape, int64_t first, size_t count, char *room) {
    int64_t *ids = tn_vectors_fill(vectors, ID);
    tn_text *notes = tn_vectors_fill(vectors, NOTE), *keys = tn_vectors_fill(vectors, KEY);
    tn_decimal *prices = tn_vectors_fill(vectors, PRICE);
    tn_vectors_pad(vectors, NOTHING, count);
    for (size_t row = 0; row < count; row++) {
        int64_t id = ids[row] = first + (int64_t)row;
        notes[row] = note_of(id);
        prices[row] = tn_decimal_of(id % 3 ? -id : 0);
        if (id % 5 == 0) tn_vectors_set_null(vectors, NOTE, row);
        if (id % 3 == 0) tn_vectors_set_null(vectors, PRICE, row);
        keys[row] = (tn_text){room, write_key(room, shape, id)};
        room += keys[row].size;
    }
}

static tn_status produce(tn_source *source, unsigned worker, tn_sink *sink) {
    generating *self = (generating *)source;
    const generator *plan = self->plan;
    tn_arena arena = {0};
    tn_vectors vectors;
    char *room = tn_arena_bytes(ctx, &arena, plan->shape == LONG ? 41 * LONGEST_KEY : 128 * TN_KIB);
    tn_status status = tn_vectors_init(ctx, &arena, &vectors, (tn_schema){KEY + 1, fields});
    for (int64_t id = self->firsts[worker]; status == TN_OK && id < self->ends[worker];) {
        size_t count = tn_min(ctx->batch_rows, self->ends[worker] - id);
        fill(&vectors, plan->shape, id, count, room);
        rows_generated += count;
        id += (int64_t)count;
        status = id > plan->fails_at
                     ? tn_fail(ctx, "bad row")
                     : sink->push(sink, worker, &(tn_batch){count, .columns = vectors.columns});
    }
    tn_arena_free(ctx, &arena);
    return status;
}

static tn_status generate(const tn_operator *op, tn_sink *sink) {
    const generator *plan = (const generator *)op;
    generating self = {{.claim = claim, .produce = produce, .workers = THREADS},
                       plan,
                       plan->first,
                       .state = plan->end};
    return tn_pump(ctx, &self.source, sink);
}

static generator rows_of(int64_t first, int64_t end) {
    tn_estimate estimate = {.rows = (double)(end - first), .morsels = 1};
    return (generator){
        {generate, ctx, {KEY, fields}, estimate, true}, first, end, INT64_MAX, EQUAL};
}

/* Results. The collector waits for earlier morsels, as an ordered writer does. */

static int64_t ids[MOST_ROWS];

typedef struct {
    tn_sink sink;
    tn_turns turns;
    size_t columns, count, stops_at, wrong;
} collector;

static bool row_is_right(const tn_column *columns, size_t row, int64_t id) {
    tn_text note = ((const tn_text *)columns[NOTE].values)[row], expected = note_of(id);
    return note.size == expected.size && memcmp(note.data, expected.data, note.size) == 0 &&
           tn_is_null(&columns[NOTE], row) == (id % 5 == 0) &&
           ((const tn_decimal *)columns[PRICE].values)[row].digits == (id % 3 ? -id : 0) &&
           tn_is_null(&columns[PRICE], row) == (id % 3 == 0) &&
           tn_is_null(&columns[NOTHING], row) &&
           ((const tn_text *)columns[NOTHING].values)[row].size == 0;
}

static void collect_begin(tn_sink *sink, unsigned worker) {
    tn_turn_take(&((collector *)sink)->turns, worker);
}

static tn_status collect_push(tn_sink *sink, unsigned worker, const tn_batch *batch) {
    collector *self = (collector *)sink;
    tn_turn_await(&self->turns, worker);
    self->wrong += !batch->count || batch->count > ctx->batch_rows;
    for (size_t row = 0; self->columns && row < batch->count; row++) {
        int64_t id = ((const int64_t *)batch->columns[ID].values)[row];
        ids[(self->count + row) % MOST_ROWS] = tn_is_null(&batch->columns[ID], row) ? -1 : id;
        self->wrong += self->columns == KEY && !row_is_right(batch->columns, row, id);
    }
    self->count += batch->count;
    return self->count >= self->stops_at ? TN_STOP : TN_OK;
}

static tn_status collect_end(tn_sink *sink, unsigned worker) {
    tn_turn_end(&((collector *)sink)->turns, worker);
    return TN_OK;
}

static size_t collect_until(const tn_operator *op, size_t stops_at, tn_status expected) {
    collector self = {{collect_begin, collect_push, collect_end},
                      .columns = op->schema.count,
                      .stops_at = stops_at};
    assert_int_equal(op->run(op, &self.sink), expected);
    assert_int_equal(self.wrong, 0);
    return self.count;
}

static size_t collect(const tn_operator *op) { return collect_until(op, SIZE_MAX, TN_OK); }

static void assert_gives(const tn_operator *op, int64_t first, size_t count) {
    assert_int_equal(collect(op), count);
    for (size_t i = 0; i < count; i++) assert_int_equal(ids[i], first + (int64_t)i);
}

static const tn_scan_column in_order[] = {
    {.first = ID, 1}, {.first = NOTE, 1}, {.first = PRICE, 1}, {.first = NOTHING, 1}};

static tn_scan *scan_of(tn_table *table) {
    return tn_scan_new(ctx, table, in_order, table->column_count);
}

/* Limit and append. */

static void limit_gives_a_stretch_in_order(void **state) {
    (void)state;
    generator rows = rows_of(0, 30000);
    assert_gives(tn_limit_new(&rows.op, 0, 10), 0, 10);
    assert_gives(tn_limit_new(&rows.op, 12345, 15000), 12345, 15000);
    assert_gives(tn_limit_new(&rows.op, 29997, TN_NO_LIMIT), 29997, 3);
    assert_gives(tn_limit_new(&rows.op, 30000, 1), 0, 0);
    assert_gives(tn_limit_new(tn_limit_new(&rows.op, 7, 20000), 3, 9000), 10, 9000);
}

static void limit_stops_its_input(void **state) {
    (void)state;
    generator rows = rows_of(0, INT64_MAX / 2);
    rows_generated = 0;
    assert_gives(tn_limit_new(&rows.op, 5, 0), 0, 0);
    assert_int_equal(rows_generated, 0);
    assert_gives(tn_limit_new(&rows.op, 0, 10), 0, 10);
    assert_in_range(rows_generated, 10, 20 * TN_BATCH_ROWS);
    collect_until(tn_limit_new(&rows.op, 0, 100000), 10, TN_STOP);
    rows.fails_at = 20000;
    collect_until(tn_limit_new(&rows.op, 0, 100000), SIZE_MAX, TN_FAILED);
}

static void append_goes_on_after_a_limit(void **state) {
    (void)state;
    generator first = rows_of(0, 50000), none = rows_of(0, 0), last = rows_of(700, 20000);
    const tn_operator *inputs[] = {tn_limit_new(&first.op, 0, 700), &none.op, &last.op};
    const tn_operator *all = tn_append_new(inputs, 3);
    assert_int_equal(all->estimate.rows, 20000);
    assert_gives(all, 0, 20000);
    assert_gives(tn_limit_new(all, 690, 20), 690, 20);
}

/* Sort. */

typedef struct {
    tn_text key;
    int64_t id;
} keyed_row;

static int compare_rows(const void *a, const void *b) {
    const keyed_row *first = a, *second = b;
    int order =
        memcmp(first->key.data, second->key.data, tn_min(first->key.size, second->key.size));
    if (order) return order;
    if (first->key.size != second->key.size) return first->key.size < second->key.size ? -1 : 1;
    return first->id < second->id ? -1 : 1;
}

static const tn_sort_stats *check_sort(key_shape shape, size_t count, size_t memory,
                                       uint64_t needed) {
    generator rows = rows_of(0, (int64_t)count);
    rows.op.schema.count = KEY + 1;
    rows.shape = shape;
    tn_sort *sort = tn_sort_new(&rows.op, needed);
    sort->memory = memory;
    assert_int_equal(collect(tn_limit_new(&sort->op, 0, needed)), tn_min(count, needed));

    static char key[LONGEST_KEY + 16];
    tn_arena arena = {0};
    keyed_row *expected = TN_NEW(ctx, &arena, keyed_row, count);
    for (size_t i = 0; i < count; i++) {
        tn_text text = {key, write_key(key, shape, (int64_t)i)};
        expected[i] = (keyed_row){{tn_arena_string(ctx, &arena, text), text.size}, (int64_t)i};
    }
    qsort(expected, count, sizeof *expected, compare_rows);
    for (size_t i = 0; i < tn_min(count, needed); i++) assert_int_equal(ids[i], expected[i].id);
    tn_arena_free(ctx, &arena);
    return sort->stats;
}

static void sort_is_stable_in_memory(void **state) {
    (void)state;
    for (key_shape shape = 0; shape < LONG; shape++) {
        for (size_t count = 0; count < 40; count += 1 + count)
            check_sort(shape, count, TN_MIB, UINT64_MAX);
        assert_int_equal(check_sort(shape, 70000, 128 * TN_MIB, UINT64_MAX)->traffic.written, 0);
    }
}

static void sort_spills_within_its_memory(void **state) {
    (void)state;
    for (key_shape shape = 0; shape < LONG; shape++) {
        for (size_t memory = 64 * TN_KIB; memory <= TN_MIB; memory *= 16) {
            use_threads(memory < TN_MIB ? 2 : THREADS);
            const tn_sort_stats *stats = check_sort(shape, 20000, memory, UINT64_MAX);
            assert_true(stats->traffic.written > 0);
            assert_in_range(stats->peak_memory, 1, memory);
        }
    }
}

static void sort_takes_keys_longer_than_its_memory(void **state) {
    (void)state;
    use_threads(2);
    check_sort(LONG, 150, 64 * TN_KIB, UINT64_MAX);
    check_sort(LONG, 150, 64 * TN_MIB, UINT64_MAX);
    assert_true(check_sort(LONG, 150, 64 * TN_KIB, 50)->traffic.written > 0);
    assert_true(check_sort(LONG, 400, 512 * TN_KIB, 120)->top_n);
}

static void sort_keeps_only_the_first_rows(void **state) {
    (void)state;
    use_threads(2);
    for (key_shape shape = 0; shape < LONG; shape++) {
        const tn_sort_stats *stats = check_sort(shape, 20000, 64 * TN_KIB, 10);
        assert_true(stats->top_n);
        assert_int_equal(stats->traffic.written, 0);
        assert_in_range(stats->rows, 10, 20);
        assert_true(check_sort(shape, 20000, 16 * TN_MIB, 1500)->top_n);
    }
    assert_false(check_sort(RANDOM, 20000, 64 * TN_KIB, 1500)->top_n);
}

/* Stored tables. */

static tn_table *new_table(tn_table_memory *memory, const tn_type *types, size_t count) {
    tn_table_column columns[KEY];
    for (size_t i = 0; i < count; i++) columns[i] = (tn_table_column){"c", .type = types[i]};
    tn_table *table = NULL;
    assert_int_equal(tn_stored_table_new(ctx, "t", columns, count, memory, &table), TN_OK);
    return table;
}

static tn_table *table_for_rows(tn_table_memory *memory) {
    return new_table(memory, (tn_type[]){TN_INT64, TN_TEXT, TN_DECIMAL, TN_TEXT}, KEY);
}

static void insert(tn_table *table, int64_t first, int64_t end) {
    generator rows = rows_of(first, end);
    assert_int_equal(tn_stored_table_insert(table, &rows.op), TN_OK);
}

static void table_keeps_order_in_memory_and_on_disk(void **state) {
    (void)state;
    for (size_t limit = 0; limit <= 32 * TN_MIB; limit = 16 * limit + TN_MIB) {
        tn_table_memory memory = {.limit = limit};
        tn_table *table = table_for_rows(&memory);
        int64_t count = 0;
        for (size_t step = 0; step < 8; step++) {
            use_threads(THREADS - step % THREADS);
            ctx->batch_rows = step % 2 ? 37 : TN_BATCH_ROWS;
            assert_gives(&scan_of(table)->op, 0, count);
            int64_t more = step % 3 ? 15000 : (int64_t)step;
            insert(table, count, count + more);
            count += more;
            tn_arena_free(ctx, &ctx->arena);
        }
        assert_int_equal(table->rows, count);
        assert_in_range(table->columns[NOTE].width * 10, 63, 64);
        assert_in_range(memory.used, 0, limit + 16 * TN_KIB);
        assert_int_equal(collect(&tn_scan_new(ctx, table, NULL, 0)->op), count);
        const tn_scan_column twice[] = {in_order[ID], in_order[ID]};
        assert_gives(&tn_scan_new(ctx, table, twice, 2)->op, 0, count);
        table->close(table);
        assert_int_equal(memory.used, 0);
    }
}

static void insert_is_all_or_nothing(void **state) {
    (void)state;
    tn_table_memory memory = {.limit = TN_MIB};
    tn_table *table = table_for_rows(&memory);
    insert(table, 0, 10);
    const size_t used = memory.used;
    const double width = table->columns[NOTE].width;
    insert(table, 10, 50000);
    tn_stored_table_undo(table);
    generator rows = rows_of(10, 50000);
    rows.fails_at = 40000;
    assert_int_equal(tn_stored_table_insert(table, &rows.op), TN_FAILED);
    ctx->error.raised = false;
    assert_gives(&scan_of(table)->op, 0, 10);
    assert_int_equal(memory.used, used);
    assert_true(table->columns[NOTE].width == width);

    for (int i = 0; i < 12; i++)
        assert_int_equal(tn_stored_table_insert(table, &scan_of(table)->op), TN_OK);
    assert_int_equal(collect(&scan_of(table)->op), 10 << 12);
    for (size_t i = 0; i < 10 << 12; i++) assert_int_equal(ids[i], i % 10);
    table->close(table);
}

static void single_rows_share_chunks(void **state) {
    (void)state;
    use_threads(1);
    tn_table_memory memory = {.limit = 16 * TN_KIB};
    tn_table *table = table_for_rows(&memory);
    for (int64_t id = 0; id < 1000; id++) insert(table, id, id + 1);
    assert_gives(&scan_of(table)->op, 0, 1000);
    assert_in_range(table->morsels, 1, 8);
    assert_in_range(table->bytes, 1, 1000 * 48);
    table->close(table);
}

static void assert_samples_evenly(tn_table *table, size_t row_size) {
    tn_scan *scan = tn_scan_new(ctx, table, in_order, 1);
    scan->spec.sample_bytes = 64 * TN_KIB;
    size_t count = collect(&scan->op);
    assert_in_range(count * row_size, 56000, 80000);
    assert_in_range(ids[count / 2], table->rows * 0.45, table->rows * 0.55);
    assert_in_range(ids[count - 1], table->rows * 0.95, table->rows);
}

static void a_column_of_nulls_takes_no_room(void **state) {
    (void)state;
    tn_table *series = tn_series_table(ctx, "id", 1, 500000, 1);
    const tn_expr *id = tn_expr_column(ctx, NULL, "id", (tn_sql_type){.kind = TN_SQL_BIGINT});
    const tn_expr *outputs[] = {id,
                                tn_expr_constant(ctx, (tn_sql_type){.kind = TN_SQL_TEXT}, NULL)};
    tn_operator *rows =
        tn_project_new(&scan_of(series)->op, (tn_exprs){&id, 1}, NULL, (tn_exprs){outputs, 2});
    tn_table_memory memory = {.limit = 64 * TN_MIB};
    tn_table *table = new_table(&memory, (tn_type[]){TN_INT64, TN_TEXT}, 2);
    assert_int_equal(tn_stored_table_insert(table, rows), TN_OK);
    assert_in_range(table->bytes, 4 * 500000, 4.01 * 500000);
    assert_samples_evenly(table, 4);
    assert_samples_evenly(series, 8);
    table->close(table);
}

/* Series, constants and project. */

static size_t collect_series(int64_t first, int64_t last, int64_t step) {
    return collect(&scan_of(tn_series_table(ctx, "i", first, last, step))->op);
}

static void series_reach_the_ends_of_the_range(void **state) {
    (void)state;
    assert_gives(&scan_of(tn_series_table(ctx, "i", -5, 99994, 1))->op, -5, 100000);
    assert_int_equal(collect_series(1, 0, 2), 0);
    assert_int_equal(collect_series(0, 1, -2), 0);
    assert_int_equal(collect_series(10, 0, -3), 4);
    assert_int_equal(ids[3], 1);
    assert_int_equal(collect_series(INT64_MIN, INT64_MAX, INT64_MAX), 3);
    assert_int_equal(ids[2], INT64_MAX - 1);
    assert_int_equal(collect_series(INT64_MAX, INT64_MIN, INT64_MIN), 2);
    tn_table *all = tn_series_table(ctx, "i", INT64_MIN, INT64_MAX, 1);
    assert_gives(tn_limit_new(&scan_of(all)->op, 1, 5), INT64_MIN + 1, 5);
}

static const tn_expr *call(const char *name, const tn_expr *left, const char *number) {
    return tn_expr_call(ctx, name, (const tn_expr *[]){left, tn_expr_number(ctx, number)}, 2);
}

static void constants_are_rows(void **state) {
    (void)state;
    const tn_expr *seven = tn_expr_number(ctx, "7");
    const tn_expr *cells[] = {seven, tn_expr_constant(ctx, seven->type, NULL),
                              call("*", seven, "6")};
    ctx->batch_rows = 2;
    tn_table_column column = {"c", .type = TN_INT64};
    assert_int_equal(collect(&scan_of(tn_constant_table(ctx, &column, 1, cells, 3))->op), 3);
    assert_memory_equal(ids, ((int64_t[]){7, -1, 42}), 3 * sizeof *ids);
    assert_int_equal(collect(&scan_of(tn_constant_table(ctx, NULL, 0, NULL, 1))->op), 1);
}

static void project_filters_before_it_computes(void **state) {
    (void)state;
    static const tn_sql_kind kinds[] = {TN_SQL_BIGINT, TN_SQL_TEXT, TN_SQL_NUMERIC, TN_SQL_TEXT};
    const tn_expr *columns[KEY];
    for (size_t i = 0; i < KEY; i++)
        columns[i] = tn_expr_column(ctx, NULL, "c", (tn_sql_type){.kind = kinds[i]});
    tn_exprs layout = {columns, KEY};
    generator rows = rows_of(0, 30000);
    const tn_expr *id = columns[ID], *late = call(">=", id, "10001");
    assert_gives(tn_project_new(&rows.op, layout, NULL, layout), 0, 30000);
    assert_gives(tn_project_new(&rows.op, layout, late, layout), 10001, 19999);
    assert_int_equal(collect(tn_project_new(&rows.op, layout, late, (tn_exprs){0})), 19999);

    const tn_expr *odd = call("%", id, "2");
    const tn_expr *outputs[] = {tn_expr_call(ctx, "/", (const tn_expr *[]){id, odd}, 2),
                                columns[NOTE]};
    tn_operator *project =
        tn_project_new(&rows.op, layout, call("=", odd, "1"), (tn_exprs){outputs, 2});
    assert_true(project->repeatable);
    assert_int_equal(collect(project), 15000);
    for (size_t i = 0; i < 15000; i++) assert_int_equal(ids[i], 2 * i + 1);
    collect_until(tn_project_new(&rows.op, layout, NULL, (tn_exprs){outputs, 2}), SIZE_MAX,
                  TN_FAILED);
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(limit_gives_a_stretch_in_order),
        TEST(limit_stops_its_input),
        TEST(append_goes_on_after_a_limit),
        TEST(sort_is_stable_in_memory),
        TEST(sort_spills_within_its_memory),
        TEST(sort_takes_keys_longer_than_its_memory),
        TEST(sort_keeps_only_the_first_rows),
        TEST(table_keeps_order_in_memory_and_on_disk),
        TEST(insert_is_all_or_nothing),
        TEST(single_rows_share_chunks),
        TEST(series_reach_the_ends_of_the_range),
        TEST(a_column_of_nulls_takes_no_room),
        TEST(constants_are_rows),
        TEST(project_filters_before_it_computes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
