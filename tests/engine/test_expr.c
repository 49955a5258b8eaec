/* Expressions, written here as "(+ a 1)", over one small batch. */
#include "expr/inspect.h"
#include "expr/program.h"
#include "testing.h"

#include <ctype.h>
#include <stdlib.h>

#define ROWS 4
#define MOST_OPERANDS 16

/* The first two rows are the ones that a column is classified by. "" is NULL. */
static const struct {
    const char *name, *cells[ROWS];
} file[] = {
    {"id", {"7", "6.0", "007", "Z9"}},
    {"price", {"2.50", "2.5", "", "10"}},
    {"day", {"2020-01-31", "2021-01-03", "", "2020-01-31T00:00:00Z"}},
    {"moment", {"2020-01-31 10:20:30.5", "2020-01-31T01:00:00+01:00", "", "2019-12-31"}},
    {"word", {"a,b", "é\"", "", "7"}},
    {"n", {"0", "2", "", "-3"}},
    {"score", {"10", "9", "NA", "9.0"}},
};

#define COLUMNS TN_COUNT(file)

static tn_context ctx;
static tn_table_column table_columns[COLUMNS];
static const tn_expr *columns[COLUMNS];
static tn_column vectors[COLUMNS];
static const tn_batch batch = {.count = ROWS, .columns = vectors};

static uint64_t find_line(const tn_table *table, size_t column, tn_text value, const char **name) {
    *name = table->name;
    for (size_t row = 0; row < ROWS; row++)
        if (strcmp(file[column].cells[row], value.data) == 0) return row + 2;
    return 0;
}

static int set_up(void **state) {
    static const tn_table table = {
        .name = "t.csv", .columns = table_columns, .find_line = find_line};
    static tn_text cells[COLUMNS][ROWS];
    static uint8_t validity[COLUMNS];
    (void)state;
    tn_context_init(&ctx);
    ctx.limits.record_size = TN_MIB;
    for (size_t i = 0; i < COLUMNS; i++) {
        for (size_t row = 0; row < ROWS; row++) {
            cells[i][row] = tn_text_of(file[i].cells[row]);
            cells[i][row].data = tn_arena_string(&ctx, &ctx.arena, cells[i][row]);
            validity[i] |= (cells[i][row].size > 0) << row;
        }
        vectors[i] = (tn_column){cells[i], &validity[i], NULL};
        bool is_score = strcmp(file[i].name, "score") == 0;
        table_columns[i] = (tn_table_column){file[i].name,        TN_TEXT,      1, cells[i],
                                             is_score ? ROWS : 2, .arrow = NULL};
        tn_sql_type type;
        if (tn_column_type(&ctx, &table, i, &type) != TN_OK) return 1;
        columns[i] = tn_expr_column(&ctx, "t", file[i].name, type);
    }
    return 0;
}

static int tear_down(void **state) {
    (void)state;
    tn_context_destroy(&ctx);
    return 0;
}

static const tn_expr *apply(const char *name, const tn_expr *const *operands, size_t count) {
    static const char *const kinds[] = {
        [TN_AND] = "and",           [TN_OR] = "or",          [TN_NOT] = "not",
        [TN_NOT_DISTINCT] = "same", [TN_IS_NULL] = "isnull", [TN_IS_TRUE] = "istrue",
        [TN_IS_FALSE] = "isfalse",  [TN_IN] = "in",          [TN_CASE] = "case",
        [TN_COALESCE] = "coalesce"};
    static const char *const types[] = {"",          "bool",      "int2",   "int4",
                                        "int8",      "numeric",   "float8", "date",
                                        "timestamp", "nanostamp", "text"};
    for (tn_expr_kind kind = 0; kind < TN_COUNT(kinds); kind++)
        if (kinds[kind] && strcmp(name, kinds[kind]) == 0)
            return tn_expr_make(&ctx, kind, operands, count);
    for (tn_sql_kind kind = 0; count && kind < TN_COUNT(types); kind++) {
        if (strcmp(name, types[kind]) != 0) continue;
        tn_sql_type type = {kind, count > 1 ? (int32_t)operands[1]->value.integer : 0,
                            count > 2 ? (int32_t)operands[2]->value.integer : 0, NULL, NULL};
        return tn_expr_cast(&ctx, operands[0], type, TN_EXPLICIT_CAST);
    }
    return tn_expr_call(&ctx, name, operands, count);
}

static const char *take(const char **at, const char *ends) {
    size_t size = strcspn(*at, ends);
    *at += size;
    return tn_arena_string(&ctx, &ctx.arena, (tn_text){*at - size, size});
}

