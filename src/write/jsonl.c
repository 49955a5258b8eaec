/* jsonl.c: writes batches of raw cells as JSON Lines, an object for each row.
 * The join moves the same slices as it does for CSV, and they are only taken apart here. One test
 * of 64 bytes finds the ends of the cells in them, and the first byte that needs attention. */
#include "base/json.h"
#include "base/match.h"
#include "base/text.h"
#include "base/utf8.h"
#include "plan/outputs.h"
#include "write/distinct_names.h"
#include "write/queued.h"

#define WINDOW 64
#define ROWS_AHEAD 8
#define KEY_STEP 32 /* bytes of a key that are copied at a time */
#define USUAL_ROW (4 * TN_KIB)

typedef enum { STRING, NUMBER, BOOLEAN } value_kind;

typedef struct {
    tn_text key; /* all that goes before the value: `,"name":` */
    value_kind kind;
    bool quotes_null; /* "" is NULL in a text file, and the empty string anywhere else */
} member;

typedef struct {
    tn_queued_writer queued;
    member *members;
} jsonl_writer;

/* A worker's place in its buffer. Below `limit` there is room for a window, a step of a key and a
 * little more. */
typedef struct {
    char *to, *limit;
    jsonl_writer *writer;
    tn_output_lane *lane;
} pen;

/* Bits for the next bytes of some cells. The end of the cells counts as both. */
typedef struct {
    uint64_t delimiters;
    uint64_t irregular; /* quotes, and what JSON does not take as it is or only if it is UTF-8 */
} window;

static TN_ALWAYS_INLINE window look_at(const char *from, size_t size, char delimiter,
                                       tn_match_fn *match) {
#ifdef TN_SANITIZED /* what lies past the end may be another thread's */
    char own[WINDOW] = {0};
    from = memcpy(own, from, tn_min(size, WINDOW));
#endif
    const uint64_t end = (uint64_t)(size < WINDOW) << size % WINDOW;
    return (window){match(from, TN_BYTES_EQUAL, delimiter) | end,
                    match(from, TN_BYTES_EQUAL, '"') | match(from, TN_BYTES_EQUAL, '\\') |
                        match(from, TN_BYTES_BELOW, ' ') | end};
}

/* At most a window, and mostly no more than `usual`, a constant. */
static TN_ALWAYS_INLINE char *copy_short(char *to, const char *from, size_t size, size_t usual) {
#ifdef TN_SANITIZED
    (void)usual;
    memcpy(to, from, size);
#else
    memcpy(to, from, usual);
    if (TN_UNLIKELY(size > usual)) memcpy(to, from, WINDOW);
#endif
    return to + size;
}

static tn_status fail_encoding(tn_context *ctx, const char *what, const char *name,
                               tn_text before) {
    enum { CONTEXT = 24 };
    const uint8_t byte = (uint8_t)before.data[before.size];
    if (before.size > CONTEXT) before = tn_text_after(before, before.size - CONTEXT);
    while (before.size && tn_continues_character(*before.data)) before = tn_text_after(before, 1);
    return tn_fail(ctx,
                   "JSON must be UTF-8, but %s%.200s has the byte 0x%02x %s%s%s; name the input's "
                   "encoding with --encoding, such as --encoding windows-1252",
                   what, name, byte, before.size ? "after \"" : "at its start",
                   tn_excerpt(before).text, before.size ? "\"" : "");
}

static TN_ALWAYS_INLINE void put_down(pen *out) {
    out->to = out->lane->cursor;
    out->limit = out->to ? out->lane->limit - TN_SLACK : NULL;
}

static TN_ALWAYS_INLINE tn_status make_room(pen *out) {
    if (TN_LIKELY(out->to < out->limit)) return TN_OK;
    out->lane->cursor = out->to;
    TN_TRY(tn_output_queue_renew(&out->writer->queued.queue, out->lane));
    put_down(out);
    return TN_OK;
}

static TN_ALWAYS_INLINE void write_word(pen *out, const char *word) {
    out->to = mempcpy(out->to, word, strlen(word));
}

static TN_ALWAYS_INLINE tn_status write_key(pen *out, tn_text key) {
    for (;; key = tn_text_after(key, KEY_STEP), out->to += KEY_STEP) {
        TN_TRY(make_room(out));
        memcpy(out->to, key.data, KEY_STEP);
        if (TN_LIKELY(key.size <= KEY_STEP)) break;
    }
    out->to += key.size;
    return TN_OK;
}

