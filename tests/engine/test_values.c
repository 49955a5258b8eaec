/* Decimals, dates and their spellings. Expected values are PostgreSQL 15's, except where 38 digits
 * or the years 1 to 9999 set a limit that it does not have. */
#include "base/utf8.h"
#include "random.h"
#include "testing.h"
#include "value/calendar.h"
#include "value/cell.h"
#include "value/format.h"
#include "value/ordering.h"
#include "value/parse.h"
#include "value/short_number.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#define NINES "99999999999999999999999999999999999999"
#define ZEROS "0000000000000000000000000000000000000000"
#define ROOM 2048

/* A copy with digits in its slack, which nothing may take for a part of it. It lasts for a few
 * calls. */
static tn_text cell(const char *string) {
    static char copies[8][ROOM];
    static size_t next;
    char *copy = memset(copies[next++ % TN_COUNT(copies)], '7', ROOM);
    tn_text text = tn_text_of(string);
    return (tn_text){memcpy(copy, text.data, text.size), text.size};
}

static void assert_written(char *start, char *end, const char *expected) {
    *end = '\0';
    assert_string_equal(start, expected);
}

static void assert_text(tn_text text, const char *expected) {
    char copy[ROOM];
    assert_written(copy, mempcpy(copy, text.data, text.size), expected);
}

/* Returns whether there is a value to check. */
static bool assert_result(tn_parse_result result, const char *expected) {
    if (result != TN_PARSED)
        assert_string_equal(result == TN_MALFORMED ? "malformed" : "range", expected);
    return result == TN_PARSED;
}

static tn_decimal decimal(const char *string) {
    tn_decimal value;
    assert_int_equal(tn_parse_decimal(cell(string), &value), TN_PARSED);
    return value;
}

static void assert_decimal(tn_decimal value, const char *expected) {
    char text[ROOM];
    assert_written(text, tn_format_decimal(text, value), expected);
}

static uint64_t random_word(uint64_t *seed) {
    uint64_t word = 0;
    for (int i = 0; i < 4; i++) word = word << 16 | random_below(seed, 1 << 16);
    return word;
}

static bool calculate(tn_decimal a, char sign, tn_decimal b, tn_decimal *result) {
    switch (sign) {
    case '+': return tn_decimal_add(a, b, result);
    case '-': return tn_decimal_subtract(a, b, result);
    case '*': return tn_decimal_multiply(a, b, result);
    case '/': return tn_decimal_divide(a, b, result);
    default: return tn_decimal_remainder(a, b, result);
    }
}

