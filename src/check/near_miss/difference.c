#include "check/near_miss/difference.h"

#include "value/matching.h"

#include <stdio.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

/* From the most to the least telling: of two that would each do, the first is named. */
enum {
    BLANKS = 1,
    INVISIBLES = 2,
    ACCENTS = 4,
    CASE = 8,
    ZEROS = 16,
    NUMBER = 32,
    DATE = 64,
    ALL_WAYS = 127,
};

#define LONGEST_FORM (3 * TN_LONGEST_COMPARED)

typedef struct {
    char visible[TN_LONGEST_COMPARED + TN_SLACK];
    char folded[8 * TN_LONGEST_COMPARED + 2 * TN_SLACK];
    char number[LONGEST_FORM + 3 * TN_SLACK];
} rooms;

/* The key with all of `ways` but that of dates taken out. */
static tn_text form_of(tn_text key, tn_differences ways, rooms *room) {
    if (ways & BLANKS) key = tn_without_spaces(key);
    if (ways & INVISIBLES) key = tn_visible(key, room->visible);
    if (ways & CASE)
        key = tn_matched_form(key, TN_MATCH_CASE, room->folded);
    else if (ways & ACCENTS)
        key = tn_composed(key, room->folded);
    if (ways & NUMBER) return tn_matched_form(key, TN_MATCH_NUMBER, room->number);
    return ways & ZEROS && tn_spelling_of(key) == TN_SPELLS_PADDED_NUMBER ? tn_without_padding(key)
                                                                          : key;
}

/* A date in figures, with the year first or last, and perhaps a time after it. */
typedef struct {
    unsigned year, month, day;
    bool may_be_swapped; /* the month and the day */
    tn_text time;
} spelled_date;

static bool take_figure(tn_text *rest, unsigned *value, size_t *size) {
    const tn_text digits = tn_take_digits(rest);
    *value = 0;
    for (size_t i = 0; i < digits.size; i++)
        *value = *value * 10 + (unsigned)(digits.data[i] - '0');
    *size = digits.size;
    return digits.size == 1 || digits.size == 2 || digits.size == 4;
}

/* "T09:30:00.0Z" as "09:30", and midnight as nothing. False if it is no time. */
static bool shorten_time(tn_text *time) {
    if (!time->size) return true;
    if (!strchr(" tT", *time->data) || !memchr(time->data, ':', time->size)) return false;
    *time = tn_text_after(*time, 1);
    time->size -= (time->data[time->size - 1] | 0x20) == 'z';
    size_t end = time->size;
    for (size_t at = end; at && strchr("0:.", time->data[at - 1]); at--)
        if (time->data[at - 1] != '0' || at == 1) end = at - 1;
    time->size = end;
    return true;
}

static bool read_date(tn_text key, spelled_date *date) {
    unsigned figures[3];
    size_t sizes[3];
    if (!take_figure(&key, figures, sizes) || !key.size || !strchr("-/.", *key.data)) return false;
    const char separator = *key.data;
    for (size_t i = 1; i < 3; i++)
        if (!tn_take_character(&key, separator) || !take_figure(&key, &figures[i], &sizes[i]))
            return false;
    const bool year_first = sizes[0] == 4;
    *date = (spelled_date){figures[year_first ? 0 : 2], figures[1], figures[year_first ? 2 : 0],
                           !year_first, key};
    return sizes[1] < 4 && year_first != (sizes[2] == 4) && date->month - 1 < 31 &&
           date->day - 1 < 31 && (date->month <= 12 || (!year_first && date->day <= 12)) &&
           shorten_time(&date->time);
}

/* Two dates that both have the year last are taken to have the same order. */
static bool are_one_date(tn_text a, tn_text b) {
    spelled_date one, other;
    if (!read_date(a, &one) || !read_date(b, &other)) return false;
    return one.year == other.year && tn_same_text(one.time, other.time) &&
           ((one.month == other.month && one.day == other.day) ||
            (one.may_be_swapped != other.may_be_swapped && one.month == other.day &&
             one.day == other.month));
}

