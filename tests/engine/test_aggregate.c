/* The aggregate operator against a model that goes over the rows one at a time. A row is a function
 * of its number, and a group is known by an id that its key columns spell. */
#include "exec/aggregate/aggregate.h"

#include "random.h"
#include "testing.h"

#include <math.h>
#include <stdlib.h>

enum { KEY_NUMBER, KEY_TEXT, ID, INTEGER, REAL, DECIMAL, TEXT, RANK, COLUMNS };

#define NONE TN_NO_INPUT
#define MORSEL_ROWS 700
#define NUMBER_DIGITS 7
#define SMALL (64 * TN_KIB)
#define LARGE (256 * TN_MIB)

typedef struct {
    size_t rows, groups, values;
    size_t first_key, key_count;
    size_t memory, threads;
    size_t padding; /* the most bytes by which text is made longer */
    bool has_hot_key, is_rising;
    int64_t factor; /* of the integers, if not 0 */
    size_t stop_after;
} scenario;

typedef struct {
    size_t id, value; /* a value of 0 is NULL in every column, and an id of 0 in the key's */
} model_row;

typedef struct {
    int64_t rows, count, sum, least, greatest;
    int64_t distinct_count, distinct_sum;
    atomic_int emitted;
} model_group;

typedef struct {
    tn_vectors vectors;
    char *text;
    size_t first;
} source_worker;

typedef struct {
    tn_operator op;
    tn_source source;
    tn_sink sink;
    scenario s;
    tn_context ctx;
    source_worker workers[4];
    size_t next_row, runs, call_count;
    model_group *groups;
    atomic_size_t emitted, wrong;
    tn_aggregate_stats stats;
} trial;

#define TRIAL_OF(pointer, member) ((trial *)((char *)(pointer)-offsetof(trial, member)))

static const tn_field fields[COLUMNS] = {
    {.type = TN_INT64},  {.type = TN_TEXT},    {.type = TN_INT64}, {.type = TN_INT64},
    {.type = TN_DOUBLE}, {.type = TN_DECIMAL}, {.type = TN_TEXT},  {.type = TN_TEXT},
};

static const tn_aggregate_call all_calls[] = {
    {TN_ANY_VALUE, ID, NONE, NONE, TN_INT64},     {TN_COUNT_VALUES, TEXT, NONE, TEXT, TN_INT64},
    {TN_COUNT_ROWS, NONE, NONE, NONE, TN_INT64},  {TN_COUNT_VALUES, REAL, NONE, NONE, TN_INT64},
    {TN_SUM, INTEGER, NONE, NONE, TN_INT64},      {TN_SUM, REAL, NONE, NONE, TN_DOUBLE},
    {TN_SUM, DECIMAL, NONE, NONE, TN_DECIMAL},    {TN_AVERAGE, INTEGER, NONE, NONE, TN_DECIMAL},
    {TN_AVERAGE, REAL, NONE, NONE, TN_DOUBLE},    {TN_MINIMUM, INTEGER, INTEGER, NONE, TN_INT64},
    {TN_MAXIMUM, REAL, REAL, NONE, TN_DOUBLE},    {TN_MINIMUM, DECIMAL, DECIMAL, NONE, TN_DECIMAL},
    {TN_MAXIMUM, TEXT, TEXT, NONE, TN_TEXT},      {TN_MINIMUM, TEXT, RANK, NONE, TN_TEXT},
    {TN_SUM, DECIMAL, NONE, INTEGER, TN_DECIMAL},
};

static model_row row_at(const scenario *s, size_t number) {
    uint64_t state = number * number * 0x9e3779b97f4a7c15 + number;
    size_t id = random_below(&state, s->groups), value = random_below(&state, s->values);
    if (s->has_hot_key && random_below(&state, 4)) id = 1;
    return (model_row){id, s->is_rising ? number * s->values / s->rows : value};
}

static size_t text_size(const scenario *s, size_t number, size_t bound) {
    return NUMBER_DIGITS + s->padding * number / bound;
}

