#include "value/likeness.h"

#include "value/digits.h"

#include <strings.h>

/* Takes the first of `words`, which have a "|" after each, that `rest` begins with in any case. */
static bool take_any(tn_text *rest, const char *words) {
    for (size_t size; *words; words += size + 1) {
        size = strcspn(words, "|");
        if (size > rest->size || strncasecmp(rest->data, words, size) != 0) continue;
        *rest = tn_text_after(*rest, size);
        return true;
    }
    return false;
}

#define SPACES " |\u00a0|\u202f|\u2009|"
#define MINUSES "-|\u2212|\u2013|"

#define LONGEST_NULL 7

static bool is_like_null(tn_text cell) {
    return !cell.size ||
           (take_any(&cell, "n/a|n.a.|na|#n/a|<na>|null|(null)|none|nil|\\N|missing|unknown|tbd|"
                            "#div/0!|#value!|#ref!|#num!|---|--|\u2014|...|..|.|?|" MINUSES) &&
            !cell.size);
}

static bool take_unit(tn_text *rest) {
    tn_text after = *rest;
    take_any(&after, SPACES);
    if (!take_any(&after,
                  "$|€|£|¥|￥|₹|₩|₽|₺|₪|₫|฿|元|円|%|R$|US$|zł|Kč|kr.|kr|"
                  "USD|EUR|GBP|JPY|CHF|CNY|CAD|AUD|INR|SEK|NOK|DKK|PLN|BRL|"))
        return false;
    take_any(&after, SPACES);
    *rest = after;
    return true;
}

/* Takes groups of three digits with `marks` before each. India's have two, but for the last. */
static bool take_groups(tn_text *rest, const char *marks) {
    tn_text start = *rest;
    for (tn_text after = *rest; take_any(&after, marks);) {
        size_t size = tn_take_digits(&after).size;
        if (size == 3) *rest = after;
        if (size != 3 && (size != 2 || *marks != ',')) break;
    }
    return rest->size < start.size;
}

static bool take_fraction(tn_text *rest, char point) {
    tn_text after = *rest;
    if (!tn_take_character(&after, point) || !tn_take_digits(&after).size) return false;
    *rest = after;
    return true;
}

/* What the digits and their marks are like; text if they are a number as it should be. */
static tn_likeness take_amount(tn_text *rest, bool *has_digits) {
    tn_text first = tn_take_digits(rest), after = *rest;
    *has_digits = first.size > 0;
    bool may_group = first.size <= 3 && *has_digits && *first.data != '0';
    if (may_group && take_groups(rest, ",|")) {
        take_fraction(rest, '.');
        return TN_LIKE_GROUPED_NUMBER;
    }
    bool is_grouped = may_group && take_groups(rest, ".|'|\u2019|" SPACES);
    if (take_fraction(rest, ',')) return TN_LIKE_COMMA_NUMBER;
    bool is_one_point = after.size - rest->size == 4 && *after.data == '.';
    if (!is_grouped || *after.data != '.') take_fraction(rest, '.');
    return is_grouped && !is_one_point ? TN_LIKE_GROUPED_NUMBER : TN_LIKE_TEXT;
}

static tn_likeness as_number(tn_text rest) {
    bool is_bracketed = tn_take_character(&rest, '('), has_digits;
    bool has_sign = take_any(&rest, "-|+|"), is_marked = is_bracketed;
    is_marked |= !has_sign && take_any(&rest, MINUSES);
    is_marked |= take_unit(&rest);
    if (!has_sign) take_any(&rest, MINUSES);
    tn_likeness likeness = take_amount(&rest, &has_digits);
    is_marked |= take_any(&rest, MINUSES);
    is_marked |= take_unit(&rest);
    if (!has_digits || (is_bracketed && !tn_take_character(&rest, ')')) || rest.size)
        return TN_LIKE_TEXT;
    return is_marked ? TN_LIKE_MARKED_NUMBER : likeness;
}

/* A date's three parts are each written as "d" for one digit, "D" for two up to 31, "y" for two
 * above that, "Y" for four, or "M" for a month's name. 0 for anything else. */
static char take_date_part(tn_text *rest) {
    if (take_any(rest, "january|february|march|april|june|july|august|september|october|november|"
                       "december|sept|jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec|"))
        return 'M';
    tn_text digits = tn_take_digits(rest);
    take_any(rest, "st|nd|rd|th|");
    if (digits.size == 2) return memcmp(digits.data, "31", 2) <= 0 ? 'D' : 'y';
    if (digits.size == 4) return *digits.data == '1' || *digits.data == '2' ? 'Y' : 0;
    return digits.size == 1 ? 'd' : 0;
}

static bool is_day(char part) { return part == 'd' || part == 'D'; }

static bool is_like_date(tn_text rest) {
    char parts[3];
    const bool has_points = memchr(rest.data, '.', tn_min(rest.size, 3));
    bool has_spaces = false;
    for (size_t i = 0; i < 3; i++) {
        if (!(parts[i] = take_date_part(&rest))) return false;
        if (i == 2 || take_any(&rest, "/|-|. |.|年|月|")) continue;
        if (!take_any(&rest, ", | |")) return false;
        has_spaces = true;
    }
    take_any(&rest, "日|");
    if (rest.size &&
        !(take_any(&rest, ", | |T|") && tn_take_digits(&rest).size && take_any(&rest, ":|.|")))
        return false;
    if (parts[0] == 'Y')
        return (parts[1] == 'M' || (is_day(parts[1]) && !has_spaces)) && is_day(parts[2]);
    if (parts[2] == 'd' || parts[2] == 'M') return false;
    if (parts[0] == 'M' || parts[1] == 'M') return is_day(parts[parts[0] == 'M']);
    bool may_be_version = has_points && parts[2] != 'Y' && (parts[0] == 'd' || parts[1] == 'd');
    return is_day(parts[0]) && is_day(parts[1]) && !has_spaces && !may_be_version;
}

static bool has_digit(tn_text cell) {
    for (size_t i = 0; i < cell.size; i++)
        if (tn_is_digit(cell.data[i])) return true;
    return false;
}

tn_likeness tn_likeness_of(tn_text cell) {
    cell = tn_without_spaces(cell);
    if (cell.size <= LONGEST_NULL && is_like_null(cell)) return TN_LIKE_NULL;
    if (!has_digit(cell)) return TN_LIKE_TEXT;
    return is_like_date(cell) ? TN_LIKE_DATE : as_number(cell);
}
