#include "value/cell.h"

#include "value/format.h"
#include "value/moment.h"
#include "value/numeral.h"

/* A canonical number with more zeros than this between its digits and its point has an exponent. */
#define MOST_ZEROS 80

/* In a cell the month and the day have two digits each, as in ISO 8601. */
static bool read_time(tn_text cell, tn_moment *moment) {
    cell = tn_without_spaces(cell);
    return cell.size >= TN_DATE_SIZE && cell.data[7] == '-' && tn_is_digit(cell.data[9]) &&
           tn_moment_read(cell, moment) == TN_PARSED;
}

tn_spelling tn_spelling_of(tn_text cell) {
    tn_numeral numeral;
    if (tn_numeral_read(cell, &numeral))
        return numeral.padded ? TN_SPELLS_PADDED_NUMBER : TN_SPELLS_NUMBER;
    tn_moment moment;
    if (read_time(cell, &moment)) return moment.has_time ? TN_SPELLS_TIMESTAMP : TN_SPELLS_DATE;
    return TN_SPELLS_TEXT;
}

static bool is_any_plain_integer(tn_text cell) {
    if (cell.size <= 1) return !cell.size || tn_is_digit(*cell.data);
    tn_take_character(&cell, '-');
    if (*cell.data == '0') return false;
    for (size_t at = 0; at < cell.size; at += 8)
        if (tn_other_than_digits(tn_load_digits(cell.data + at, tn_min(cell.size - at, 8))))
            return false;
    if (cell.size <= MOST_ZEROS) return true;
    size_t zeros = 0;
    while (cell.data[cell.size - 1 - zeros] == '0') zeros++;
    return zeros <= MOST_ZEROS;
}

static TN_ALWAYS_INLINE bool is_plain_integer(tn_text cell) {
    if (TN_LIKELY(cell.size - 1 < 8 && !tn_other_than_digits(tn_load_digits(cell.data, cell.size))))
        return (*cell.data != '0') | (cell.size == 1);
    return is_any_plain_integer(cell);
}

bool tn_are_plain_integers(const tn_text *cells, const uint16_t *rows, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (!is_plain_integer(cells[rows ? rows[i] : i])) return false;
    return true;
}

static char *put_canonical(char *to, const tn_numeral *numeral) {
    if (!numeral->count)
        return tn_format_decimal(to, (tn_decimal){.number_class = numeral->number_class});
    if (numeral->negative) *to++ = '-';
    if (numeral->exponent <= MOST_ZEROS && numeral->exponent + numeral->count >= -MOST_ZEROS)
        return tn_numeral_put_plain(to, numeral);
    to = tn_numeral_put_digits(to, numeral, numeral->count);
    *to++ = 'e';
    return tn_format_integer(to, numeral->exponent);
}

tn_text tn_canonical_number(tn_text cell, bool padded_too, char *room) {
    tn_numeral numeral;
    if (is_plain_integer(cell) || !tn_numeral_read(cell, &numeral) ||
        (numeral.padded && !padded_too))
        return cell;
    return (tn_text){room, (size_t)(put_canonical(room, &numeral) - room)};
}

tn_text tn_canonical_time(tn_text cell, char *room) {
    tn_moment moment;
    /* What is no longer than a date is a date as it should be, or else no time at all. */
    if (cell.size <= TN_DATE_SIZE || !read_time(cell, &moment)) return cell;
    char *end = tn_format_timestamp(room, moment.microseconds);
    if (moment.fraction.size) {
        *end++ = '.';
        end = mempcpy(end, moment.fraction.data, moment.fraction.size);
    } else if (moment.microseconds % TN_DAY_MICROSECONDS == 0) {
        end = room + TN_DATE_SIZE;
    }
    return (tn_text){room, (size_t)(end - room)};
}
