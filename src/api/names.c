#include "api/names.h"

#include "io/csv/field.h"

#include <strings.h>

tn_text tn_split_off(tn_text *rest, const char *separator) {
    tn_text text = *rest;
    size_t size = strlen(separator);
    bool quoted = false;
    for (size_t at = 0; at + size <= text.size; at++) {
        /* As in a field, a quote in mid-name is text. */
        if (text.data[at] == '"')
            quoted = !quoted && (at == 0 || strchr("\" ,.=", text.data[at - 1]));
        if (quoted || strncasecmp(text.data + at, separator, size) != 0) continue;
        *rest = (tn_text){text.data + at + size, text.size - at - size};
        return tn_csv_trim((tn_text){text.data, at}, 0);
    }
    *rest = (tn_text){0};
    return tn_csv_trim(text, 0);
}

const char *tn_name_of(tn_context *ctx, tn_text text) {
    char *name = tn_arena_bytes(ctx, &ctx->arena, text.size + 1);
    if (name) *tn_csv_field_value(name, tn_csv_field_read(tn_csv_trim(text, 0), ',')) = '\0';
    return name;
}

static size_t find_with(tn_names names, const char *name,
                        int (*compare)(const char *, const char *)) {
    size_t found = TN_NAME_MISSING;
    for (size_t i = 0; i < names.count; i++)
        if (compare(names.items[i], name) == 0)
            found = found == TN_NAME_MISSING ? i : TN_NAME_AMBIGUOUS;
    return found;
}

size_t tn_find_name(tn_names names, const char *name) {
    size_t found = find_with(names, name, strcmp);
    return found == TN_NAME_MISSING ? find_with(names, name, strcasecmp) : found;
}

tn_phrase tn_list_names(tn_names names) {
    tn_phrase list = {""};
    size_t size = 0, room = sizeof list.text - sizeof ", ...";
    for (size_t i = 0; i < names.count; i++) {
        const char *comma = i ? ", " : "";
        tn_phrase name = tn_excerpt(tn_text_of(names.items[i]));
        bool fits = size + strlen(comma) + strlen(name.text) <= room;
        size += (size_t)snprintf(list.text + size, sizeof list.text - size, "%s%s", comma,
                                 fits ? name.text : "...");
        if (!fits) break;
    }
    return list;
}

tn_status tn_fail_lookup(tn_context *ctx, tn_names names, const char *name, const char *where,
                         const char *advice) {
    if (tn_find_name(names, name) == TN_NAME_AMBIGUOUS)
        return tn_fail_misuse(ctx, "%s: more than one column is named \"%s\"", where, name);
    tn_suggestion nearest = tn_suggestion_for(name);
    for (size_t i = 0; i < names.count; i++) tn_suggest(&nearest, names.items[i]);
    if (nearest.name && !*advice)
        return tn_fail_misuse(ctx, "%s: no column \"%s\"; did you mean \"%s\"?", where, name,
                              nearest.name);
    return tn_fail_misuse(ctx, "%s: no column \"%s\" among %s%s", where, name,
                          tn_list_names(names).text, advice);
}