/* Of ASCII: whether it has no blank or control character. */
static bool is_one_word(tn_text key) {
    uint64_t others = 0;
    for (size_t at = 0; at < key.size; at += 8) {
        const uint64_t word = tn_load64(key.data + at) & TN_EACH_BYTE(0x7f);
        others |= (~(word + TN_EACH_BYTE(0x7f - ' ')) | (word + TN_EACH_BYTE(1)))
                  << 8 * (8 - tn_min(key.size - at, 8));
    }
    return !(others & TN_EACH_BYTE(0x80));
}

/* As form_of with all ways, but quick for the usual keys. "inf" and "nan" are numbers. */
static tn_text loose_form(tn_text key, rooms *room) {
    if (!tn_fold_ascii(key, room->folded) || !is_one_word(key)) return form_of(key, ALL_WAYS, room);
    const int first = key.size ? *key.data | 0x20 : 0;
    const bool is_text = first >= 'a' && first != 'i' && first != 'n';
    key.data = room->folded;
    return is_text ? key : tn_matched_form(key, TN_MATCH_NUMBER, room->number);
}

uint64_t tn_loose_hash(tn_text key, uint64_t seed) {
    rooms room;
    key = loose_form(key, &room);
    spelled_date date;
    if (key.size >= sizeof "1/1/2000" - 1 && read_date(key, &date)) {
        seed += date.year << 16 | (date.month + date.day) << 10 | date.month * date.day;
        key = date.time;
    }
    return XXH3_64bits_withSeed(key.data, key.size, seed);
}

unsigned tn_traits_of(tn_text key) {
    unsigned traits = key.size > 1 && *key.data == '0';
    for (size_t i = 0; i < key.size; i++) {
        const unsigned byte = (uint8_t)key.data[i];
        const bool marks[TN_TRAIT_COUNT - 1] = {byte - 'A' < 26, byte - 'a' < 26, byte == '.',
                                                byte == '/',     byte == ':',     byte == '+',
                                                byte <= ' ',     byte > 0x7f};
        for (size_t k = 0; k < TN_COUNT(marks); k++) traits |= (unsigned)marks[k] << (k + 1);
    }
    return traits;
}

static bool agree(tn_text a, tn_text b, tn_differences ways) {
    rooms one, other;
    a = form_of(a, ways, &one);
    b = form_of(b, ways, &other);
    return tn_same_text(a, b) || (ways & DATE && are_one_date(a, b));
}

bool tn_find_differences(tn_text a, tn_text b, unsigned matching, tn_differences *found) {
    const tn_differences ignored =
        (matching & TN_MATCH_CASE ? CASE : 0) | (matching & TN_MATCH_NUMBER ? NUMBER : 0);
    tn_differences ways = ALL_WAYS;
    if (!agree(a, b, ways)) return false;
    for (tn_differences way = DATE; way; way >>= 1)
        if (agree(a, b, (ways & ~way) | ignored)) ways &= ~way;
    *found |= ways;
    return true;
}

static const char *remedy_for(tn_differences ways, unsigned matching) {
    if (ways & DATE) return "keys match by their spelling, so write the dates alike";
    if (ways & INVISIBLES) return "no option ignores those, so take them out of the file";
    if (!(ways & BLANKS)) return NULL;
    return matching & TN_MATCH_EXACT ? "blanks count under --match exact, and always inside quotes"
                                     : "blanks inside quotes count, so take them out of the file";
}

tn_phrase tn_differences_text(tn_differences differences, unsigned matching) {
    static const char *const names[] = {
        "the blanks around them",  "invisible characters",
        "how accents are encoded", "letter case",
        "leading zeros",           "how the number is spelled",
        "how the date is spelled",
    };
    tn_phrase phrase;
    char *to = phrase.text;
    for (size_t i = 0; i < TN_COUNT(names); i++) {
        if (!(differences >> i & 1)) continue;
        if (to > phrase.text) to = stpcpy(to, differences >> i > 1 ? ", " : " and ");
        to = stpcpy(to, names[i]);
    }
    const size_t room = sizeof phrase.text - (size_t)(to - phrase.text);
    const char *remedy = remedy_for(differences, matching);
    matching |= (differences & (ACCENTS | CASE) ? TN_MATCH_CASE : 0) |
                (differences & (ZEROS | NUMBER) ? TN_MATCH_NUMBER : 0);
    if (remedy)
        snprintf(to, room, "; %s", remedy);
    else
        snprintf(to, room, "; --match %s joins them", tn_matching_name(matching));
    return phrase;
}