static tn_text spell(char **room, size_t number, size_t size) {
    char *text = memset(*room, '.', size);
    for (size_t i = tn_min(size, NUMBER_DIGITS); i-- > 0; number /= 10) text[i] = '0' + number % 10;
    *room += size;
    return (tn_text){text, size};
}

static void fill_row(const scenario *s, tn_vectors *vectors, size_t at, model_row row,
                     char **room) {
    void *values[COLUMNS];
    for (size_t i = 0; i < COLUMNS; i++) values[i] = (void *)vectors->columns[i].values;
    size_t id = row.id, value = row.value;
    /* In a key of two columns, it takes both to tell the groups apart. */
    size_t number = s->key_count == 2 ? id % 3 : id, name = s->key_count == 2 ? id / 3 : id;
    ((int64_t *)values[KEY_NUMBER])[at] = (int64_t)number;
    ((tn_text *)values[KEY_TEXT])[at] = spell(room, name, name ? text_size(s, name, s->groups) : 0);
    ((int64_t *)values[ID])[at] = (int64_t)id;
    ((int64_t *)values[INTEGER])[at] = (int64_t)value * (s->factor ? s->factor : 1);
    ((double *)values[REAL])[at] = (double)value / 4;
    ((tn_decimal *)values[DECIMAL])[at] = (tn_decimal){.digits = value, .scale = value ? 2 : 0};
    ((tn_text *)values[TEXT])[at] = spell(room, value, value ? text_size(s, value, s->values) : 0);
    ((tn_text *)values[RANK])[at] = spell(room, s->values - value, value ? NUMBER_DIGITS : 0);
    if (!number) tn_vectors_set_null(vectors, KEY_NUMBER, at);
    if (!name) tn_vectors_set_null(vectors, KEY_TEXT, at);
    for (size_t i = INTEGER; !value && i < COLUMNS; i++) tn_vectors_set_null(vectors, i, at);
}

static tn_status claim(tn_source *source, unsigned worker, bool *claimed) {
    trial *self = TRIAL_OF(source, source);
    self->workers[worker].first = self->next_row;
    *claimed = self->next_row < self->s.rows;
    self->next_row += MORSEL_ROWS;
    return TN_OK;
}

static tn_status produce(tn_source *source, unsigned worker, tn_sink *sink) {
    trial *self = TRIAL_OF(source, source);
    source_worker *own = &self->workers[worker];
    for (size_t next = own->first, end = tn_min(next + MORSEL_ROWS, self->s.rows); next < end;) {
        size_t count = tn_min(end - next, self->ctx.batch_rows);
        char *room = own->text;
        for (size_t i = 0; i < COLUMNS; i++) tn_vectors_fill(&own->vectors, i);
        for (size_t at = 0; at < count; at++)
            fill_row(&self->s, &own->vectors, at, row_at(&self->s, next++), &room);
        tn_batch batch = {.count = count, .columns = own->vectors.columns + self->s.first_key};
        TN_TRY(sink->push(sink, worker, &batch));
    }
    return TN_OK;
}

static tn_status run_input(const tn_operator *op, tn_sink *sink) {
    trial *self = TRIAL_OF(op, op);
    self->runs++;
    return tn_pump(&self->ctx, &self->source, sink);
}

static int compare_rows(const void *a, const void *b) { return memcmp(a, b, sizeof(model_row)); }

static model_group *model_of(const scenario *s) {
    model_group *groups = calloc(s->groups, sizeof *groups);
    model_row *rows = calloc(s->rows + 1, sizeof *rows);
    for (size_t i = 0; i < s->rows; i++) rows[i] = row_at(s, i);
    qsort(rows, s->rows, sizeof *rows, compare_rows);
    for (size_t i = 0; i < s->rows; i++) {
        model_group *group = &groups[rows[i].id];
        int64_t value = (int64_t)rows[i].value;
        group->rows++;
        if (!value) continue;
        group->count++;
        group->sum += value;
        if (!group->least || value < group->least) group->least = value;
        if (value > group->greatest) group->greatest = value;
        if (i && !compare_rows(&rows[i - 1], &rows[i])) continue;
        group->distinct_count++;
        group->distinct_sum += value;
    }
    free(rows);
    return groups;
}

