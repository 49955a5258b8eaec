/* split.c: where a statement ends. libpg_query's own splitter would scan the whole script, with
 * memory in proportion, and fail on a fault in any later statement. Each function here takes a
 * place within a token, and returns the token's end or the script's. */
#include "base/utf8.h"
#include "sql/parse/parser.h"

#include <ctype.h>

static bool starts_word(char c) { return isalpha((unsigned char)c) || c == '_' || c & 0x80; }
static bool is_in_tag(char c) { return starts_word(c) || isdigit((unsigned char)c); }

static bool is_at(const char *at, const char *end, const char pair[2]) {
    return end - at >= 2 && at[0] == pair[0] && at[1] == pair[1];
}

static const char *skip_quoted(const char *at, const char *end, bool has_escapes) {
    char quote = *at++;
    while (at < end) {
        char c = *at++;
        bool is_pair = at < end && (c == quote ? *at == quote : has_escapes && c == '\\');
        if (is_pair) at++;
        if (!is_pair && c == quote) break;
    }
    return at;
}

static const char *skip_dollar_quoted(const char *start, const char *end) {
    const char *at = start + 1;
    if (at < end && starts_word(*at))
        while (at < end && is_in_tag(*at)) at++;
    if (at == end || *at++ != '$') return start + 1;
    const char *closing = memmem(at, (size_t)(end - at), start, (size_t)(at - start));
    return closing ? closing + (at - start) : end;
}

/* `at` if no comment starts there; NULL if its end has not come. */
static const char *skip_comment(const char *at, const char *end) {
    if (is_at(at, end, "--")) {
        while (at < end && *at != '\n' && *at != '\r') at++;
        return at < end ? at : NULL;
    }
    if (!is_at(at, end, "/*")) return at;
    size_t depth = 0;
    do {
        bool opens = is_at(at, end, "/*"), closes = is_at(at, end, "*/");
        depth = depth + opens - closes;
        at += opens || closes ? 2 : 1;
    } while (depth && at < end);
    return depth ? NULL : at;
}

static const char *skip_token(const char *at, const char *end) {
    if (*at == '\'' || *at == '"') return skip_quoted(at, end, false);
    if (is_at(at, end, "e'") || is_at(at, end, "E'")) return skip_quoted(at + 1, end, true);
    if (*at == '$') return skip_dollar_quoted(at, end);
    const char *after = skip_comment(at, end);
    if (after != at) return after ? after : end;
    if (starts_word(*at++))
        while (at < end && (is_in_tag(*at) || *at == '$')) at++;
    return at;
}

size_t tn_sql_gap(tn_text script) {
    if (!script.size) return 0;
    if (isspace((unsigned char)*script.data)) return 1;
    if (tn_byte_order_mark_size(script)) return tn_byte_order_mark_size(script);
    const char *after = skip_comment(script.data, script.data + script.size);
    return after ? (size_t)(after - script.data) : 0;
}

bool tn_sql_split(tn_text script, tn_text *statement) {
    *statement = script;
    if (!script.size) return false;
    const char *at = script.data, *end = at + script.size;
    while (at < end && *at != ';') at = skip_token(at, end);
    if (at == end) return false;
    statement->size = (size_t)(at + 1 - script.data);
    return true;
}
