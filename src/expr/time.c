/* time.c: the parts of dates and timestamps, and arithmetic on dates. */
#include "base/text.h"
#include "expr/functions.h"
#include "expr/values.h"
#include "value/calendar.h"
#include "value/units.h"

#include <strings.h>

#define SECOND_LENGTH TN_SECOND_MICROSECONDS
#define MINUTE_LENGTH (60 * SECOND_LENGTH)
#define HOUR_LENGTH (60 * MINUTE_LENGTH)

/* A timestamp can be truncated to those up to SECOND. */
typedef enum {
    YEAR,
    QUARTER,
    MONTH,
    WEEK,
    DAY,
    HOUR,
    MINUTE,
    SECOND,
    DOW,
    ISODOW,
    DOY,
    ISOYEAR,
    EPOCH,
    NO_UNIT,
} time_unit;

static time_unit unit_named(tn_text name) {
    static const char *const names[] = {"year", "quarter", "month",  "week", "day",
                                        "hour", "minute",  "second", "dow",  "isodow",
                                        "doy",  "isoyear", "epoch"};
    for (time_unit unit = YEAR; unit < NO_UNIT; unit++) {
        size_t size = strlen(names[unit]);
        bool is_plural = unit <= SECOND && name.size == size + 1 && (name.data[size] | 32) == 's';
        if ((name.size == size || is_plural) && strncasecmp(name.data, names[unit], size) == 0)
            return unit;
    }
    return NO_UNIT;
}

static tn_status check_unit(tn_context *ctx, const tn_function *function,
                            const tn_expr *const *operands) {
    if (operands[0]->kind != TN_CONSTANT)
        return tn_fail_misuse(ctx, "the unit of %s must be a constant", function->name);
    if (operands[0]->is_null) return TN_OK;
    time_unit unit = unit_named(operands[0]->value.text);
    tn_sql_kind kind = function->parameters[1];
    if (unit == NO_UNIT || (function->result == TN_SQL_TIMESTAMP && unit > SECOND) ||
        (kind == TN_SQL_DATE && unit >= HOUR && unit <= SECOND))
        return tn_fail_misuse(ctx, "unit \"%s\" not supported for type %s",
                              tn_excerpt(operands[0]->value.text).text, tn_sql_kind_name(kind));
    return TN_OK;
}

/* Day 0 was a Thursday. */
static int64_t days_since_monday(int64_t day) { return (day % 7 + 10) % 7; }

/* An ISO week belongs to the year of its Thursday. */
static int64_t thursday_of(int64_t day) { return day - days_since_monday(day) + 3; }

static int64_t days_into_year(int64_t day) {
    return day - tn_days_of((tn_civil_date){tn_civil_date_of(day).year, 1, 1});
}

/* A second and an epoch are in microseconds. */
static TN_ALWAYS_INLINE int64_t part_of(time_unit unit, int64_t time) {
    int64_t day = tn_day_of_timestamp(time), clock = time - day * TN_DAY_MICROSECONDS;
    switch (unit) {
    case YEAR: return tn_civil_date_of(day).year;
    case QUARTER: return (tn_civil_date_of(day).month + 2) / 3;
    case MONTH: return tn_civil_date_of(day).month;
    case WEEK: return days_into_year(thursday_of(day)) / 7 + 1;
    case DAY: return tn_civil_date_of(day).day;
    case HOUR: return clock / HOUR_LENGTH;
    case MINUTE: return clock / MINUTE_LENGTH % 60;
    case SECOND: return clock % MINUTE_LENGTH;
    case DOW: return (days_since_monday(day) + 1) % 7;
    case ISODOW: return days_since_monday(day) + 1;
    case DOY: return days_into_year(day) + 1;
    case ISOYEAR: return tn_civil_date_of(thursday_of(day)).year;
    default: return time;
    }
}

/* The year, month or day of dates without NULLs, in all places up to the last row's. */
static bool extract_densely(tn_call *call, time_unit unit) {
    const tn_vector dates = call->operands[1];
    const size_t span = tn_dense_span(call->rows);
    int64_t parts[TN_BATCH_ROWS];
    if (!span || !dates.mask || dates.validity || call->result.storage != TN_DECIMAL ||
        (unit != YEAR && unit != MONTH && unit != DAY) ||
        !tn_parts_of_dates(dates.values, span,
                           (tn_civil_date){unit == YEAR, unit == MONTH, unit == DAY}, parts))
        return false;
    tn_decimals_of(parts, span, 0, call->result.decimals);
    return true;
}