static void test_arithmetic(void **state) {
    (void)state;
    static const char *const cases[][4] = {
        {"1.10", "+", "2.205", "3.305"},
        {"1", "-", "0.04", "0.96"},
        {"0.50", "-", "0.5", "0.00"},
        {"1", "-", "1e-30", "0.999999999999999999999999999999"},
        {"1e37", "-", "9999999999999999999999999999999999999.9", "0.1"},
        {"1e-25", "-", "1e-50", "0.00000000000000000000000009999999999999999999999999"},
        {"1", "+", "1e-1000", "1.0000000000000000000000000000000000000"},
        {NINES, "+", "0.4", NINES},
        {NINES, "+", "0.5", "overflow"},
        {NINES, "+", NINES, "overflow"},
        {"-" NINES, "-", "1", "overflow"},
        {"12345.67", "*", "-0.96", "-11851.8432"},
        {"1e20", "*", "1.5e17", "15000000000000000000000000000000000000"},
        {"1e19", "*", "1e19", "overflow"},
        {"0." NINES, "*", "0." NINES, "0.99999999999999999999999999999999999998"},
        {"0.66666666666666666667", "*", "3.00000000000000000000",
         "2.0000000000000000000100000000000000000"},
        {"1", "/", "3", "0.33333333333333333333"},
        {"10", "/", "3", "3.3333333333333333"},
        {"-2", "/", "3", "-0.66666666666666666667"},
        {"0", "/", "3", "0.00000000000000000000"},
        {"100000", "/", "3", "33333.333333333333"},
        {"0.001", "/", "7", "0.00014285714285714286"},
        {"1", "/", "0.00007", "14285.714285714286"},
        {NINES, "/", "7", "14285714285714285714285714285714285714"},
        {"1e37", "/", "3.000", "3333333333333333333333333333333333333.3"},
        {"1e37", "/", NINES, "0.10000000000000000000"},
        {"1e37", "/", "0.1", "overflow"},
        {"1", "/", "1e-1000", "overflow"},
        {"-7.5", "%", "2", "-1.5"},
        {"7", "%", "-0.30", "0.10"},
        {NINES, "%", "0.007", "0.006"},
        {"0.001", "%", NINES, "0.001"},
        {"inf", "+", "1", "Infinity"},
        {"inf", "-", "inf", "NaN"},
        {"1", "-", "inf", "-Infinity"},
        {"inf", "*", "0", "NaN"},
        {"-inf", "*", "-2", "Infinity"},
        {"nan", "*", "2", "NaN"},
        {"1.5", "/", "inf", "0"},
        {"inf", "/", "-2", "-Infinity"},
        {"inf", "/", "inf", "NaN"},
        {"1.5", "%", "inf", "1.5"},
        {"inf", "%", "2", "NaN"},
    };
    for (size_t i = 0; i < TN_COUNT(cases); i++) {
        tn_decimal result;
        if (calculate(decimal(cases[i][0]), *cases[i][1], decimal(cases[i][2]), &result))
            assert_decimal(result, cases[i][3]);
        else
            assert_string_equal("overflow", cases[i][3]);
    }
}

static void test_scale_is_bounded(void **state) {
    (void)state;
    tn_decimal result;
    assert_true(tn_decimal_multiply(decimal("15e-501"), decimal("1e-500"), &result));
    assert_true(result.digits == 2 && result.scale == TN_DECIMAL_MAX_SCALE);
    assert_true(tn_decimal_divide(decimal(NINES "e-1000"), decimal(NINES "e-1000"), &result));
    assert_decimal(result, "1.0000000000000000000000000000000000000");
    assert_int_equal(decimal("0e-999999999").scale, TN_DECIMAL_MAX_SCALE);
}

static void test_rounding(void **state) {
    (void)state;
    static const struct {
        const char *value;
        int scale;
        tn_rounding rounding;
        const char *expected;
    } cases[] = {
        {"-2.5", 0, TN_HALF_AWAY, "-3"},
        {"2.449", 1, TN_HALF_AWAY, "2.4"},
        {"2.5", 3, TN_HALF_AWAY, "2.500"},
        {"1250.1", -2, TN_HALF_AWAY, "1300"},
        {"1250", INT32_MIN, TN_HALF_AWAY, "0"},
        {"-2.99", 1, TN_TOWARDS_ZERO, "-2.9"},
        {"-1e-900", 0, TN_DOWNWARDS, "-1"},
        {"-2.00", 0, TN_DOWNWARDS, "-2"},
        {"2.001", 0, TN_UPWARDS, "3"},
        {"-0.9", 0, TN_UPWARDS, "0"},
        {"nan", 2, TN_HALF_AWAY, "NaN"},
        {NINES, -1, TN_HALF_AWAY, "overflow"},
        {"1", INT32_MAX, TN_HALF_AWAY, "overflow"},
    };
    for (size_t i = 0; i < TN_COUNT(cases); i++) {
        tn_decimal result;
        if (tn_decimal_round(decimal(cases[i].value), cases[i].scale, cases[i].rounding, &result))
            assert_decimal(result, cases[i].expected);
        else
            assert_string_equal("overflow", cases[i].expected);
    }
}