static const tn_expr *read_expr(const char **at) {
    tn_sql_type unknown = {0};
    if (**at == '\'') {
        ++*at;
        tn_datum value = {.text = tn_text_of(take(at, "'"))};
        ++*at;
        return tn_expr_constant(&ctx, unknown, &value);
    }
    const char *word = take(at, " )");
    if (*word == '(') {
        const tn_expr *operands[MOST_OPERANDS];
        size_t count = 0;
        while (*(*at)++ == ' ') operands[count++] = read_expr(at);
        return apply(word + 1, operands, count);
    }
    for (size_t i = 0; i < COLUMNS; i++)
        if (strcmp(word, file[i].name) == 0) return columns[i];
    return isalpha(*word) ? tn_expr_constant(&ctx, unknown, NULL) : tn_expr_number(&ctx, word);
}

static const tn_expr *parse(const char *source) {
    ctx.error.raised = false;
    return read_expr(&source);
}

static tn_program *program_of(const tn_expr *expr) {
    tn_program *program;
    assert_int_equal(
        tn_program_new(&ctx, (tn_exprs){&expr, 1}, (tn_exprs){columns, COLUMNS}, &program), TN_OK);
    return program;
}

/* The rows' fields between bars, only one if it is a constant, or else the error. */
static const char *outcome_of(const tn_expr *expr) {
    static char text[2 * TN_MESSAGE_SIZE];
    const tn_expr *output = tn_expr_output(&ctx, expr, ',');
    tn_program *program = output ? program_of(output) : NULL;
    tn_column result;
    if (program && tn_program_evaluate(program, &batch, &result) == TN_OK) {
        char *end = text;
        for (size_t row = 0; row < (expr->kind == TN_CONSTANT ? 1 : ROWS); row++) {
            tn_text field = ((const tn_text *)result.values)[row];
            end += sprintf(end, "%s%.*s", row ? "|" : "", (int)tn_min(field.size, 400), field.data);
        }
    } else {
        sprintf(text, "%s: %s", ctx.error.misuse ? "wrong" : "failed", ctx.error.message);
    }
    tn_program_free(program);
    return text;
}

typedef struct {
    const char *source, *expected; /* of an error, its start */
} example;

static void check(const example *examples, size_t count) {
    for (const example *one = examples; one < examples + count; one++) {
        const char *outcome = outcome_of(parse(one->source));
        size_t size = strlen(one->expected) + !(tn_failed(&ctx) && strchr(one->expected, ':'));
        if (strncmp(outcome, one->expected, size) != 0)
            fail_msg("%s gave %s, not %s", one->source, outcome, one->expected);
    }
}

static void numbers_follow_postgresql(void **state) {
    static const example examples[] = {
        {"(/ -7 2)", "-3"},
        {"(+ 2147483647 1)", "failed: integer out of range"},
        {"(+ 2147483647 (int8 1))", "2147483648"},
        {"(* (int2 200) (int2 200))", "failed: smallint out of range"},
        {"(/ -9223372036854775808 -1)", "failed: bigint out of range"},
        {"(% -9223372036854775808 -1)", "0"},
        {"(/ 1.0 0)", "failed: division by zero"},
        {"(* 1.50 (- 1 0.04))", "1.4400"},
        {"(/ 1 3.0)", "0.33333333333333333333"},
        {"(* (float8 '1e308') 10)", "failed: value out of range: overflow"},
        {"(round 2.5)", "3"},
        {"(round (float8 2.5))", "2"},
        {"(round 1234.567 -2)", "1200"},
        {"(sqrt 2.0)", "1.414213562373095"},
        {"(power 2.0 3)", "8.0000000000000000"},
        {"(power 2 0.5)", "1.4142135623730950"},
        {"(numeric 99.995 4 2)", "failed: numeric field overflow"},
        {"(greatest 1 null 2.5)", "2.5"},
        {"(+ 1 'x')", "wrong: invalid input syntax for type integer: \"x\""},
        {"(+ 1 (text 'x'))", "wrong: operator does not exist: integer + text"},
        {"(md5 'x')", "wrong: function md5(unknown) does not exist"},
    };
    (void)state;
    check(examples, TN_COUNT(examples));
}

