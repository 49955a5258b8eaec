/* sql_mutator.c: changes scripts by whole pieces. Changing bytes seldom gets past the parser.
 * A piece is a word, a number, a string, an operator, or all that a pair of parentheses holds. */
#include "base/common.h"

#include "../engine/random.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>

size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t room);
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t room, unsigned seed);
size_t LLVMFuzzerCustomCrossOver(const uint8_t *data, size_t size, const uint8_t *other,
                                 size_t other_size, uint8_t *out, size_t room, unsigned seed);

typedef enum { NO_PIECE, WORD, NUMBER, STRING, OPERATOR, GROUP } piece_kind;

/* What a piece may become, with @ for itself. */
// clang-format off
static const char *const rewrites[] = {
    "null", "0", "-1", "''", "true", "2147483647", "-2147483648", "9223372036854775807",
    "-9223372036854775808", "99999999999999999999999999999999999999", "1e308", "1e-38", "'nan'",
    "'-infinity'", "'0001-01-01'", "'9999-12-31 23:59:59.999999'", "'\xc3\xa9\xff%\\'", "count(*)",
    "@::text", "@::int", "@::bigint", "@::numeric(38,37)", "@::float8", "@::date", "@::timestamp",
    "@::boolean", "@::uuid", "(@ + @)", "(@ * @)", "(@ / @)", "(-@)", "(@ || @)", "(not @)", "@, @",
    "(@ is null)", "(@ between @ and @)", "(@ in (@, null))", "coalesce(@, null)", "min(@)",
    "sum(distinct @)", "case when @ is null then @ end", "(select @)", "(select @ from l limit 1)",
    "exists (select from r where @ = @)", "(@ not in (select k from r))", "(select * from @) s",
    "@ natural full join r", "@ left join l on true", "@, generate_series(1, 700) g",
    "@ union select", "@ except all select", "distinct @", "@ group by 1", "@ order by 1 desc",
    "@ limit 0", "@ offset 1", "explain @", "explain analyze @", "with l as (select 1 k) @",
    "create table c as @", "set enable_hashjoin = off; @", "set work_mem = '64kB'; @",
};
// clang-format on

static piece_kind kind_of(char byte) {
    if (isdigit((unsigned char)byte)) return NUMBER;
    if (isalpha((unsigned char)byte) || byte == '_' || byte == '.') return WORD;
    if (byte && strchr("+-*/%<>=!|", byte)) return OPERATOR;
    return byte == '\'' ? STRING : byte == '(' ? GROUP : NO_PIECE;
}

static size_t end_of_piece(tn_text text, size_t at) {
    const piece_kind kind = kind_of(text.data[at++]);
    for (size_t depth = 1; kind != NO_PIECE && depth && at < text.size; at++) {
        const char byte = text.data[at];
        if (kind == GROUP)
            depth = depth + (byte == '(') - (byte == ')');
        else if (kind == STRING)
            depth = byte != '\'';
        else if (kind == OPERATOR ? kind_of(byte) != OPERATOR
                                  : kind_of(byte) != WORD && kind_of(byte) != NUMBER)
            break;
    }
    return at;
}

/* Any piece is as likely as another. Empty if there is none of the `wanted` kind. */
static tn_text pick_piece(tn_text text, piece_kind wanted, uint64_t *random) {
    tn_text picked = {text.data, 0};
    for (size_t at = 0, seen = 0; at < text.size;) {
        const piece_kind kind = kind_of(text.data[at]);
        const size_t end = end_of_piece(text, at);
        if (kind && (!wanted || kind == wanted) && random_below(random, ++seen) == 0)
            picked = (tn_text){text.data + at, end - at};
        at = kind == GROUP ? at + 1 : end;
    }
    return picked;
}

/* Writes `text` to `out`, with `piece` replaced by `form` and that having `filling` for each @.
 * Returns the size, or 0 if there is no room. `out` may be the text. */
static size_t replace(tn_text text, tn_text piece, const char *form, tn_text filling, uint8_t *out,
                      size_t room) {
    tn_text result;
    FILE *stream = open_memstream((char **)&result.data, &result.size);
    const size_t start = (size_t)(piece.data - text.data), end = start + piece.size;
    fwrite(text.data, 1, start, stream);
    for (; *form; form++)
        fwrite(*form == '@' ? filling.data : form, 1, *form == '@' ? filling.size : 1, stream);
    fwrite(text.data + end, 1, text.size - end, stream);
    fclose(stream);
    if (result.size > room) result.size = 0;
    memcpy(out, result.data, result.size);
    free((char *)result.data);
    return result.size;
}

size_t LLVMFuzzerCustomCrossOver(const uint8_t *data, size_t size, const uint8_t *other,
                                 size_t other_size, uint8_t *out, size_t room, unsigned seed) {
    uint64_t random = seed + UINT64_C(1);
    const tn_text text = {(const char *)data, size}, piece = pick_piece(text, NO_PIECE, &random);
    const piece_kind kind = piece.size && seed % 4 ? kind_of(*piece.data) : NO_PIECE;
    const tn_text graft = pick_piece((tn_text){(const char *)other, other_size}, kind, &random);
    return replace(text, piece, "@", graft, out, room);
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t room, unsigned seed) {
    if (seed % 5 == 0) return LLVMFuzzerMutate(data, size, room);
    if (seed % 5 == 1) return LLVMFuzzerCustomCrossOver(data, size, data, size, data, room, seed);
    uint64_t random = seed + UINT64_C(1);
    const tn_text text = {(const char *)data, size}, piece = pick_piece(text, NO_PIECE, &random);
    const char *form = rewrites[random_below(&random, TN_COUNT(rewrites))];
    return replace(text, piece, form, piece, data, room);
}