static void test_conversions(void **state) {
    (void)state;
    int64_t integer;
    assert_true(tn_decimal_to_integer(decimal("-9223372036854775807.5"), &integer));
    assert_true(integer == INT64_MIN);
    assert_false(tn_decimal_to_integer(decimal("9223372036854775807.5"), &integer));
    assert_false(tn_decimal_to_integer(decimal("nan"), &integer));

    assert_true(tn_decimal_to_double(decimal("-0.1")) == -0.1);
    assert_true(tn_decimal_to_double(decimal("9007199254740993.00001")) == 9007199254740994.0);
    assert_true(tn_decimal_to_double(decimal("-inf")) == -INFINITY);

    tn_decimal value;
    assert_true(tn_decimal_from_double(0.1 + 0.2, &value));
    assert_decimal(value, "0.3");
    assert_true(tn_decimal_from_double(-1e20 / 3, &value));
    assert_decimal(value, "-33333333333333300000");
    assert_true(tn_decimal_from_double(NAN, &value));
    assert_decimal(value, "NaN");
    assert_false(tn_decimal_from_double(1e38, &value));
    assert_false(tn_decimal_near(1e400L, 19, &value));
}

static void test_decimal_spellings(void **state) {
    (void)state;
    static const char *const cases[][2] = {
        {"12345.67", "12345.67"},
        {"-1.23456789", "-1.23456789"},
        {" +007.50\t", "7.50"},
        {".5", "0.5"},
        {"5.", "5"},
        {"-0.0", "0.0"},
        {"1.50e1", "15.0"},
        {"1E-3", "0.001"},
        {"0e999999999", "0"},
        {"-INF", "-Infinity"},
        {NINES ".000", NINES},
        {"1e38", "range"},
        {"1e999999999", "range"},
        {"1e-999999999", "range"},
        {"1." NINES, "range"},
        {"", "malformed"},
        {".", "malformed"},
        {"-", "malformed"},
        {"1e", "malformed"},
        {"1.2.3", "malformed"},
        {"1 2", "malformed"},
        {"infin", "malformed"},
        {"-nan", "malformed"},
    };
    for (size_t i = 0; i < TN_COUNT(cases); i++) {
        tn_decimal value;
        if (assert_result(tn_parse_decimal(cell(cases[i][0]), &value), cases[i][1]))
            assert_decimal(value, cases[i][1]);
    }
}

/* A blank in front keeps a text off the paths that read eight bytes at once. */
static void test_short_numbers_read_as_long_ones_do(void **state) {
    (void)state;
    static const char alphabet[] = "001234567899001234567899001234567899...-/:\xae\xff";
    uint64_t seed = 1;
    for (int trial = 0; trial < 50000; trial++) {
        char text[24] = " ";
        for (size_t i = random_below(&seed, 19); i > 0; i--)
            text[i] = alphabet[random_below(&seed, sizeof alphabet - 1)];
        tn_decimal decimals[2] = {0};
        int64_t integers[2] = {0};
        assert_int_equal(tn_parse_decimal(cell(text), decimals),
                         tn_parse_decimal(cell(text + 1), decimals + 1));
        assert_memory_equal(decimals, decimals + 1, sizeof *decimals);
        assert_int_equal(tn_parse_integer(cell(text), integers),
                         tn_parse_integer(cell(text + 1), integers + 1));
        assert_int_equal(integers[0], integers[1]);
    }
}

static void test_integers(void **state) {
    (void)state;
    uint64_t seed = 2;
    int64_t value;
    for (int trial = 0; trial < 20000; trial++) {
        int64_t original =
            trial ? (int64_t)random_word(&seed) >> random_below(&seed, 64) : INT64_MIN;
        char text[TN_FORMAT_ROOM], expected[TN_FORMAT_ROOM];
        snprintf(expected, sizeof expected, "%" PRId64, original);
        assert_written(text, tn_format_integer(text, original), expected);
        assert_int_equal(tn_parse_integer(cell(text), &value), TN_PARSED);
        assert_int_equal(value, original);
    }
    assert_int_equal(tn_parse_integer(cell("9223372036854775808"), &value), TN_OUT_OF_RANGE);
    assert_int_equal(tn_parse_integer(cell("1.0"), &value), TN_MALFORMED);
}