static void text_and_times_follow_postgresql(void **state) {
    static const example examples[] = {
        {"(substr 'héllo' 0 3)", "hé"},
        {"(right 'héllo' -1)", "éllo"},
        {"(lpad 'é' 4 'xy')", "xyxé"},
        {"(btrim 'ééaè' 'é')", "aè"},
        {"(split_part 'a--b--c' '--' -2)", "b"},
        {"(replace 'aaa' 'aa' 'b')", "ba"},
        {"(upper (reverse 'aéb'))", "BéA"},
        {"(concat_ws '-' 1 null (= 1 1))", "1-t"},
        {"(|| (= 1 1) '!')", "true!"},
        {"(left 'a' 0)", "\"\""},
        {"(text 'héllo' 2)", "hé"},
        {"(repeat 'ab' 2000000000)", "failed: requested length too large"},
        {"(~~ 'aéxbxb' 'a_%xb')", "t"},
        {"(~~* 'A%' (like_escape 'a#%' '#'))", "t"},
        {"(~~ (repeat 'a' 5000) (|| (repeat '%a' 50) 'b'))", "f"},
        {"(~~ 'ab' 'a\\')", "failed: LIKE pattern must not end with escape character"},
        {"(extract 'week' (date '2021-01-03'))", "53"},
        {"(extract 'hour' (date '2021-01-03'))",
         "wrong: unit \"hour\" not supported for type date"},
        {"(date_trunc 'quarter' (timestamp '1969-12-31 10:00'))", "1969-10-01 00:00:00"},
        {"(- (date '2020-03-01') '2020-02-01')", "29"},
    };
    (void)state;
    check(examples, TN_COUNT(examples));
}

static void operands_meet_only_open_rows(void **state) {
    static const example examples[] = {
        {"(case (bool 'f') (/ 1 0) 2)", "2"},
        {"(case (> n 5) (/ 1 0) 2)", "2|2|2|2"},
        {"(case (<> n 0) (/ 6 (int4 n)) (isnull n) 1 null)", "|3|1|-2"},
        {"(or (= n 0) (> (/ 6 n) 0))", "t|t||f"},
        {"(and (<> n 0) (> (/ 6 n) 0))", "f|t||f"},
        {"(and (> n 0) null)", "f|||f"},
        {"(coalesce (nullif (int4 n) 2) (/ 6 (int4 n)) 9)", "0|3|9|-3"},
        {"(+ (case (> n 0) (* n 2) 0) (* n 2))", "0|8||-6"},
        {"(in (int4 n) 2 -3.0 null)", "|t||t"},
        {"(in n 5 '2.0' (- (length word) 3))", "t|t||f"},
        {"(same (int4 n) null)", "f|f|t|f"},
    };
    (void)state;
    check(examples, TN_COUNT(examples));
}

static void cells_are_read_as_each_use_needs(void **state) {
    static const example examples[] = {
        {"word", "\"a,b\"|\"é\"\"\"||7"},
        {"(= id 7)", "t|f|t|f"},
        {"(= id '6')", "f|t|f|f"},
        {"(= id '007')", "f|f|t|f"},
        {"(= id (float8 6))", "f|t|f|f"},
        {"(= (text id) '6')", "f|f|f|f"},
        {"(= word 7)", "f|f||t"},
        {"(= score '9')", "f|t|f|t"},
        {"(= day moment)", "f|f||f"},
        {"(= moment (date '2020-01-31'))", "f|t||f"},
        {"(< price '9')", "t|t||f"},
        {"(> id 1)", "failed: t.csv:5: \"Z9\" in column \"id\" is not a number; use ::text"},
        {"(> score '9')", "failed: t.csv:4: \"NA\" in column \"score\""},
        {"(> (nullif score 'NA') '9')", "t|f||f"},
        {"(+ (coalesce price id) 1)", "3.50|3.5|8|11"},
        {"(+ (coalesce price score) 1)", "failed: t.csv:4: \"NA\" in column \"score\""},
        {"(coalesce price 0)", "2.50|2.5|0|10"},
        {"(coalesce price 'none')", "2.50|2.5|none|10"},
        {"(greatest price '9')", "9|9|9|10"},
        {"(+ day 1)", "2020-02-01|2021-01-04||2020-02-01"},
        {"(- day (date '2020-01-01'))", "30|368||30"},
        {"(- moment day)", "failed: t.csv:2: \"2020-01-31 10:20:30.5\" in column \"moment\""},
        {"(extract 'second' moment)", "30.500000|0.000000||0.000000"},
    };
    (void)state;
    check(examples, TN_COUNT(examples));
    assert_string_equal(parse("price")->type.origin->twins[1].data, "2.5");
    assert_int_equal(parse("id")->type.origin->twins[0].size, 0);
}