/* Writes a string from `*at`, which it moves to the delimiter or, if `quoted`, past the quote. */
static TN_ALWAYS_INLINE tn_status write_string(pen *out, const member *column, const char **at,
                                               const char *end, char delimiter, bool quoted,
                                               tn_match_fn *match) {
    const char *start = *at, *from = start;
    write_word(out, "\"");
    for (;;) {
        window next = look_at(from, (size_t)(end - from), delimiter, match);
        uint64_t stops = next.irregular | (quoted ? 0 : next.delimiters);
        size_t size = stops ? (size_t)__builtin_ctzll(stops) : WINDOW;
        out->to = copy_short(out->to, from, size, WINDOW);
        from += size;
        if (from == end || (!quoted && *from == delimiter)) break;
        if (stops && quoted && *from == '"' && (++from == end || *from != '"')) break;
        TN_TRY(make_room(out));
        if (!stops) continue;
        do {
            size = tn_put_json_character(&out->to, (tn_text){from, (size_t)(end - from)});
            if (TN_UNLIKELY(!size))
                return fail_encoding(
                    out->writer->queued.queue.ctx, "a cell of the column ",
                    out->writer->queued.result.names[column - out->writer->members],
                    (tn_text){start, (size_t)(from - start)});
            from += size;
        } while (from < end && (int8_t)*from < 0 && out->to < out->limit);
    }
    write_word(out, "\"");
    *at = from;
    return TN_OK;
}

/* For a cell that is quoted, long or irregular, and so is text. Moves `*at` to its end. */
static TN_ALWAYS_INLINE tn_status write_any_text(pen *out, const member *column, const char **at,
                                                 const char *end, char delimiter,
                                                 tn_match_fn *match) {
    const char *cell = *at;
    if (*cell != '"') return write_string(out, column, at, end, delimiter, false, match);
    if (cell[1] == '"' && (cell + 2 == end || cell[2] != '"')) {
        write_word(out, column->quotes_null ? "null" : "\"\"");
        *at += 2;
        return TN_OK;
    }
    ++*at;
    return write_string(out, column, at, end, delimiter, true, match);
}

/* A number may have thousands of digits. */
static TN_ALWAYS_INLINE tn_status write_long_number(pen *out, const char **at, const char *end,
                                                    char delimiter) {
    for (; *at < end && **at != delimiter; *out->to++ = *(*at)++) TN_TRY(make_room(out));
    return TN_OK;
}

/* NaN and the infinities are no numbers to JSON. As in PostgreSQL, they become strings. */
static TN_ALWAYS_INLINE bool is_finite(const char *number) {
    return (uint8_t)(number[*number == '-'] - '0') <= 9;
}

/* For a cell that lies within a window and has nothing irregular. */
static TN_ALWAYS_INLINE void write_plain(pen *out, value_kind kind, const char *cell, size_t size) {
    if (TN_UNLIKELY(!size)) {
        write_word(out, "null");
    } else if (TN_LIKELY(kind == STRING) || (kind == NUMBER && !is_finite(cell))) {
        *out->to = '"';
        out->to = copy_short(out->to + 1, cell, size, WINDOW / 2);
        *out->to++ = '"';
    } else if (kind == NUMBER) {
        out->to = copy_short(out->to, cell, size, WINDOW / 2);
    } else {
        write_word(out, *cell == 't' ? "true" : "false");
    }
}

/* Whether a cell is a JSON string already. `irregular` has a bit for each of its bytes. */
static TN_ALWAYS_INLINE bool is_only_quoted(const char *cell, size_t size, uint64_t irregular) {
    return size > 2 && irregular == (1 | (uint64_t)1 << (size - 1)) && *cell == '"' &&
           cell[size - 1] == '"';
}

static TN_ALWAYS_INLINE tn_status write_cells(pen *out, const member *column, const member *last,
                                              tn_text cells, char delimiter, tn_match_fn *match) {
    const char *at = cells.data, *end = at + cells.size;
    while (column < last) {
        const char *base = at;
        const window next = look_at(base, (size_t)(end - base), delimiter, match);
        uint64_t irregular = next.irregular & ~next.delimiters;
        for (uint64_t ends = next.delimiters; ends; ends &= ends - 1) {
            const size_t size = (size_t)(base + __builtin_ctzll(ends) - at);
            const uint64_t in_cell = irregular & (ends ^ (ends - 1));
            if (in_cell && !is_only_quoted(at, size, in_cell >> (at - base))) break;
            TN_TRY(write_key(out, column->key));
            if (in_cell)
                out->to = copy_short(out->to, at, size, WINDOW / 2);
            else
                write_plain(out, column->kind, at, size);
            irregular ^= in_cell;
            at += size + 1;
            if (++column == last) return TN_OK;
        }
        if (at != base && (at == end || *at != '"')) continue;
        TN_TRY(write_key(out, column->key));
        TN_TRY(column->kind == NUMBER ? write_long_number(out, &at, end, delimiter)
                                      : write_any_text(out, column, &at, end, delimiter, match));
        column++;
        at++;
    }
    return TN_OK;
}