static void test_booleans(void **state) {
    (void)state;
    static const char *const cases[][2] = {
        {" TRUE ", "1"},     {"y", "1"},
        {"on", "1"},         {"1", "1"},
        {"fal", "0"},        {"of", "0"},
        {"0", "0"},          {"o", "malformed"},
        {"", "malformed"},   {"truer", "malformed"},
        {"10", "malformed"},
    };
    for (size_t i = 0; i < TN_COUNT(cases); i++) {
        int64_t value;
        if (assert_result(tn_parse_boolean(cell(cases[i][0]), &value), cases[i][1]))
            assert_string_equal(value ? "1" : "0", cases[i][1]);
    }
}

static void test_doubles(void **state) {
    (void)state;
    static const char *const cases[][2] = {
        {"0", "0"},
        {"-0.0", "-0"},
        {"0.30000000000000004", "0.30000000000000004"},
        {"1e14", "100000000000000"},
        {"1e15", "1e+15"},
        {"0.0001", "0.0001"},
        {"-.000015", "-1.5e-05"},
        {"1e23", "9.999999999999999e+22"},
        {"4.9e-324", "5e-324"},
        {"1.7976931348623157e308", "1.7976931348623157e+308"},
        {"9007199254740993", "9.007199254740992e+15"},
        {"-inf", "-Infinity"},
        {"nan", "NaN"},
        {"1e309", "range"},
        {"1e-999999999", "range"},
        {"1,5", "malformed"},
    };
    char text[ROOM];
    double value;
    for (size_t i = 0; i < TN_COUNT(cases); i++)
        if (assert_result(tn_parse_double(cell(cases[i][0]), &value), cases[i][1]))
            assert_written(text, tn_format_double(text, value), cases[i][1]);

    snprintf(text, sizeof text, "9007199254740993.%01000d", 1); /* the last digit breaks the tie */
    assert_int_equal(tn_parse_double(cell(text), &value), TN_PARSED);
    assert_true(value == 9007199254740994.0);

    uint64_t seed = 3;
    for (int trial = 0; trial < 10000; trial++) {
        tn_store64(&value, random_word(&seed));
        *tn_format_double(text, value) = '\0';
        assert_true(isnan(value) || strtod(text, NULL) == value);
    }
}

static void test_every_day(void **state) {
    (void)state;
    int64_t days = TN_FIRST_DAY;
    for (tn_civil_date date = {1, 1, 1}; date.year <= 9999; days++) {
        tn_civil_date found = tn_civil_date_of(days);
        if (memcmp(&found, &date, sizeof date) != 0 || tn_days_of(date) != days) fail();
        if (++date.day <= tn_days_in_month(date.year, date.month)) continue;
        date = (tn_civil_date){date.year + date.month / 12, date.month % 12 + 1, 1};
    }
    assert_int_equal(days, TN_LAST_DAY + 1);
    assert_int_equal(tn_days_of((tn_civil_date){1970, 1, 1}), 0);
}

static void test_times(void **state) {
    (void)state;
    static const char *const cases[][2] = {
        {"1996-03-13", "1996-03-13 00:00:00"},
        {" 2000-2-29 ", "2000-02-29 00:00:00"},
        {"0001-01-01T01:02Z", "0001-01-01 01:02:00"},
        {"1969-12-31 23:59:59.250", "1969-12-31 23:59:59.25"},
        {"2021-01-01 00:00:00.9999996", "2021-01-01 00:00:01"},
        {"2021-01-01 00:00:00+05:30", "2020-12-31 18:30:00"},
        {"2021-01-01 20:00:00 -0800", "2021-01-02 04:00:00"},
        {"2021-01-01 24:00:00", "2021-01-02 00:00:00"},
        {"2021-01-01 23:59:60", "2021-01-02 00:00:00"},
        {"1900-02-29", "range"},
        {"0000-01-01", "range"},
        {"2021-13-40", "range"},
        {"2021-01-01 24:00:01", "range"},
        {"2021-01-01 10:00+16", "range"},
        {"9999-12-31 23:00-02", "range"},
        {"9999-12-31 23:59:59.9999999", "range"},
        {"", "malformed"},
        {"2021,01,01", "malformed"},
        {"2021-01-0x", "malformed"},
        {"2021-01-01T", "malformed"},
        {"2021-01-01 10:00 x", "malformed"},
    };
    char text[TN_FORMAT_ROOM];
    int64_t value;
    for (size_t i = 0; i < TN_COUNT(cases); i++)
        if (assert_result(tn_parse_timestamp(cell(cases[i][0]), &value), cases[i][1]))
            assert_written(text, tn_format_timestamp(text, value), cases[i][1]);
    assert_int_equal(tn_parse_date(cell("2021-01-01 23:00-05"), &value), TN_PARSED);
    assert_written(text, tn_format_date(text, value), "2021-01-01");
}