static bool is_decimal(tn_decimal value, int64_t hundredths) {
    return value.digits == hundredths && value.scale == 2;
}

static bool is_spelled(const scenario *s, tn_text text, size_t value) {
    char digits[NUMBER_DIGITS], *room = digits;
    spell(&room, value, sizeof digits);
    bool is_right =
        text.size == text_size(s, value, s->values) && !memcmp(text.data, digits, sizeof digits);
    for (size_t i = sizeof digits; i < text.size; i++) is_right &= text.data[i] == '.';
    return is_right;
}

#define VALUE(type, column) ((const type *)columns[column].values)[row]

static bool is_right(const trial *self, const model_group *group, const tn_column *columns,
                     size_t row) {
    if (VALUE(int64_t, 1) != group->distinct_count) return false;
    if (self->call_count == 2) return true;
    if (VALUE(int64_t, 2) != group->rows || VALUE(int64_t, 3) != group->count) return false;
    for (size_t i = 4; i < self->call_count; i++)
        if (tn_is_null(&columns[i], row) != !group->count) return false;
    if (!group->count) return true;
    tn_decimal average;
    return VALUE(int64_t, 4) == group->sum && VALUE(double, 5) == (double)group->sum / 4 &&
           is_decimal(VALUE(tn_decimal, 6), group->sum) &&
           tn_decimal_divide(tn_decimal_of(group->sum), tn_decimal_of(group->count), &average) &&
           tn_decimal_compare(VALUE(tn_decimal, 7), average) == 0 &&
           VALUE(double, 8) == (double)group->sum / 4 / (double)group->count &&
           VALUE(int64_t, 9) == group->least && VALUE(double, 10) == (double)group->greatest / 4 &&
           is_decimal(VALUE(tn_decimal, 11), group->least) &&
           is_spelled(&self->s, VALUE(tn_text, 12), group->greatest) &&
           is_spelled(&self->s, VALUE(tn_text, 13), group->greatest) &&
           is_decimal(VALUE(tn_decimal, 14), group->distinct_sum);
}

static tn_status check_rows(tn_sink *sink, unsigned worker, const tn_batch *batch) {
    (void)worker;
    trial *self = TRIAL_OF(sink, sink);
    const tn_column *columns = batch->columns;
    self->wrong += !batch->count;
    for (size_t row = 0; self->call_count && row < batch->count; row++) {
        model_group *group = &self->groups[VALUE(int64_t, 0)];
        self->wrong += group->emitted++ || !is_right(self, group, columns, row);
    }
    self->emitted += batch->count;
    return self->s.stop_after && self->emitted >= self->s.stop_after ? TN_STOP : TN_OK;
}

static void begin_trial(trial *self, scenario s) {
    *self = (trial){
        .op = {run_input, &self->ctx, .schema = {COLUMNS - s.first_key, fields + s.first_key}},
        .source = {.claim = claim, .produce = produce, .workers = s.threads},
        .sink = {.push = check_rows},
        .s = s,
        .groups = model_of(&s),
    };
    tn_context *ctx = &self->ctx;
    tn_context_init(ctx);
    tn_limits limits = tn_limits_from((tn_resources){.memory = 2 * LARGE, .threads = s.threads});
    tn_context_limit(ctx, &limits);
    ctx->seed = s.rows;
    if (s.padding > TN_KIB) ctx->batch_rows = 16;
    for (size_t i = 0; i < s.threads; i++) {
        source_worker *own = &self->workers[i];
        own->text = tn_arena_bytes(ctx, &ctx->arena, ctx->batch_rows * (32 + 2 * s.padding));
        assert_int_equal(
            tn_vectors_init(ctx, &ctx->arena, &own->vectors, (tn_schema){COLUMNS, fields}), TN_OK);
    }
}

