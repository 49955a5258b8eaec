/* text.c: the functions of text. Those that give a part of their operand copy nothing. */
#include "base/text.h"
#include "base/utf8.h"
#include "expr/functions.h"

enum { START = 1, END = 2 };

static tn_text text_operand(const tn_call *call, size_t operand, size_t row) {
    return tn_text_at(call->operands[operand], row);
}

static int64_t integer_operand(const tn_call *call, size_t operand, size_t row) {
    return tn_integer_at(call->operands[operand], row);
}

/* An operand that is one space if it is left out. */
static tn_text text_or_space(const tn_call *call, size_t operand, size_t row) {
    return operand < call->expr->operands.count ? text_operand(call, operand, row)
                                                : tn_text_of(" ");
}

/* Makes a row's result `size` bytes that are yet to be written. NULL on failure. */
static char *new_text(tn_call *call, size_t row, size_t size) {
    size_t most = call->ctx->limits.record_size;
    if (size > most) {
        tn_raise(call->ctx, false, NULL, 0, "requested length too large: text is limited to %s%s",
                 tn_size_text(most).text, most < TN_MAX_RECORD ? "; raise --memory" : "");
        return NULL;
    }
    char *to = tn_scratch_room(call->scratch, size);
    if (to) call->result.texts[row] = tn_scratch_keep(call->scratch, to + size);
    return to;
}

static char *put(char *to, tn_text text) { return mempcpy(to, text.data, text.size); }

/* Where `part` first is, or SIZE_MAX. */
static size_t find(tn_text text, tn_text part) {
    const char *found = memmem(text.data, text.size, part.data, part.size);
    return found ? (size_t)(found - text.data) : SIZE_MAX;
}

static size_t count_parts(tn_text text, tn_text part) {
    size_t count = 0;
    for (size_t at; part.size && (at = find(text, part)) != SIZE_MAX; count++)
        text = tn_text_after(text, at + part.size);
    return count;
}

static tn_text after_characters(tn_text text, int64_t count) {
    return tn_text_after(text, tn_first_characters(text, count).size);
}

static tn_status count_characters(tn_call *call) {
    TN_EACH_ROW (row, call->rows)
        call->result.integers[row] = (int64_t)tn_character_count(text_operand(call, 0, row));
    return TN_OK;
}

static tn_status count_bytes(tn_call *call) {
    TN_EACH_ROW (row, call->rows)
        call->result.integers[row] = (int64_t)text_operand(call, 0, row).size;
    return TN_OK;
}

static tn_status locate(tn_call *call) {
    TN_EACH_ROW (row, call->rows) {
        tn_text text = text_operand(call, 0, row);
        text.size = find(text, text_operand(call, 1, row));
        call->result.integers[row] =
            text.size == SIZE_MAX ? 0 : (int64_t)tn_character_count(text) + 1;
    }
    return TN_OK;
}

static tn_status starts_with(tn_call *call) {
    TN_EACH_ROW (row, call->rows) {
        tn_text text = text_operand(call, 0, row), start = text_operand(call, 1, row);
        call->result.integers[row] =
            start.size <= text.size && memcmp(text.data, start.data, start.size) == 0;
    }
    return TN_OK;
}

static tn_status substring(tn_call *call) {
    bool has_length = call->expr->operands.count > 2;
    TN_EACH_ROW (row, call->rows) {
        int64_t skipped = integer_operand(call, 1, row) - 1;
        tn_text text = after_characters(text_operand(call, 0, row), skipped);
        if (has_length) {
            int64_t length = integer_operand(call, 2, row);
            if (length < 0) return tn_fail(call->ctx, "negative substring length not allowed");
            text = tn_first_characters(text, skipped < 0 ? length + skipped : length);
        }
        call->result.texts[row] = text;
    }
    return TN_OK;
}

static bool has_valid_length(const tn_expr *const *operands) {
    return operands[2]->kind == TN_CONSTANT && operands[2]->value.integer >= 0;
}

/* A negative count says how many to leave out at the other end. */
static tn_status take_end(tn_call *call) {
    bool is_left = tn_variant(call) == START;
    TN_EACH_ROW (row, call->rows) {
        tn_text text = text_operand(call, 0, row);
        int64_t count = integer_operand(call, 1, row), cut = is_left ? count : -count;
        if (is_left == (count < 0)) cut += (int64_t)tn_character_count(text);
        call->result.texts[row] =
            is_left ? tn_first_characters(text, cut) : after_characters(text, cut);
    }
    return TN_OK;
}

static bool is_among(tn_text character, tn_text set) {
    for (size_t at = 0, end; at < set.size; at = end) {
        end = tn_character_end(set, at);
        if (end - at == character.size && memcmp(set.data + at, character.data, end - at) == 0)
            return true;
    }
    return false;
}