/* For each row, how many rows have a lesser key. */
static void assert_ranks(const tn_expr *key, const char *expected) {
    tn_program *program = program_of(key);
    tn_column result;
    assert_int_equal(tn_program_evaluate(program, &batch, &result), TN_OK);
    const tn_text *keys = result.values;
    char ranks[] = "0000";
    for (size_t a = 0; a < ROWS; a++)
        for (size_t b = 0; b < ROWS; b++)
            if (memcmp(keys[b].data, keys[a].data, tn_min(keys[a].size, keys[b].size)) < 0)
                ranks[a]++;
    assert_string_equal(ranks, expected);
    tn_program_free(program);
}

static void keys_go_by_value(void **state) {
    (void)state;
    tn_order_item items[] = {{.value = parse("price")}, {parse("moment"), true, true, false}};
    assert_ranks(tn_expr_sort_key(&ctx, items, 1), "0032");
    assert_ranks(tn_expr_sort_key(&ctx, items + 1, 1), "1203");
    assert_ranks(tn_expr_sort_key(&ctx, items, 2), "0132");
    assert_string_equal(outcome_of(tn_expr_equality_key(&ctx, parse("id"))), "7|6|007|Z9");
    assert_true(tn_expr_same(tn_expr_equality_key(&ctx, parse("2.50")),
                             tn_expr_equality_key(&ctx, parse("2.5"))));
    items[0].value = parse("score");
    assert_non_null(strstr(outcome_of(tn_expr_sort_key(&ctx, items, 1)), "t.csv:4"));
}

static void conjuncts_narrow_the_selection(void **state) {
    (void)state;
    tn_program *program = program_of(parse("(and (<> id 'Z9') (> id 6) (< id 8))"));
    for (int round = 0; round < 2; round++) {
        tn_selection kept;
        assert_int_equal(tn_program_select(program, &batch, &kept), TN_OK);
        assert_int_equal(kept.count, 2);
        assert_int_equal(kept.rows[1], 2);
    }
    tn_program_free(program);
}

static bool is_n(void *argument, const tn_expr *column) {
    (void)argument;
    return strcmp(column->name, "n") == 0;
}

static const tn_expr *price_for_n(void *argument, const tn_expr *part) {
    return part->kind == TN_COLUMN && is_n(argument, part) ? parse("price") : NULL;
}

static void expressions_can_be_inspected(void **state) {
    (void)state;
    assert_true(tn_expr_same(parse("(coalesce id n)"), parse("(coalesce id n)")));
    assert_false(tn_expr_same(parse("(+ n 1.0)"), parse("(+ n 1.00)")));
    assert_true(tn_expr_is_strict(parse("(or (= n 1) (in n 2 3))"), is_n, NULL));
    assert_false(tn_expr_is_strict(parse("(or (= n 1) (= id 1))"), is_n, NULL));
    assert_false(tn_expr_can_fail(parse("(and (= n 1) (~~ word 'a%'))")));
    assert_true(tn_expr_can_fail(parse("(< n 1)")));
    assert_string_equal(outcome_of(tn_expr_replace(&ctx, parse("(in n 10 1)"), price_for_n, NULL)),
                        "f|f||t");

    char *text;
    size_t size;
    FILE *out = open_memstream(&text, &size);
    tn_expr_print(out, parse("(and (= id n) (= n 7) (not (in word 'a b' 'c')) (> (int4 n) -1))"),
                  true);
    fclose(out);
    assert_string_equal(text,
                        "((t.id = t.n) AND (t.n = 7) AND (t.word <> ALL ('{\"a b\",c}'::text[])) "
                        "AND ((t.n)::integer > '-1'::integer))");
    free(text);
}

static void shared_parts_cannot_make_a_vast_tree(void **state) {
    (void)state;
    const tn_expr *sum = parse("n");
    for (int i = 1; i <= 64; i++) {
        sum = tn_expr_call(&ctx, "+", (const tn_expr *[]){sum, sum}, 2);
        if (i == 16) assert_string_equal(outcome_of(sum), "0|131072||-196608");
    }
    assert_non_null(strstr(outcome_of(sum), "too complex"));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(numbers_follow_postgresql),
        cmocka_unit_test(text_and_times_follow_postgresql),
        cmocka_unit_test(operands_meet_only_open_rows),
        cmocka_unit_test(cells_are_read_as_each_use_needs),
        cmocka_unit_test(keys_go_by_value),
        cmocka_unit_test(conjuncts_narrow_the_selection),
        cmocka_unit_test(expressions_can_be_inspected),
        cmocka_unit_test(shared_parts_cannot_make_a_vast_tree),
    };
    return cmocka_run_group_tests(tests, set_up, tear_down);
}