static void test_batches_stop_at_a_bad_row(void **state) {
    (void)state;
    const uint16_t rows[] = {0, 2};
    tn_text cells[] = {cell("17"), cell("x"), cell("-25")};
    tn_decimal decimals[3];
    assert_int_equal(tn_parse_decimals(cells, NULL, 3, decimals), 1);
    assert_int_equal(tn_parse_decimals(cells, rows, 2, decimals), 2);
    assert_decimal(decimals[2], "-25");
    assert_false(tn_are_plain_integers(cells, NULL, 3));
    assert_true(tn_are_plain_integers(cells, rows, 2));

    tn_text dates[] = {cell("1970-01-01"), cell(""), cell("1970-01-02")};
    int64_t times[3];
    assert_int_equal(tn_parse_timestamps(dates, NULL, 3, times), 1);
    assert_int_equal(tn_parse_timestamps(dates, rows, 2, times), 2);
    assert_int_equal(times[2], TN_DAY_MICROSECONDS);
}

static void test_what_cells_spell(void **state) {
    (void)state;
    static const char *const cases[][12] = {
        [TN_SPELLS_TEXT] = {"", "1.10.2", "1,5", "2021-13-40", "2021-02-30", "2021-1-2",
                            "2021-01-02-03", "e5", "0x10", "info", "1e1000000000000000000"},
        [TN_SPELLS_NUMBER] = {"0", "-0.5", "+5", ".5", " 5 ", "1e05", "nan", "Inf", "-infinity"},
        [TN_SPELLS_PADDED_NUMBER] = {"007", "-01.5", "00"},
        [TN_SPELLS_DATE] = {"2020-02-29"},
        [TN_SPELLS_TIMESTAMP] = {"2020-02-29 00:00", "2020-02-29T10:00:00.5+01:00"},
    };
    for (size_t spelling = 0; spelling < TN_COUNT(cases); spelling++)
        for (const char *const *text = cases[spelling]; *text; text++)
            assert_int_equal(tn_spelling_of(cell(*text)), spelling);
}

/* Rising. A row holds spellings of one number, the canonical one first. */
static const char *const numbers[][6] = {
    {"-Infinity", "-inf"},
    {"-1e999999999", "-10e999999998"},
    {"-" NINES},
    {"-10.01"},
    {"-10", "-1e1", "-10.0"},
    {"-0.5", "-.50"},
    {"-1e-100"},
    {"0", "-0", "0.000", "+0e999999999", "0."},
    {"1e-999999999", "0.1e-999999998"},
    {"1e-82", "0." ZEROS ZEROS "01"},
    {"0." ZEROS ZEROS "1", "1e-81"},
    {"0.05", "5e-2"},
    {"0.5", ".5"},
    {"5", "+5", "5.", " 5 ", "500e-2"},
    {"5.001"},
    {"5.01", "50.1e-1"},
    {"1000", "1e3", "1000.0", "0.001E+6"},
    {NINES},
    {"1" ZEROS ZEROS, "1e80"},
    {"1e81", "1" ZEROS ZEROS "0"},
    {NINES NINES NINES "8"},
    {NINES NINES NINES "8.5", NINES NINES NINES "85e-1"},
    {NINES NINES NINES "9"},
    {"1e999999999"},
    {"11e999999999999999998", "1.1e999999999999999999"},
    {"Infinity", "+INF"},
    {"NaN", "nan"},
};

