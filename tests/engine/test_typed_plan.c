/* Plans of two joins over integer columns, with no text anywhere: the engine knows no format. */
#include "plan/plan.h"
#include "random.h"
#include "testing.h"

#include <stdlib.h>

#define NONE INT64_MIN /* NULL, in this file's rows */
#define MAX_WIDTH 6
#define MORSEL_ROWS 200 /* a multiple of 8, so that a morsel's validity starts at a byte */
#define THREADS 3

typedef struct {
    int64_t cells[MAX_WIDTH];
} row;

typedef struct {
    size_t width, count;
    row *rows;
} rows;

static void add_row(rows *to, row one) {
    if ((to->count & (to->count - 1)) == 0) {
        row *grown = realloc(to->rows, (2 * to->count + 1) * sizeof(row));
        if (!grown) abort();
        to->rows = grown;
    }
    to->rows[to->count++] = one;
}

/* A table of two columns in Arrow's layout, read in place. */

typedef struct {
    tn_table table;
    tn_source source;
    const tn_scan_spec *spec;
    size_t count, next, firsts[THREADS];
    int64_t *values[2];
    uint8_t *validity[2];
} integer_table;

static integer_table *table_of(tn_source *source) {
    return (integer_table *)((char *)source - offsetof(integer_table, source));
}

static tn_status claim(tn_source *source, unsigned worker, bool *claimed) {
    integer_table *self = table_of(source);
    *claimed = self->next < self->count;
    self->firsts[worker] = self->next;
    self->next += MORSEL_ROWS;
    return TN_OK;
}

static tn_status produce(tn_source *source, unsigned worker, tn_sink *sink) {
    integer_table *self = table_of(source);
    size_t first = self->firsts[worker];
    tn_column columns[MAX_WIDTH];
    for (size_t i = 0; i < self->spec->schema.count; i++) {
        size_t column = self->spec->columns[i].first;
        columns[i] =
            (tn_column){self->values[column] + first, self->validity[column] + first / 8, NULL};
    }
    return sink->push(
        sink, worker,
        &(tn_batch){.count = tn_min(MORSEL_ROWS, self->count - first), .columns = columns});
}

static void close_scan(tn_source *source) { (void)source; }

static tn_status open_scan(tn_table *table, const tn_scan_spec *spec, tn_source **source) {
    integer_table *self = (integer_table *)table;
    self->source =
        (tn_source){.claim = claim, .produce = produce, .close = close_scan, .workers = THREADS};
    self->spec = spec;
    self->next = 0;
    *source = &self->source;
    return TN_OK;
}

static tn_table *make_table(tn_context *ctx, rows from) {
    static const tn_table_column columns[] = {{.name = "a", .type = TN_INT64},
                                              {.name = "b", .type = TN_INT64}};
    integer_table *self = TN_NEW(ctx, &ctx->arena, integer_table, 1);
    self->table = (tn_table){.name = "integers",
                             .column_count = 2,
                             .columns = columns,
                             .rows = (double)from.count,
                             .bytes = 16.0 * (double)from.count,
                             .morsels = from.count / MORSEL_ROWS + 1,
                             .size_is_known = true,
                             .seekable = true,
                             .open_scan = open_scan};
    self->count = from.count;
    for (size_t column = 0; column < 2; column++) {
        self->values[column] = TN_NEW(ctx, &ctx->arena, int64_t, from.count);
        self->validity[column] = TN_NEW(ctx, &ctx->arena, uint8_t, from.count / 8 + 1);
        for (size_t i = 0; i < from.count; i++) {
            if (from.rows[i].cells[column] == NONE) continue;
            self->values[column][i] = from.rows[i].cells[column];
            self->validity[column][i / 8] |= 1 << i % 8;
        }
    }
    return &self->table;
}

/* A sink that keeps rows in order, by making each morsel wait for its turn. */

typedef struct {
    tn_sink sink;
    rows result;
    size_t limit;
    tn_counter turn;
    uint64_t begun, turns[THREADS];
} collector;

static void begin(tn_sink *sink, unsigned worker) {
    collector *self = (collector *)sink;
    self->turns[worker] = self->begun++;
}

static tn_status collect(tn_sink *sink, unsigned worker, const tn_batch *batch) {
    collector *self = (collector *)sink;
    tn_counter_await(&self->turn, self->turns[worker]);
    for (size_t i = 0; i < batch->count && self->result.count < self->limit; i++) {
        row one = {0};
        for (size_t k = 0; k < self->result.width; k++)
            one.cells[k] = tn_is_null(&batch->columns[k], i)
                               ? NONE
                               : ((const int64_t *)batch->columns[k].values)[i];
        add_row(&self->result, one);
    }
    return self->result.count < self->limit ? TN_OK : TN_STOP;
}

static tn_status end(tn_sink *sink, unsigned worker) {
    collector *self = (collector *)sink;
    tn_counter_await(&self->turn, self->turns[worker]);
    tn_counter_raise(&self->turn);
    return TN_OK;
}

/* The joins: the last column of the left with the first of the right. */

static bool has_right_columns(tn_join_kind kind) {
    return kind != TN_SEMI_JOIN && kind != TN_ANTI_JOIN;
}

static row side_by_side(const row *left, size_t left_width, const row *right, size_t width) {
    row both = {0};
    for (size_t i = 0; i < width; i++) {
        const row *from = i < left_width ? left : right;
        both.cells[i] = from ? from->cells[i < left_width ? i : i - left_width] : NONE;
    }
    return both;
}

