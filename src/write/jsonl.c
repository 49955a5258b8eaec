/* jsonl.c: writes batches of raw cells as JSON Lines, an object for each row.
 * The join moves the same slices as it does for CSV, and they are only taken apart here. A cell is
 * copied a vector at a time, and one test finds both its end and any byte that needs attention. */
#include "base/text.h"
#include "base/utf8.h"
#include "write/keys.h"
#include "write/queued.h"

#if defined(__SSE2__)
#include <emmintrin.h>
#endif

#define STEP 16     /* bytes of a cell that are copied at a time */
#define KEY_STEP 32 /* the same for a key */
#define USUAL_ROW (4 * TN_KIB)
#define LONGEST_ESCAPE 6

typedef enum { STRING, NUMBER, BOOLEAN } value_kind;

typedef struct {
    tn_text key; /* all that goes before the value: `,"name":` */
    value_kind kind;
} member;

typedef struct {
    tn_queued_writer queued;
    member *members;
} jsonl_writer;

/* A worker's place in its buffer. Below `limit` there is room for twice TN_SLACK. */
typedef struct {
    char *to, *limit;
    jsonl_writer *writer;
    tn_output_lane *lane;
} pen;

typedef int8_t byte_vector __attribute__((vector_size(STEP)));

/* Copies STEP bytes, of which `size` may count. Returns how many come before the first that is
 * `stop` or is not plain ASCII in JSON. */
static TN_ALWAYS_INLINE size_t copy_plain(char *to, const char *from, size_t size, char stop) {
    byte_vector bytes = {0};
#ifdef TN_SANITIZED
    memcpy(&bytes, from, tn_min(size, STEP));
#else
    memcpy(&bytes, from, STEP);
#endif
    memcpy(to, &bytes, STEP);
    byte_vector stops = (bytes < ' ') | (bytes == '"') | (bytes == '\\') | (bytes == (int8_t)stop);
#if defined(__SSE2__)
    size_t plain = (size_t)__builtin_ctz((unsigned)_mm_movemask_epi8((__m128i)stops) | 1U << STEP);
#else
    uint64_t low = tn_load64(&stops), high = tn_load64((const char *)&stops + 8);
    size_t plain = low ? __builtin_ctzll(low) / 8 : high ? 8 + __builtin_ctzll(high) / 8 : STEP;
#endif
    return tn_min(plain, size);
}

/* Writes the character that starts `text`, escaped if need be, and returns the bytes that it had:
 * 0 if they are not UTF-8. */