static int compare_keys(tn_text a, tn_text b) {
    int order = memcmp(a.data, b.data, tn_min(a.size, b.size));
    if (!order) assert_int_equal(a.size, b.size); /* neither begins with the other */
    return (order > 0) - (order < 0);
}

static tn_text written(const char *start, const char *end) {
    return (tn_text){start, (size_t)(end - start)};
}

static void assert_numbers_compare(const char *a, const char *b, int expected) {
    char first[ROOM], second[ROOM];
    tn_text key = written(first, tn_order_number_cell(first, cell(a)));
    assert_int_equal(compare_keys(key, written(second, tn_order_number_cell(second, cell(b)))),
                     expected);
    tn_decimal x, y;
    if (tn_parse_decimal(cell(b), &y) != TN_PARSED) return;
    assert_int_equal(compare_keys(key, written(second, tn_order_decimal(second, &y))), expected);
    if (tn_parse_decimal(cell(a), &x) == TN_PARSED)
        assert_int_equal(tn_decimal_compare(x, y), expected);
}

static void test_numbers_order_by_value(void **state) {
    (void)state;
    for (size_t i = 0; i < TN_COUNT(numbers); i++)
        for (size_t j = 0; j < TN_COUNT(numbers); j++)
            for (const char *const *other = numbers[j]; *other; other++)
                assert_numbers_compare(*numbers[i], *other, (i > j) - (i < j));
    char key[ROOM];
    assert_null(tn_order_number_cell(key, cell("Z9")));
}

static void test_canonical_numbers(void **state) {
    (void)state;
    char room[ROOM];
    for (size_t i = 0; i < TN_COUNT(numbers); i++) {
        for (const char *const *spelling = numbers[i]; *spelling; spelling++) {
            tn_text text = cell(*spelling);
            assert_text(tn_canonical_number(text, false, room), *numbers[i]);
            bool plain = spelling == numbers[i] && !strpbrk(*spelling, ".eIN");
            assert_int_equal(tn_are_plain_integers(&text, NULL, 1), plain);
        }
    }
    assert_text(tn_canonical_number(cell("007.0"), false, room), "007.0");
    assert_text(tn_canonical_number(cell("007.0"), true, room), "7");
    assert_text(tn_canonical_number(cell("1.10.0"), true, room), "1.10.0");
}

/* Every text of up to nine characters from a few, and each of those after seven more digits. */
static void test_trimming_agrees_with_canonical_numbers(void **state) {
    (void)state;
    size_t trimmed_count = 0;
    for (size_t size = 1; size <= 9; size++) {
        for (size_t choice = 0; choice < (size_t)1 << 2 * size; choice++) {
            char spelling[16 + TN_SLACK] = "1234567", room[ROOM];
            for (size_t i = 0; i < size; i++) spelling[7 + i] = "05.-"[choice >> 2 * i & 3];
            for (size_t start = 0; start <= 7; start += 7) {
                tn_text text = {spelling + start, 7 + size - start}, trimmed = text;
                if (!tn_trim_short_number(&trimmed)) continue;
                tn_text canonical = tn_canonical_number(text, true, room);
                assert_int_equal(trimmed.size, canonical.size);
                assert_memory_equal(trimmed.data, canonical.data, canonical.size);
                trimmed_count++;
            }
        }
    }
    assert_true(trimmed_count > 5000);
}

static void test_canonical_times(void **state) {
    (void)state;
    static const char *const cases[][2] = {
        {"2021-03-04", "2021-03-04"},
        {"2021-03-04T00:00:00.000Z", "2021-03-04"},
        {"2021-03-03 19:00-05", "2021-03-04"},
        {"1960-03-04T10:00", "1960-03-04 10:00:00"},
        {"2021-03-04 00:00:00.0000000010", "2021-03-04 00:00:00.000000001"},
        {"2021-03-04 25:00", "2021-03-04 25:00"},
    };
    char room[ROOM];
    for (size_t i = 0; i < TN_COUNT(cases); i++)
        assert_text(tn_canonical_time(cell(cases[i][0]), room), cases[i][1]);
}