/* The join has only fetched the start of a stored row. */
static TN_ALWAYS_INLINE void fetch_ahead(tn_text cells) {
    __builtin_prefetch(cells.data + WINDOW - 1);
    if (cells.size < WINDOW) return;
#pragma GCC unroll 3
    for (size_t line = 2; line <= 4; line++) __builtin_prefetch(cells.data + line * WINDOW - 1);
}

static TN_ALWAYS_INLINE tn_status write_rows(tn_sink *sink, unsigned worker, const tn_batch *batch,
                                             tn_match_fn *match) {
    jsonl_writer *self = (jsonl_writer *)sink;
    const tn_schema schema = self->queued.result.schema;
    const char delimiter = self->queued.result.delimiter;
    pen out = {.writer = self, .lane = &self->queued.queue.lanes[worker]};
    for (size_t row = 0; row < batch->count; row++) {
        TN_TRY(tn_queued_begin_row(&self->queued, out.lane, USUAL_ROW));
        put_down(&out);
        const member *column = self->members;
        for (size_t i = 0; i < schema.count; i++) {
            const member *last = column + schema.fields[i].cells;
            const tn_text *cells = batch->columns[i].values;
            fetch_ahead(cells[tn_min(row + ROWS_AHEAD, batch->count - 1)]);
            TN_TRY(write_cells(&out, column, last, cells[row], delimiter, match));
            column = last;
        }
        write_word(&out, "}\n");
        out.lane->cursor = out.to;
        TN_TRY(tn_queued_end_row(&self->queued, out.lane));
    }
    return TN_OK;
}

#if defined(__x86_64__)
static TN_AVX512 tn_status push_avx512(tn_sink *sink, unsigned worker, const tn_batch *batch) {
    return write_rows(sink, worker, batch, tn_match_avx512);
}

static TN_AVX2 tn_status push_avx2(tn_sink *sink, unsigned worker, const tn_batch *batch) {
    return write_rows(sink, worker, batch, tn_match_avx2);
}
#endif

static tn_status push(tn_sink *sink, unsigned worker, const tn_batch *batch) {
#if defined(__x86_64__)
    if (tn_has_avx512()) return push_avx512(sink, worker, batch);
    if (tn_has_avx2()) return push_avx2(sink, worker, batch);
#endif
    return write_rows(sink, worker, batch, tn_match_anywhere);
}

static tn_status make_key(tn_context *ctx, const char *name, size_t index, tn_text *key) {
    const tn_text text = tn_text_of(name);
    size_t room = text.size * TN_LONGEST_JSON_ESCAPE + sizeof ",\"\":";
    char *start = tn_arena_bytes(ctx, &ctx->arena, room), *to = start;
    if (!start) return TN_FAILED;
    to = stpcpy(to, index ? ",\"" : "{\"");
    for (size_t at = 0, size; at < text.size; at += size) {
        if ((size = tn_put_json_character(&to, tn_text_after(text, at)))) continue;
        char number[32];
        snprintf(number, sizeof number, "%zu", index + 1);
        return fail_encoding(ctx, "the name of column ", number, (tn_text){name, at});
    }
    *key = (tn_text){start, (size_t)(stpcpy(to, "\":") - start)};
    ctx->arena.used -= room - key->size;
    return TN_OK;
}

tn_status tn_open_jsonl_writer(tn_context *ctx, const tn_result *result, tn_output *output,
                               tn_writer **writer) {
    jsonl_writer *self = TN_NEW(ctx, &ctx->arena, jsonl_writer, 1);
    member *members = TN_NEW(ctx, &ctx->arena, member, result->count);
    const char **names = tn_distinct_names(ctx, result->names, result->count);
    if (!self || !members || !names) return TN_FAILED;
    for (size_t i = 0; i < result->count; i++) {
        tn_sql_kind kind = tn_result_kind(result, i);
        members[i].kind = tn_is_number_kind(kind)  ? NUMBER
                          : kind == TN_SQL_BOOLEAN ? BOOLEAN
                                                   : STRING;
        members[i].quotes_null = !result->columns || tn_has_only_file_cells(result->columns[i]);
        TN_TRY(make_key(ctx, names[i], i, &members[i].key));
    }
    self->members = members;
    *writer = &self->queued.writer;
    return tn_queued_writer_init(ctx, &self->queued, push, result, output);
}
