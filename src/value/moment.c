#include "value/moment.h"

#define MAX_OFFSET_HOURS 15

typedef struct {
    int hours, minutes, seconds;
} clock_time;

static int seconds_of(clock_time time) {
    return (time.hours * 60 + time.minutes) * 60 + time.seconds;
}

static bool take_field(tn_text *rest, size_t fewest, size_t most, int *value) {
    size_t count = 0;
    for (*value = 0; count < most && count < rest->size && tn_is_digit(rest->data[count]); count++)
        *value = *value * 10 + (rest->data[count] - '0');
    *rest = tn_text_after(*rest, count);
    return count >= fewest;
}

static bool take_date(tn_text *rest, tn_civil_date *date) {
    return take_field(rest, 4, 4, &date->year) && tn_take_character(rest, '-') &&
           take_field(rest, 1, 2, &date->month) && tn_take_character(rest, '-') &&
           take_field(rest, 1, 2, &date->day);
}

/* Whether a time follows. */
static bool take_separator(tn_text *rest) {
    if (tn_take_character(rest, 'T') || tn_take_character(rest, 't')) return true;
    size_t size = rest->size;
    *rest = tn_without_spaces(*rest);
    return rest->size < size && tn_is_digit(*rest->data);
}

static bool take_time(tn_text *rest, clock_time *time, tn_text *fraction) {
    if (!take_field(rest, 1, 2, &time->hours) || !tn_take_character(rest, ':') ||
        !take_field(rest, 2, 2, &time->minutes))
        return false;
    if (!tn_take_character(rest, ':')) return true;
    if (!take_field(rest, 2, 2, &time->seconds)) return false;
    if (tn_take_character(rest, '.')) *fraction = tn_take_digits(rest);
    while (fraction->size && fraction->data[fraction->size - 1] == '0') fraction->size--;
    return true;
}

/* After a bare date an offset needs its colon, as 2021-01-02-03 is more likely a serial number. */
static bool read_offset(tn_text rest, bool after_time, clock_time *offset, bool *negative) {
    rest = tn_without_spaces(rest);
    if (!rest.size || tn_is_word(rest, "z") || tn_is_word(rest, "utc")) return true;
    *negative = tn_take_character(&rest, '-');
    if (!*negative && !tn_take_character(&rest, '+')) return false;
    if (!take_field(&rest, 1, 2, &offset->hours)) return false;
    bool colon = tn_take_character(&rest, ':');
    if ((colon || rest.size) && !take_field(&rest, 2, 2, &offset->minutes)) return false;
    if (colon && tn_take_character(&rest, ':') && !take_field(&rest, 2, 2, &offset->seconds))
        return false;
    return !rest.size && (after_time || colon);
}

/* A leap second and 24:00 run on into the next minute. */
static bool time_exists(clock_time time, tn_text fraction) {
    return time.minutes < 60 && time.seconds <= 60 &&
           seconds_of(time) + (fraction.size > 0) <= 24 * 60 * 60;
}

static bool offset_exists(clock_time offset) {
    return offset.hours <= MAX_OFFSET_HOURS && offset.minutes < 60 && offset.seconds < 60;
}

tn_parse_result tn_moment_read(tn_text text, tn_moment *moment) {
    tn_text rest = tn_without_spaces(text);
    tn_civil_date date;
    clock_time time = {0}, offset = {0};
    bool west = false;
    if (!take_date(&rest, &date)) return TN_MALFORMED;
    *moment = (tn_moment){.has_time = rest.size > 0};
    bool timed = take_separator(&rest);
    if (timed && !take_time(&rest, &time, &moment->fraction)) return TN_MALFORMED;
    if (!read_offset(rest, timed, &offset, &west)) return TN_MALFORMED;
    if (!tn_date_exists(date) || !time_exists(time, moment->fraction) || !offset_exists(offset))
        return TN_OUT_OF_RANGE;

    int64_t seconds = seconds_of(time) + (west ? seconds_of(offset) : -seconds_of(offset));
    moment->days = tn_days_of(date);
    moment->microseconds = moment->days * TN_DAY_MICROSECONDS + seconds * TN_SECOND_MICROSECONDS;
    return tn_is_in_calendar(tn_day_of_timestamp(moment->microseconds)) ? TN_PARSED
                                                                        : TN_OUT_OF_RANGE;
}