static rows nested_loop(rows left, rows right, tn_join_kind kind) {
    rows out = {.width = left.width + (has_right_columns(kind) ? right.width : 0)};
    bool *right_matched = calloc(right.count + 1, sizeof(bool));
    for (const row *l = left.rows; l < left.rows + left.count; l++) {
        int64_t key = l->cells[left.width - 1];
        bool matched = false;
        for (size_t r = 0; key != NONE && r < right.count; r++) {
            if (right.rows[r].cells[0] != key) continue;
            matched = right_matched[r] = true;
            if (has_right_columns(kind))
                add_row(&out, side_by_side(l, left.width, &right.rows[r], out.width));
        }
        if (matched ? kind == TN_SEMI_JOIN
                    : kind == TN_LEFT_JOIN || kind == TN_FULL_JOIN || kind == TN_ANTI_JOIN)
            add_row(&out, side_by_side(l, left.width, NULL, out.width));
    }
    for (size_t r = 0; (kind == TN_RIGHT_JOIN || kind == TN_FULL_JOIN) && r < right.count; r++)
        if (!right_matched[r])
            add_row(&out, side_by_side(NULL, left.width, &right.rows[r], out.width));
    free(right_matched);
    return out;
}

static tn_relation *join_of(tn_context *ctx, tn_relation *left, tn_relation *right,
                            tn_join_kind kind, tn_side build_side) {
    const tn_expr *equal = TN_EXPR(ctx, TN_EQUAL, left->columns.items[left->columns.count - 1],
                                   right->columns.items[0]);
    tn_relation *join = tn_relation_join(ctx, kind, left, right, equal);
    assert_non_null(join);
    join->hints = (tn_hints){
        .algorithm = TN_HASH_ALGORITHM, .has_build_side = true, .build_side = build_side};
    return join;
}

static rows random_rows(uint64_t *random, size_t count) {
    rows made = {.width = 2};
    while (made.count < count) {
        row one = {0};
        for (size_t i = 0; i < made.width; i++)
            one.cells[i] = random_below(random, 20)
                               ? ((int64_t)random_below(random, count) - 100) * 0x100000001
                               : NONE;
        add_row(&made, one);
    }
    return made;
}

/* Checks (a join b) join c, or a join (b join c), up to `limit` rows. Returns the top join's mode.
 */
static tn_hash_mode check(uint64_t seed, const tn_join_kind kinds[2], size_t work_mem,
                          size_t limit) {
    uint64_t random = seed;
    tn_context ctx;
    tn_context_init(&ctx);
    tn_limits limits = tn_limits_from(
        (tn_resources){.memory = 256 * TN_MIB, .work_mem = work_mem, .threads = THREADS});
    tn_context_limit(&ctx, &limits);
    rows data[3];
    static const tn_sql_type types[] = {{.kind = TN_SQL_BIGINT}, {.kind = TN_SQL_BIGINT}};
    tn_relation *tables[3];
    for (size_t i = 0; i < 3; i++) {
        data[i] = random_rows(&random, 1500 + random_below(&random, 300));
        tables[i] = tn_relation_scan(&ctx, make_table(&ctx, data[i]), "t", types);
    }
    size_t first = random_below(&random, 2);
    tn_relation *inner = join_of(&ctx, tables[first], tables[first + 1], kinds[0],
                                 (tn_side)random_below(&random, 2));
    tn_relation *outer = join_of(&ctx, first ? tables[0] : inner, first ? inner : tables[2],
                                 kinds[1], (tn_side)random_below(&random, 2));
    rows between = nested_loop(data[first], data[first + 1], kinds[0]);
    rows expected = nested_loop(first ? data[0] : between, first ? between : data[2], kinds[1]);

    const tn_plan *plan;
    assert_int_equal(tn_plan_query(&ctx, outer, (tn_plan_options){.ordered = true}, &plan), TN_OK);
    collector sink = {{begin, collect, end}, {.width = expected.width}, .limit = limit};
    assert_int_equal(plan->op->run(plan->op, &sink.sink),
                     limit <= expected.count ? TN_STOP : TN_OK);
    assert_int_equal(sink.result.count, tn_min(limit, expected.count));
    assert_true(sink.result.count > 0);
    assert_memory_equal(sink.result.rows, expected.rows, sink.result.count * sizeof(row));

    tn_hash_mode mode = plan->join->stats->mode;
    for (size_t i = 0; i < 3; i++) free(data[i].rows);
    free(between.rows);
    free(expected.rows);
    free(sink.result.rows);
    tn_context_destroy(&ctx);
    return mode;
}

/* Returns how many of the 36 plans spilled. */
static size_t check_all_kinds(size_t work_mem, size_t limit) {
    size_t spilled = 0;
    for (tn_join_kind first = TN_INNER_JOIN; first <= TN_ANTI_JOIN; first++)
        for (tn_join_kind second = TN_INNER_JOIN; second <= TN_ANTI_JOIN; second++)
            spilled += check(work_mem + limit + 6 * first + second, (tn_join_kind[]){first, second},
                             work_mem, limit) != TN_OPTIMAL;
    return spilled;
}

static void two_joins_in_memory(void **state) {
    (void)state;
    assert_int_equal(check_all_kinds(0, SIZE_MAX), 0);
}

static void two_joins_that_spill(void **state) {
    (void)state;
    assert_in_range(check_all_kinds(96 * TN_KIB, SIZE_MAX), 24, 36);
}

static void a_sink_stops_both_joins(void **state) {
    (void)state;
    check_all_kinds(0, 150);
    check_all_kinds(96 * TN_KIB, 150);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(two_joins_in_memory),
        cmocka_unit_test(two_joins_that_spill),
        cmocka_unit_test(a_sink_stops_both_joins),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