static size_t shifted(size_t column, size_t by) { return column == NONE ? NONE : column - by; }

/* The estimate is always of one group. */
static tn_status run_trial(trial *self, size_t call_count) {
    tn_aggregate_call calls[TN_COUNT(all_calls)];
    for (size_t i = 0, by = self->s.first_key; i < call_count; i++) {
        tn_aggregate_call call = all_calls[i];
        calls[i] =
            (tn_aggregate_call){call.function, shifted(call.value, by), shifted(call.order, by),
                                shifted(call.distinct, by), call.result};
    }
    self->call_count = call_count;
    tn_aggregate *aggregate = tn_aggregate_new(&self->op, self->s.key_count, calls, call_count, 1);
    aggregate->memory = self->s.memory;
    tn_status status = aggregate->op.run(&aggregate->op, &self->sink);
    self->stats = *aggregate->stats;
    return status;
}

static void end_trial(trial *self) {
    free(self->groups);
    tn_context_destroy(&self->ctx);
}

static tn_aggregate_stats check(scenario s, size_t call_count) {
    trial self;
    begin_trial(&self, s);
    assert_int_equal(run_trial(&self, call_count), TN_OK);
    size_t groups = 0;
    for (size_t id = 0; id < s.groups; id++) groups += self.groups[id].rows || !s.key_count;
    assert_int_equal(self.emitted, groups);
    assert_int_equal(self.wrong, 0);
    assert_int_equal(self.runs, 1);
    if (s.padding < 100) assert_in_range(self.stats.peak_memory, 0, s.memory);
    assert_int_equal(self.stats.batches > 1, self.stats.traffic.written > 0);
    /* The rest is a batch's worth for each worker, and a few copies of a long row. */
    assert_in_range(self.ctx.budget.peak, 0, s.memory + s.threads * (TN_MIB + 128 * s.padding));
    end_trial(&self);
    return self.stats;
}

#define ALL TN_COUNT(all_calls)

static void every_kind_of_key_in_every_memory(void **state) {
    (void)state;
    const size_t keys[][2] = {{KEY_NUMBER, 1}, {KEY_TEXT, 1}, {KEY_NUMBER, 2}};
    for (size_t i = 0; i < TN_COUNT(keys); i++) {
        scenario s = {6000, 5, 50, keys[i][0], keys[i][1], LARGE, 1 + i, .padding = 12};
        assert_int_equal(check(s, ALL).batches, 1);
        s.groups = 3000;
        assert_int_equal(check(s, ALL).batches, 1);
        s.memory = SMALL;
        s.threads = 1 + i % 2;
        assert_true(check(s, ALL).batches > 1);
    }
}

static void no_rows(void **state) {
    (void)state;
    check((scenario){0, 1, 1, .memory = SMALL, .threads = 2}, ALL);
    check((scenario){0, 1, 1, .key_count = 1, .memory = SMALL, .threads = 2}, ALL);
}

static void distinct_values_of_one_group_spill(void **state) {
    (void)state;
    scenario s = {20000, 1, 15000, .memory = SMALL, .threads = 2};
    assert_true(check(s, ALL).batches > 1);
    assert_true(check(s, 2).batches > 1);
    s = (scenario){20000, 500, 15000, KEY_NUMBER, 1, SMALL, 2, .has_hot_key = true};
    assert_true(check(s, ALL).batches > 1);
}

static void many_groups(void **state) {
    (void)state;
    check((scenario){200000, 3000000, 9, KEY_NUMBER, 1, LARGE, 1, .padding = 0}, 2);
    check((scenario){300000, 150000, 9, KEY_NUMBER, 2, LARGE, 3, .padding = 0}, 0);
    check((scenario){50000, 40000, 9, KEY_TEXT, 1, SMALL, 2, .padding = 0}, 0);
}