static tn_status extract(tn_call *call) {
    time_unit unit = unit_named(tn_text_at(call->operands[0], 0));
    tn_vector times = call->operands[1];
    bool is_date = tn_operand_type(call, 1).kind == TN_SQL_DATE;
    if (is_date && extract_densely(call, unit)) return TN_OK;
    int scale = !is_date && (unit == SECOND || unit == EPOCH) ? TN_MICROSECOND_DIGITS : 0;
    TN_EACH_ROW (row, call->rows) {
        int64_t time = tn_integer_at(times, row);
        if (!tn_is_in_calendar(is_date ? time : tn_day_of_timestamp(time)))
            return tn_fail_out_of_range(call->ctx, tn_operand_type(call, 1).kind);
        int64_t part = part_of(unit, time * (is_date ? TN_DAY_MICROSECONDS : 1));
        if (is_date && unit == EPOCH) part /= SECOND_LENGTH;
        if (call->result.storage == TN_DECIMAL)
            call->result.decimals[row] = (tn_decimal){.digits = part, .scale = scale};
        else
            call->result.doubles[row] =
                tn_decimal_to_double((tn_decimal){.digits = part, .scale = scale});
    }
    return TN_OK;
}

static int64_t first_day_of(time_unit unit, int64_t day) {
    if (unit >= WEEK) return unit == WEEK ? day - days_since_monday(day) : day;
    tn_civil_date date = tn_civil_date_of(day);
    int months = unit == YEAR ? 12 : unit == QUARTER ? 3 : 1;
    return tn_days_of((tn_civil_date){date.year, date.month - (date.month - 1) % months, 1});
}

static tn_status truncate_times(tn_call *call) {
    time_unit unit = unit_named(tn_text_at(call->operands[0], 0));
    int64_t step = unit == HOUR ? HOUR_LENGTH : unit == MINUTE ? MINUTE_LENGTH : SECOND_LENGTH;
    TN_EACH_ROW (row, call->rows) {
        int64_t time = tn_integer_at(call->operands[1], row), day = tn_day_of_timestamp(time);
        if (!tn_is_in_calendar(day)) return tn_fail_out_of_range(call->ctx, TN_SQL_TIMESTAMP);
        call->result.integers[row] = unit <= DAY ? first_day_of(unit, day) * TN_DAY_MICROSECONDS
                                                 : time - (time - day * TN_DAY_MICROSECONDS) % step;
    }
    return TN_OK;
}

/* The variant is the sign of the second operand. */
static tn_status add_days(tn_call *call) {
    tn_vector a = call->operands[0], b = call->operands[1];
    bool is_date = call->expr->type.kind == TN_SQL_DATE;
    int sign = tn_variant(call);
    TN_EACH_ROW (row, call->rows) {
        if (!is_date && (tn_is_infinite_date(tn_integer_at(a, row)) ||
                         tn_is_infinite_date(tn_integer_at(b, row))))
            return tn_fail(call->ctx, "cannot subtract infinite dates");
        int64_t days = tn_integer_at(a, row) + sign * tn_integer_at(b, row);
        if (is_date && !tn_is_in_calendar(days))
            return tn_fail_out_of_range(call->ctx, TN_SQL_DATE);
        call->result.integers[row] = days;
    }
    return TN_OK;
}

/* A typed input's times may lie outside it. */
static bool stays_in_calendar(const tn_expr *const *operands) { return !operands[1]->type.arrow; }

static bool are_finite(const tn_expr *const *operands) {
    return !operands[0]->type.arrow && !operands[1]->type.arrow;
}

/* clang-format off */
#define OF_UNIT(name, kernel, to, from) \
    {name, TN_SIGNATURE(kernel, to, TN_SQL_TEXT, from), .check = check_unit, \
     .traits = TN_MAY_FAIL | ((to) == TN_SQL_NUMERIC ? TN_GIVES_UNITS : 0), \
     .is_safe = stays_in_calendar}
#define SHIFT(name, sign, left, right) \
    {name, TN_SIGNATURE(add_days, TN_SQL_DATE, left, right), .traits = TN_MAY_FAIL, .variant = (sign)}

const tn_function tn_time_functions[] = {
    OF_UNIT("extract", extract, TN_SQL_NUMERIC, TN_SQL_TIMESTAMP),
    OF_UNIT("extract", extract, TN_SQL_NUMERIC, TN_SQL_DATE),
    OF_UNIT("date_part", extract, TN_SQL_DOUBLE, TN_SQL_TIMESTAMP),
    OF_UNIT("date_trunc", truncate_times, TN_SQL_TIMESTAMP, TN_SQL_TIMESTAMP),
    {"-", TN_SIGNATURE(add_days, TN_SQL_INTEGER, TN_SQL_DATE, TN_SQL_DATE), .variant = -1,
     .traits = TN_MAY_FAIL, .is_safe = are_finite},
    SHIFT("-", -1, TN_SQL_DATE, TN_SQL_INTEGER),
    SHIFT("+", 1, TN_SQL_DATE, TN_SQL_INTEGER),
    SHIFT("+", 1, TN_SQL_INTEGER, TN_SQL_DATE),
    {0},
};
/* clang-format on */