/* Of text that is not empty. */
static tn_text last_character(tn_text text) {
    size_t at = text.size - 1;
    while (at && tn_continues_character(text.data[at])) at--;
    return tn_text_after(text, at);
}

static tn_status trim(tn_call *call) {
    int sides = tn_variant(call);
    TN_EACH_ROW (row, call->rows) {
        tn_text text = text_operand(call, 0, row), set = text_or_space(call, 1, row);
        while (sides & START && text.size && is_among(tn_first_characters(text, 1), set))
            text = after_characters(text, 1);
        while (sides & END && text.size && is_among(last_character(text), set))
            text.size -= last_character(text).size;
        call->result.texts[row] = text;
    }
    return TN_OK;
}

/* Fields are numbered from 0. */
static tn_text field_of(tn_text text, tn_text delimiter, int64_t number) {
    for (; number >= 0; number--) {
        size_t at = delimiter.size ? find(text, delimiter) : SIZE_MAX;
        if (!number) return (tn_text){text.data, tn_min(at, text.size)};
        if (at == SIZE_MAX) break;
        text = tn_text_after(text, at + delimiter.size);
    }
    return tn_no_text();
}

static tn_status split_part(tn_call *call) {
    TN_EACH_ROW (row, call->rows) {
        tn_text text = text_operand(call, 0, row), delimiter = text_operand(call, 1, row);
        int64_t number = integer_operand(call, 2, row);
        if (!number) return tn_fail(call->ctx, "field position must not be zero");
        number += number < 0 ? (int64_t)count_parts(text, delimiter) + 1 : -1;
        call->result.texts[row] = field_of(text, delimiter, number);
    }
    return TN_OK;
}

static tn_status change_case(tn_call *call) {
    bool to_upper = tn_variant(call);
    TN_EACH_ROW (row, call->rows) {
        tn_text text = text_operand(call, 0, row);
        char *to = new_text(call, row, text.size);
        if (!to) return TN_FAILED;
        for (size_t i = 0; i < text.size; i++)
            to[i] = (char)(to_upper ? tn_upper(text.data[i]) : tn_lower(text.data[i]));
    }
    return TN_OK;
}

static tn_status reverse(tn_call *call) {
    TN_EACH_ROW (row, call->rows) {
        tn_text text = text_operand(call, 0, row);
        char *to = new_text(call, row, text.size);
        if (!to) return TN_FAILED;
        for (tn_text last; text.size; text.size -= last.size)
            to = put(to, last = last_character(text));
    }
    return TN_OK;
}

static tn_status replace(tn_call *call) {
    TN_EACH_ROW (row, call->rows) {
        tn_text text = text_operand(call, 0, row);
        tn_text old = text_operand(call, 1, row), new = text_operand(call, 2, row);
        size_t count = count_parts(text, old);
        char *to = new_text(call, row, text.size - count * old.size + count * new.size);
        if (!to) return TN_FAILED;
        for (; count; count--) {
            size_t at = find(text, old);
            to = put(put(to, (tn_text){text.data, at}), new);
            text = tn_text_after(text, at + old.size);
        }
        put(to, text);
    }
    return TN_OK;
}

static char *put_copies(char *to, tn_text text, size_t count) {
    for (; text.size && count; count--) to = put(to, text);
    return to;
}

static tn_status repeat(tn_call *call) {
    TN_EACH_ROW (row, call->rows) {
        tn_text text = text_operand(call, 0, row);
        int64_t asked = integer_operand(call, 1, row);
        size_t count = asked > 0 ? (size_t)asked : 0;
        char *to = new_text(call, row, count * text.size);
        if (!to) return TN_FAILED;
        put_copies(to, text, count);
    }
    return TN_OK;
}

static tn_status pad(tn_call *call) {
    TN_EACH_ROW (row, call->rows) {
        int64_t length = integer_operand(call, 1, row);
        tn_text text = tn_first_characters(text_operand(call, 0, row), length);
        tn_text fill = text_or_space(call, 2, row);
        size_t missing = length > 0 && fill.size ? (size_t)length - tn_character_count(text) : 0;
        size_t period = tn_max(tn_character_count(fill), 1), copies = missing / period;
        tn_text rest = tn_first_characters(fill, (int64_t)(missing % period));
        char *to = new_text(call, row, text.size + copies * fill.size + rest.size);
        if (!to) return TN_FAILED;
        if (tn_variant(call) == END) to = put(to, text);
        to = put(put_copies(to, fill, copies), rest);
        if (tn_variant(call) == START) put(to, text);
    }
    return TN_OK;
}