static void long_text_that_keeps_being_replaced(void **state) {
    (void)state;
    scenario s = {800, 20, 800, KEY_TEXT, 1, SMALL, 2, .padding = 40000, .is_rising = true};
    check(s, ALL);
    s.groups = 1;
    s.key_count = 0;
    check(s, ALL);
    check((scenario){5000, 9, 5000, KEY_NUMBER, 2, LARGE, 2, .padding = 900, .is_rising = true},
          ALL);
}

static void the_sink_can_stop_it(void **state) {
    (void)state;
    trial self;
    begin_trial(&self, (scenario){9000, 9000, 9, KEY_NUMBER, 1, SMALL, 2, .stop_after = 10});
    assert_int_equal(run_trial(&self, ALL), TN_STOP);
    assert_in_range(self.emitted, 10, 2 * TN_BATCH_ROWS);
    end_trial(&self);
}

static void a_sum_that_overflows_fails(void **state) {
    (void)state;
    trial self;
    begin_trial(&self, (scenario){99, 1, 2, .memory = SMALL, .threads = 1, .factor = INT64_MAX});
    assert_int_equal(run_trial(&self, ALL), TN_FAILED);
    assert_string_equal(self.ctx.error.message, "bigint out of range");
    end_trial(&self);
}

static void running_out_of_memory_frees_everything(void **state) {
    (void)state;
    tn_status status = TN_FAILED;
    for (size_t extra = 20 * TN_KIB; status != TN_OK; extra += 23 * TN_KIB) {
        trial self;
        begin_trial(&self, (scenario){1500, 900, 9, KEY_NUMBER, 2, 8 * SMALL, 2, .padding = 20});
        self.ctx.budget.limit = self.ctx.budget.used + extra;
        status = run_trial(&self, ALL);
        assert_int_equal(status == TN_FAILED, tn_failed(&self.ctx));
        end_trial(&self);
    }
}

static tn_status push_extremes(const tn_operator *op, tn_sink *sink) {
    (void)op;
    static const double reals[] = {NAN, 2, -INFINITY, NAN, INFINITY};
    static const int64_t integers[] = {INT64_MAX, INT64_MAX, 7, -INT64_MAX, -INT64_MAX};
    const tn_column columns[] = {{.values = integers}, {.values = reals}};
    return sink->push(sink, 0, &(tn_batch){.count = TN_COUNT(reals), .columns = columns});
}

static tn_status check_extremes(tn_sink *sink, unsigned worker, const tn_batch *batch) {
    (void)sink, (void)worker;
    assert_int_equal(*(const int64_t *)batch->columns[0].values, 7);
    assert_true(*(const double *)batch->columns[1].values == -INFINITY);
    assert_true(isnan(*(const double *)batch->columns[2].values));
    return TN_STOP;
}

static void sums_are_wide_and_nan_is_highest(void **state) {
    (void)state;
    const tn_aggregate_call calls[] = {{TN_SUM, 0, NONE, NONE, TN_INT64},
                                       {TN_MINIMUM, 1, 1, NONE, TN_DOUBLE},
                                       {TN_MAXIMUM, 1, 1, NONE, TN_DOUBLE}};
    trial self;
    begin_trial(&self, (scenario){0, 1, 1, .first_key = INTEGER, .threads = 1});
    self.op.run = push_extremes;
    tn_aggregate *aggregate = tn_aggregate_new(&self.op, 0, calls, TN_COUNT(calls), 1);
    aggregate->memory = SMALL;
    assert_int_equal(aggregate->op.run(&aggregate->op, &(tn_sink){.push = check_extremes}),
                     TN_STOP);
    end_trial(&self);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_kind_of_key_in_every_memory),
        cmocka_unit_test(no_rows),
        cmocka_unit_test(distinct_values_of_one_group_spill),
        cmocka_unit_test(many_groups),
        cmocka_unit_test(long_text_that_keeps_being_replaced),
        cmocka_unit_test(the_sink_can_stop_it),
        cmocka_unit_test(a_sum_that_overflows_fails),
        cmocka_unit_test(running_out_of_memory_frees_everything),
        cmocka_unit_test(sums_are_wide_and_nan_is_highest),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
