/* index.h: finds the structure of delimited text, 64 bytes at a time.
 *
 * A quote opens a field only at the field's start, after blanks at most. Any later quote closes
 * it, and one directly after that opens it again, which is how a doubled quote reads. LF, CRLF and
 * CR end a line. The index is exact for any bytes: what is not RFC 4180 is marked, not misread. */
#ifndef TN_CSV_INDEX_H
#define TN_CSV_INDEX_H

#include "base/common.h"

typedef struct {
    char delimiter;
    char output_delimiter; /* that of the text which raw cells are made ready for */
    bool bare_nulls;       /* that text has an empty field for "", which is therefore odd */
} tn_csv_dialect;

typedef enum {
    TN_CSV_SEPARATORS, /* delimiters and record ends, outside quotes */
    TN_CSV_ENDS,       /* record ends: the LF of a CRLF */
    /* Bytes that keep their field from being copied to the output: as it is, or without its quotes
     * if the output has another delimiter. */
    TN_CSV_ODD,
} tn_csv_mark;

/* For 64 bytes, a bit for each byte and mark. */
typedef struct {
    uint64_t bits[3];
} tn_csv_marks;

typedef struct {
    size_t whole_size;   /* up to and with the last record end */
    size_t line_ends;    /* in all the bytes, quoted ones too */
    bool ends_in_quotes; /* the bytes after the last record hold an open quote */
    bool has_cr, has_quotes, has_odd;
} tn_csv_summary;

typedef struct {
    const char *name;
    /* `text` starts a record and is followed by slack. A CR that is its last byte ends nothing, as
     * an LF may come next. Writes one element of `marks` for every 64 bytes begun. */
    tn_csv_summary (*index)(tn_text text, tn_csv_dialect dialect, tn_csv_marks *marks);
    /* Lists the separators in [from, to) until there are `wanted`, or up to 63 more. Returns their
     * number; `*ends` of them end records. `offsets` has room for `wanted` + TN_CSV_LIST_SLACK. */
    size_t (*list)(const tn_csv_marks *marks, size_t from, size_t to, size_t wanted,
                   uint32_t *offsets, size_t *ends);
    /* Copies all bytes but the quotes, between buffers with slack. Returns the copy's end. */
    char *(*drop_quotes)(char *to, tn_text from);
} tn_csv_scanner;

#define TN_CSV_LIST_SLACK 80

/* The scanners that this processor can run, fastest first; NULL past the last, which is portable.
 */
const tn_csv_scanner *tn_csv_scanner_at(size_t index);

static inline size_t tn_csv_marks_size(size_t text_size) {
    return (text_size / 64 + 1) * sizeof(tn_csv_marks);
}

/* The first byte in [from, to) that has the mark, or else `to`. */
static inline size_t tn_csv_find(const tn_csv_marks *marks, tn_csv_mark mark, size_t from,
                                 size_t to) {
    for (; from < to; from = (from | 63) + 1) {
        uint64_t bits = marks[from / 64].bits[mark] >> from % 64;
        if (bits) return tn_min(from + (size_t)__builtin_ctzll(bits), to);
    }
    return to;
}

static inline bool tn_csv_is_blank(char byte, char delimiter) {
    return byte == ' ' ? delimiter != ' ' : byte == '\t' && delimiter != '\t';
}

static inline bool tn_csv_is_line_end(char byte) { return byte == '\n' || byte == '\r'; }

/* Counts as the index does: a last CR ends no line. */
size_t tn_csv_count_line_ends(tn_text text);

#endif