/* Joins the operands from `first` on that are not NULL. */
static tn_status join_row(tn_call *call, size_t row, size_t first, tn_text separator) {
    size_t count = call->expr->operands.count, size = 0, parts = 0;
    for (size_t i = first; i < count; i++)
        if (!tn_null_at(call->operands[i], row))
            size += text_operand(call, i, row).size + (parts++ ? separator.size : 0);
    char *to = new_text(call, row, size);
    if (!to) return TN_FAILED;
    for (size_t i = first; i < count; i++) {
        if (tn_null_at(call->operands[i], row)) continue;
        to = put(to, text_operand(call, i, row));
        if (--parts && separator.size) to = put(to, separator);
    }
    return TN_OK;
}

static tn_status join(tn_call *call) {
    tn_text nothing = tn_no_text();
    TN_EACH_ROW (row, call->rows) TN_TRY(join_row(call, row, 0, nothing));
    return TN_OK;
}

static tn_status join_with_separator(tn_call *call) {
    TN_EACH_ROW (row, call->rows) {
        if (tn_null_at(call->operands[0], row))
            tn_result_set_null(&call->result, row);
        else
            TN_TRY(join_row(call, row, 1, text_operand(call, 0, row)));
    }
    return TN_OK;
}

const tn_function tn_concat_function = {"concat", join, .traits = TN_SEES_NULLS | TN_MAY_FAIL};
const tn_function tn_concat_ws_function = {"concat_ws", join_with_separator,
                                           .traits = TN_SEES_NULLS | TN_MAY_FAIL};

/* clang-format off */
#define TEXT TN_SQL_TEXT
#define INTEGER TN_SQL_INTEGER
#define SUBSTRINGS(name) \
    {name, TN_SIGNATURE(substring, TEXT, TEXT, INTEGER)}, \
    {name, TN_SIGNATURE(substring, TEXT, TEXT, INTEGER, INTEGER), .traits = TN_MAY_FAIL, \
     .is_safe = has_valid_length}
#define TRIMS(name, sides) \
    {name, TN_SIGNATURE(trim, TEXT, TEXT), .variant = (sides)}, \
    {name, TN_SIGNATURE(trim, TEXT, TEXT, TEXT), .variant = (sides)}
#define PADS(name, side) \
    {name, TN_SIGNATURE(pad, TEXT, TEXT, INTEGER), .traits = TN_MAY_FAIL, .variant = (side)}, \
    {name, TN_SIGNATURE(pad, TEXT, TEXT, INTEGER, TEXT), .traits = TN_MAY_FAIL, .variant = (side)}

const tn_function tn_text_functions[] = {
    {"||", TN_SIGNATURE(join, TEXT, TEXT, TEXT), .traits = TN_MAY_FAIL},
    {"length", TN_SIGNATURE(count_characters, INTEGER, TEXT)},
    {"char_length", TN_SIGNATURE(count_characters, INTEGER, TEXT)},
    {"character_length", TN_SIGNATURE(count_characters, INTEGER, TEXT)},
    {"octet_length", TN_SIGNATURE(count_bytes, INTEGER, TEXT)},
    {"position", TN_SIGNATURE(locate, INTEGER, TEXT, TEXT)},
    {"strpos", TN_SIGNATURE(locate, INTEGER, TEXT, TEXT)},
    {"starts_with", TN_SIGNATURE(starts_with, TN_SQL_BOOLEAN, TEXT, TEXT)},
    {"left", TN_SIGNATURE(take_end, TEXT, TEXT, INTEGER), .variant = START},
    {"right", TN_SIGNATURE(take_end, TEXT, TEXT, INTEGER), .variant = END},
    {"split_part", TN_SIGNATURE(split_part, TEXT, TEXT, TEXT, INTEGER), .traits = TN_MAY_FAIL},
    {"lower", TN_SIGNATURE(change_case, TEXT, TEXT), .variant = false},
    {"upper", TN_SIGNATURE(change_case, TEXT, TEXT), .variant = true},
    {"reverse", TN_SIGNATURE(reverse, TEXT, TEXT)},
    {"replace", TN_SIGNATURE(replace, TEXT, TEXT, TEXT, TEXT), .traits = TN_MAY_FAIL},
    {"repeat", TN_SIGNATURE(repeat, TEXT, TEXT, INTEGER), .traits = TN_MAY_FAIL},
    SUBSTRINGS("substring"), SUBSTRINGS("substr"),
    TRIMS("btrim", START | END), TRIMS("ltrim", START), TRIMS("rtrim", END),
    PADS("lpad", START), PADS("rpad", END),
    {0},
};
/* clang-format on */
