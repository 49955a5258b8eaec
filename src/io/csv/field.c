#include "io/csv/field.h"

#include "base/context.h"
#include "base/utf8.h"
#include "value/quoting.h"

tn_text tn_csv_trim(tn_text text, char delimiter) {
    while (text.size && tn_csv_is_blank(*text.data, delimiter)) text.data++, text.size--;
    while (text.size && tn_csv_is_blank(text.data[text.size - 1], delimiter)) text.size--;
    return text;
}

tn_csv_field tn_csv_field_read(tn_text bytes, char delimiter) {
    tn_text trimmed = tn_csv_trim(bytes, delimiter);
    if (!trimmed.size || *trimmed.data != '"') return (tn_csv_field){.text = bytes};
    const char *start = trimmed.data + 1, *last = trimmed.data + trimmed.size - 1;
    const char *quote = memchr(start, '"', trimmed.size - 1);
    bool escaped = false;
    while (quote && quote < last && quote[1] == '"') {
        quote = memchr(quote + 2, '"', (size_t)(last - quote - 1));
        escaped = true;
    }
    if (quote == last)
        return (tn_csv_field){{start, (size_t)(last - start)}, .quoted = true, .escaped = escaped};
    /* Many programs write tab-separated text with no quoting at all. */
    bool plain = delimiter == '\t' && !tn_holds_line_end_or(bytes, '\t', '\t');
    return (tn_csv_field){.text = bytes, .broken = !plain};
}

tn_csv_field tn_csv_field_read_trimmed(tn_text bytes, char delimiter) {
    tn_csv_field field = tn_csv_field_read(bytes, delimiter);
    if (!field.quoted) field.text = tn_csv_trim(field.text, delimiter);
    return field;
}

bool tn_csv_field_equals(tn_csv_field field, tn_text value, bool any_case) {
    if (!field.escaped && field.text.size != value.size) return false;
    size_t at = 0, i = 0;
    for (; at < field.text.size && i < value.size; i++) {
        char byte = field.text.data[at];
        if (any_case ? tn_lower(byte) != tn_lower(value.data[i]) : byte != value.data[i])
            return false;
        at += 1 + (field.escaped && byte == '"');
    }
    return at == field.text.size && i == value.size;
}

bool tn_csv_field_is_among(tn_csv_field field, const tn_csv_null *nulls) {
    while (nulls && !tn_csv_field_equals(field, nulls->text, false)) nulls = nulls->next;
    return nulls != NULL;
}

tn_status tn_csv_add_null(tn_context *ctx, const tn_csv_null **list, tn_text text) {
    tn_csv_null *null = TN_NEW(ctx, &ctx->arena, tn_csv_null, 1);
    text.data = tn_arena_string(ctx, &ctx->arena, text);
    if (!null || !text.data) return TN_FAILED;
    *null = (tn_csv_null){*list, text};
    *list = null;
    return TN_OK;
}

char *tn_csv_field_value(char *to, tn_csv_field field) {
    tn_text rest = field.text;
    for (const char *quote; field.escaped && (quote = memchr(rest.data, '"', rest.size));) {
        to = mempcpy(to, rest.data, (size_t)(quote - rest.data) + 1);
        rest = tn_text_after(rest, (size_t)(quote - rest.data) + 2);
    }
    return mempcpy(to, rest.data, rest.size);
}

static bool needs_quotes(tn_csv_field field, char delimiter) {
    if (field.escaped && delimiter != '\t') return true;
    return (field.quoted && tn_csv_trim(field.text, delimiter).size < field.text.size) ||
           tn_needs_quotes(field.text, delimiter);
}

char *tn_csv_field_write(char *to, tn_csv_field field, char delimiter) {
    if (!needs_quotes(field, delimiter)) return tn_csv_field_value(to, field);
    if (!field.quoted) return tn_put_quoted(to, field.text);
    *to++ = '"';
    to = mempcpy(to, field.text.data, field.text.size);
    *to++ = '"';
    return to;
}
