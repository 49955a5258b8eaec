/* Every scanner that this processor runs, against a reader that takes a byte at a time.
 * It needs no test library, so that it can be cross-compiled and run under an emulator. */
#include "io/csv/index.h"
#include "random.h"

#include <stdio.h>

#define MAX_SIZE 1400
#define TEXTS 20000

typedef struct {
    bool marked[3][MAX_SIZE];
    tn_csv_summary summary;
} expectation;

typedef enum { FIELD_START, AFTER_BLANKS, PLAIN, OPENED, QUOTED, AFTER_QUOTE } reader_state;

static bool is_blank(char byte) { return byte == ' ' || byte == '\t'; }

static void expect(tn_text text, tn_csv_dialect dialect, expectation *expected) {
    *expected = (expectation){0};
    reader_state state = FIELD_START;
    for (size_t at = 0; at < text.size; at++) {
        char byte = text.data[at];
        bool ends_line =
            byte == '\n' || (byte == '\r' && at + 1 < text.size && text.data[at + 1] != '\n');
        const bool converts = dialect.delimiter != dialect.output_delimiter;
        const char before = at ? text.data[at - 1] : '\n';
        bool odd = converts && byte == dialect.output_delimiter;
        expected->summary.has_quotes |= byte == '"';
        expected->summary.line_ends += ends_line;
        expected->summary.has_cr |= byte == '\r';
        if (state == OPENED || state == QUOTED) {
            odd |= dialect.bare_nulls && state == OPENED && byte == '"';
            odd |= converts && (tn_csv_is_line_end(byte) || (before == '"' && is_blank(byte)) ||
                                (is_blank(before) && byte == '"'));
            state = byte == '"' ? AFTER_QUOTE : QUOTED;
        } else if (byte == dialect.delimiter || byte == '\n' || byte == '\r') {
            expected->marked[TN_CSV_SEPARATORS][at] = byte == dialect.delimiter || ends_line;
            expected->marked[TN_CSV_ENDS][at] = ends_line;
            if (ends_line) expected->summary.whole_size = at + 1;
            state = FIELD_START;
        } else if (byte == '"') {
            odd |= state == AFTER_BLANKS || state == PLAIN || (converts && state == AFTER_QUOTE);
            state = state == PLAIN ? PLAIN : state == FIELD_START ? OPENED : QUOTED;
        } else {
            odd |= state == AFTER_QUOTE;
            bool leads = state == FIELD_START || state == AFTER_BLANKS;
            state = leads && is_blank(byte) ? AFTER_BLANKS : PLAIN;
        }
        expected->marked[TN_CSV_ODD][at] = odd;
        expected->summary.has_odd |= odd;
    }
    expected->summary.ends_in_quotes = state == OPENED || state == QUOTED;
}

static bool index_agrees(tn_csv_summary got, const tn_csv_marks *marks, const expectation *expected,
                         size_t size) {
    tn_csv_summary wanted = expected->summary;
    bool agrees = got.whole_size == wanted.whole_size && got.line_ends == wanted.line_ends &&
                  got.ends_in_quotes == wanted.ends_in_quotes && got.has_cr == wanted.has_cr &&
                  got.has_quotes == wanted.has_quotes && got.has_odd == wanted.has_odd;
    for (size_t mark = 0; mark < 3; mark++)
        for (size_t at = 0; at < tn_round_up(size, 64); at++)
            agrees &= (marks[at / 64].bits[mark] >> at % 64 & 1) ==
                      (at < size && expected->marked[mark][at]);
    return agrees;
}

static bool list_agrees(const tn_csv_scanner *scanner, const tn_csv_marks *marks,
                        const expectation *expected, size_t size, uint64_t *random) {
    size_t from = random_below(random, size + 1), to = from + random_below(random, size - from + 1);
    size_t wanted = 1 + random_below(random, 200), ends, listed = 0, listed_ends = 0;
    uint32_t offsets[200 + TN_CSV_LIST_SLACK];
    size_t count = scanner->list(marks, from, to, wanted, offsets, &ends);
    for (size_t at = from; at < to; at++) {
        if (!expected->marked[TN_CSV_SEPARATORS][at]) continue;
        if (listed == count) return count >= wanted && ends == listed_ends;
        if (offsets[listed++] != at) return false;
        listed_ends += expected->marked[TN_CSV_ENDS][at];
    }
    return listed == count && ends == listed_ends;
}

static bool copy_agrees(const tn_csv_scanner *scanner, tn_text text) {
    char copy[MAX_SIZE + TN_SLACK];
    const char *end = scanner->drop_quotes(copy, text), *next = copy;
    for (size_t at = 0; at < text.size; at++)
        if (text.data[at] != '"' && *next++ != text.data[at]) return false;
    return next == end;
}

/* Takes the quotes, or all that ends a cell, out of some stretch. */
static void stretch_cell(char *bytes, uint64_t *random) {
    const char *dropped = random_below(random, 2) ? "\"" : "\",;\t\r\n";
    const size_t from = random_below(random, MAX_SIZE / 4), to = random_below(random, MAX_SIZE);
    for (size_t at = from; at < to; at++)
        if (strchr(dropped, bytes[at])) bytes[at] = 'a';
}

int main(void) {
    static const char *const alphabets[] = {
        "aaaaaaaaaaaaaaaaaaaa,,,\n",
        "aaaaaaaaaaaaaaaa,,\"\r\n",
        "a,\t;\"\" \r\n\xac\x8a",
        ",,,,,,,\n",
        "        \"a,",
    };
    static const tn_csv_dialect dialects[] = {
        {',', ',', false}, {'\t', '\t', false}, {',', '\t', false}, {';', ',', false},
        {'\t', ',', true}, {',', ',', true},    {'\t', '\t', true},
    };
    uint64_t random = 1;
    for (int trial = 0; trial < TEXTS; trial++) {
        char bytes[MAX_SIZE + TN_SLACK];
        const char *alphabet = alphabets[random_below(&random, TN_COUNT(alphabets))];
        for (size_t at = 0; at < sizeof bytes; at++)
            bytes[at] = alphabet[random_below(&random, strlen(alphabet))];
        if (trial % 2) stretch_cell(bytes, &random);
        tn_text text = {bytes, random_below(&random, MAX_SIZE + 1)};
        tn_csv_dialect dialect = dialects[random_below(&random, TN_COUNT(dialects))];
        expectation expected;
        expect(text, dialect, &expected);

        const tn_csv_scanner *scanner;
        for (size_t i = 0; (scanner = tn_csv_scanner_at(i)); i++) {
            tn_csv_marks marks[MAX_SIZE / 64 + 1];
            if (trial == 0) printf("checking %s\n", scanner->name);
            if (index_agrees(scanner->index(text, dialect, marks), marks, &expected, text.size) &&
                list_agrees(scanner, marks, &expected, text.size, &random) &&
                copy_agrees(scanner, text))
                continue;
            printf("%s is wrong in trial %d\n", scanner->name, trial);
            return 1;
        }
    }
    return 0;
}