static TN_ALWAYS_INLINE size_t write_character(char **to, tn_text text) {
    static const char letters[] = {['\b'] = 'b', ['\t'] = 't', ['\n'] = 'n',  ['\f'] = 'f',
                                   ['\r'] = 'r', ['"'] = '"',  ['\\'] = '\\', [127] = 0};
    const uint8_t byte = (uint8_t)*text.data;
    if (byte < 128 && letters[byte]) {
        *to = mempcpy(*to, (char[]){'\\', letters[byte]}, 2);
        return 1;
    }
    if (byte < ' ') {
        *to = mempcpy(
            *to,
            (char[]){'\\', 'u', '0', '0', (char)('0' + byte / 16), "0123456789abcdef"[byte % 16]},
            LONGEST_ESCAPE);
        return 1;
    }
    size_t size = tn_utf8_character_size(text);
    for (size_t i = 0; i < size; i++) *(*to)++ = text.data[i];
    return size;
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

/* Copies from `*at` up to the delimiter, or if `quoted` past the closing quote. */
static TN_ALWAYS_INLINE tn_status write_text(pen *out, const member *column, const char **at,
                                             const char *end, char delimiter, bool quoted) {
    const char *start = *at, *from = start;
    for (;;) {
        size_t size = copy_plain(out->to, from, (size_t)(end - from), quoted ? '"' : delimiter);
        out->to += size;
        from += size;
        if (from == end || (!quoted && *from == delimiter)) break;
        if (size < STEP && quoted && *from == '"' && (++from == end || *from != '"')) break;
        TN_TRY(make_room(out));
        if (size == STEP) continue;
        do {
            size = write_character(&out->to, (tn_text){from, (size_t)(end - from)});
            if (TN_UNLIKELY(!size))
                return fail_encoding(
                    out->writer->queued.queue.ctx, "a cell of the column ",
                    out->writer->queued.result.names[column - out->writer->members],
                    (tn_text){start, (size_t)(from - start)});
            from += size;
        } while (from < end && (int8_t)*from < 0 && out->to < out->limit);
    }
    *at = from;
    return TN_OK;
}

/* NaN and the infinities are no numbers to JSON. As in PostgreSQL, they become strings. */
static TN_ALWAYS_INLINE bool is_finite(const char *number) {
    return (uint8_t)(number[*number == '-'] - '0') <= 9;
}

/* Moves `*at` to the cell's end. */
static TN_ALWAYS_INLINE tn_status write_value(pen *out, const member *column, const char **at,
                                              const char *end, char delimiter) {
    const char *cell = *at;
    if (cell >= end || *cell == delimiter) {
        write_word(out, "null");
    } else if (*cell == '"') {
        bool is_empty = cell[1] == '"' && (cell + 2 == end || cell[2] == delimiter);
        *at += 1 + is_empty;
        if (is_empty) {
            write_word(out, out->writer->queued.result.is_sql ? "\"\"" : "null");
            return TN_OK;
        }
        write_word(out, "\"");
        TN_TRY(write_text(out, column, at, end, delimiter, true));
        write_word(out, "\"");
    } else if (column->kind == BOOLEAN) {
        write_word(out, *(*at)++ == 't' ? "true" : "false");
    } else {
        const bool is_string = column->kind == STRING || !is_finite(cell);
        *out->to = '"';
        out->to += is_string;
        TN_TRY(write_text(out, column, at, end, delimiter, false));
        *out->to = '"';
        out->to += is_string;
    }
    return TN_OK;
}

static tn_status push(tn_sink *sink, unsigned worker, const tn_batch *batch) {
    jsonl_writer *self = (jsonl_writer *)sink;
    const tn_schema schema = self->queued.result.schema;
    const char delimiter = self->queued.result.delimiter;
    pen out = {.writer = self, .lane = &self->queued.queue.lanes[worker]};
    for (size_t row = 0; row < batch->count; row++) {
        TN_TRY(tn_queued_begin_row(&self->queued, out.lane, USUAL_ROW));
        put_down(&out);
        const member *column = self->members;
        for (size_t i = 0; i < schema.count; i++) {
            const tn_text cells = ((const tn_text *)batch->columns[i].values)[row];
            const char *at = cells.data, *end = at + cells.size;
            for (const member *last = column + schema.fields[i].cells; column < last;
                 column++, at++) {
                TN_TRY(write_key(&out, column->key));
                TN_TRY(write_value(&out, column, &at, end, delimiter));
            }
        }
        write_word(&out, "}\n");
        out.lane->cursor = out.to;
        TN_TRY(tn_queued_end_row(&self->queued, out.lane));
    }
    return TN_OK;
}

static tn_status make_key(tn_context *ctx, const char *name, size_t index, tn_text *key) {
    const tn_text text = tn_text_of(name);
    size_t room = text.size * LONGEST_ESCAPE + sizeof ",\"\":";
    char *start = tn_arena_bytes(ctx, &ctx->arena, room), *to = start;
    if (!start) return TN_FAILED;
    to = stpcpy(to, index ? ",\"" : "{\"");
    for (size_t at = 0, size; at < text.size; at += size) {
        if ((size = write_character(&to, tn_text_after(text, at)))) continue;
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
        TN_TRY(make_key(ctx, names[i], i, &members[i].key));
    }
    self->members = members;
    *writer = &self->queued.writer;
    return tn_queued_writer_init(ctx, &self->queued, push, result, output);
}