static void test_other_orderings(void **state) {
    (void)state;
    static const int64_t integers[] = {INT64_MIN, -256, -1, 0, 1, 255, 256, INT64_MAX};
    static const double doubles[] = {-INFINITY, -2, -1e-320, 0, 1e-320, 1.5, INFINITY, NAN};
    static const tn_text texts[] = {{"", 0},   {"\0", 1}, {"\0\0", 2}, {"\0a", 2},
                                    {"\1", 1}, {"a", 1},  {"a\0", 2},  {"\xff", 1}};
    char a[ROOM], b[ROOM];
    for (size_t i = 1; i < TN_COUNT(integers); i++) {
        assert_true(compare_keys(written(a, tn_order_integer(a, integers[i - 1])),
                                 written(b, tn_order_integer(b, integers[i]))) < 0);
        assert_true(compare_keys(written(a, tn_order_double(a, doubles[i - 1])),
                                 written(b, tn_order_double(b, doubles[i]))) < 0);
        assert_true(compare_keys(written(a, tn_order_text(a, texts[i - 1])),
                                 written(b, tn_order_text(b, texts[i]))) < 0);
    }
    assert_int_equal(
        compare_keys(written(a, tn_order_double(a, -0.0)), written(b, tn_order_double(b, 0))), 0);
    assert_int_equal(
        compare_keys(written(a, tn_order_double(a, -NAN)), written(b, tn_order_double(b, NAN))), 0);
}

static void test_both_checks_of_utf8_agree(void **state) {
    (void)state;
    static const uint8_t edges[] = {0x7f, 0x80, 0x8f, 0x90, 0x9f, 0xa0, 0xbf, 0xc0, 0xc1, 0xc2,
                                    0xdf, 0xe0, 0xe1, 0xed, 0xef, 0xf0, 0xf1, 0xf4, 0xf5, 0xff};
    uint64_t seed = 1;
    size_t valid = 0;
    for (int round = 0; round < 200000; round++) {
        char bytes[3 * 256];
        memset(bytes, 'a', sizeof bytes);
        const size_t start = (256 * random_below(&seed, 3) + random_below(&seed, 8));
        size_t end = start - tn_min(start, 4);
        for (size_t left = 1 + random_below(&seed, 4); left--;)
            bytes[end++] = (char)edges[random_below(&seed, TN_COUNT(edges))];
        const tn_text text = {bytes, end + random_below(&seed, 2) * random_below(&seed, 200)};
        assert_int_equal(tn_is_long_utf8(text), tn_is_utf8(text));
        valid += tn_is_utf8(text);
    }
    assert_true(valid > 1000);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_arithmetic),
        cmocka_unit_test(test_scale_is_bounded),
        cmocka_unit_test(test_rounding),
        cmocka_unit_test(test_conversions),
        cmocka_unit_test(test_decimal_spellings),
        cmocka_unit_test(test_short_numbers_read_as_long_ones_do),
        cmocka_unit_test(test_integers),
        cmocka_unit_test(test_booleans),
        cmocka_unit_test(test_doubles),
        cmocka_unit_test(test_every_day),
        cmocka_unit_test(test_times),
        cmocka_unit_test(test_both_checks_of_utf8_agree),
        cmocka_unit_test(test_batches_stop_at_a_bad_row),
        cmocka_unit_test(test_what_cells_spell),
        cmocka_unit_test(test_numbers_order_by_value),
        cmocka_unit_test(test_canonical_numbers),
        cmocka_unit_test(test_trimming_agrees_with_canonical_numbers),
        cmocka_unit_test(test_canonical_times),
        cmocka_unit_test(test_other_orderings),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
