/* like.c: LIKE and ILIKE.
 * Only the latest % is ever tried again, so a match takes at most text times pattern steps. */
#include "base/utf8.h"
#include "expr/functions.h"

#define ESCAPE '\\'

enum { NEGATED = 1, IGNORES_CASE = 2 };

typedef enum { MISMATCH, MATCH, ENDS_IN_ESCAPE, MEETS_PERCENT } outcome;

/* Moves on in both, up to the pattern's next % or its end. */
static TN_ALWAYS_INLINE outcome match_piece(tn_text text, size_t *at, tn_text pattern, size_t *next,
                                            bool ignores_case) {
    for (; *next < pattern.size; ++*next) {
        char wanted = pattern.data[*next];
        if (wanted == '%') return MEETS_PERCENT;
        if (*at == text.size) return MISMATCH;
        if (wanted == '_') {
            *at = tn_character_end(text, *at);
            continue;
        }
        if (wanted == ESCAPE) {
            if (++*next == pattern.size) return ENDS_IN_ESCAPE;
            wanted = pattern.data[*next];
        }
        char found = text.data[(*at)++];
        if (ignores_case ? tn_lower(found) != tn_lower(wanted) : found != wanted) return MISMATCH;
    }
    return *at == text.size ? MATCH : MISMATCH;
}

/* The first place from `at` on where a piece that starts with `first` may match. */
static TN_ALWAYS_INLINE size_t next_candidate(tn_text text, size_t at, char first,
                                              bool ignores_case) {
    if (ignores_case || first == '_' || first == ESCAPE) return at;
    const char *found = memchr(text.data + at, first, text.size - at);
    return found ? (size_t)(found - text.data) : text.size;
}

static TN_ALWAYS_INLINE outcome match(tn_text text, tn_text pattern, bool ignores_case) {
    size_t at = 0, next = 0;
    outcome result = match_piece(text, &at, pattern, &next, ignores_case);
    while (result == MEETS_PERCENT) {
        while (next < pattern.size && pattern.data[next] == '%') next++;
        if (next == pattern.size) return MATCH;
        size_t piece = next;
        for (size_t start = at;; start = tn_character_end(text, start)) {
            at = start = next_candidate(text, start, pattern.data[piece], ignores_case);
            if (start == text.size) return MISMATCH;
            next = piece;
            result = match_piece(text, &at, pattern, &next, ignores_case);
            if (result != MISMATCH) break;
        }
    }
    return result;
}

/* The size of the plain text after the last % of a pattern without escapes; 0 if there is none. */
static size_t plain_ending(tn_text pattern) {
    const char *percent = memrchr(pattern.data, '%', pattern.size);
    if (!percent || memchr(pattern.data, ESCAPE, pattern.size)) return 0;
    const size_t size = (size_t)(pattern.data + pattern.size - percent) - 1;
    return memchr(percent, '_', size + 1) ? 0 : size;
}

/* Such an ending can be at only one place. */
static outcome match_from_end(tn_text text, tn_text pattern, size_t ending) {
    if (text.size < ending) return MISMATCH;
    text.size -= ending, pattern.size -= ending;
    return memcmp(text.data + text.size, pattern.data + pattern.size, ending) == 0
               ? match(text, pattern, false)
               : MISMATCH;
}

static tn_status like(tn_call *call) {
    tn_vector texts = call->operands[0], patterns = call->operands[1];
    int variant = tn_variant(call);
    outcome wanted = variant & NEGATED ? MISMATCH : MATCH;
    const size_t ending = patterns.mask ? 0 : plain_ending(tn_text_at(patterns, 0));
    TN_EACH_ROW (row, call->rows) {
        tn_text text = tn_text_at(texts, row), pattern = tn_text_at(patterns, row);
        outcome result = variant & IGNORES_CASE ? match(text, pattern, true)
                         : ending               ? match_from_end(text, pattern, ending)
                                                : match(text, pattern, false);
        if (result == ENDS_IN_ESCAPE)
            return tn_fail(call->ctx, "LIKE pattern must not end with escape character");
        call->result.integers[row] = result == wanted;
    }
    return TN_OK;
}

static bool has_valid_pattern(const tn_expr *const *operands) {
    tn_text pattern = operands[1]->value.text;
    return operands[1]->kind == TN_CONSTANT &&
           (!pattern.size || pattern.data[pattern.size - 1] != ESCAPE);
}

/* Writes the pattern with ESCAPE in the place of `escape`. */
static char *change_escape(char *to, tn_text pattern, tn_text escape) {
    bool is_escaped = false;
    for (size_t at = 0, end; at < pattern.size; at = end) {
        end = tn_character_end(pattern, at);
        bool escapes = !is_escaped && end - at == escape.size &&
                       memcmp(pattern.data + at, escape.data, escape.size) == 0;
        if (escapes || (!is_escaped && pattern.data[at] == ESCAPE)) *to++ = ESCAPE;
        if (!escapes) to = mempcpy(to, pattern.data + at, end - at);
        is_escaped = escapes;
    }
    return to;
}

static tn_status like_escape(tn_call *call) {
    TN_EACH_ROW (row, call->rows) {
        tn_text pattern = tn_text_at(call->operands[0], row);
        tn_text escape = tn_text_at(call->operands[1], row);
        if (tn_character_count(escape) > 1)
            return tn_fail(call->ctx, "invalid escape string: it must be empty or one character");
        char *to = tn_scratch_room(call->scratch, 2 * pattern.size);
        if (!to) return TN_FAILED;
        call->result.texts[row] =
            tn_scratch_keep(call->scratch, change_escape(to, pattern, escape));
    }
    return TN_OK;
}

/* clang-format off */
#define LIKE(name, how) \
    {name, TN_SIGNATURE(like, TN_SQL_BOOLEAN, TN_SQL_TEXT, TN_SQL_TEXT), .traits = TN_MAY_FAIL, \
     .variant = (how), .is_safe = has_valid_pattern}

const tn_function tn_like_functions[] = {
    LIKE("~~", 0), LIKE("!~~", NEGATED),
    LIKE("~~*", IGNORES_CASE), LIKE("!~~*", NEGATED | IGNORES_CASE),
    {"like_escape", TN_SIGNATURE(like_escape, TN_SQL_TEXT, TN_SQL_TEXT, TN_SQL_TEXT),
     .traits = TN_MAY_FAIL},
    {0},
};
/* clang-format on */
