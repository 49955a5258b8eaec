#include "api/names.h"

#include "io/csv/field.h"

#include <ctype.h>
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

tn_status tn_split_keys(tn_context *ctx, const char *text, tn_key_names *keys) {
    size_t most = strlen(text) + 1;
    const char **names = TN_NEW(ctx, &ctx->arena, const char *, 3 * most);
    if (!names) return TN_FAILED;
    *keys = (tn_key_names){text, 0, names, {names + most, names + 2 * most}};
    for (tn_text rest = tn_text_of(text); rest.data; keys->count++) {
        tn_text item = tn_split_off(&rest, ","), right = item, left = tn_split_off(&right, "=");
        if (!(keys->whole[keys->count] = tn_name_of(ctx, item)) ||
            !(keys->names[0][keys->count] = tn_name_of(ctx, left)) ||
            !(keys->names[1][keys->count] = tn_name_of(ctx, right.data ? right : left)))
            return TN_FAILED;
    }
    return TN_OK;
}

tn_status tn_names_of_table(tn_context *ctx, const tn_table *table, tn_names *names) {
    const char **items = TN_NEW(ctx, &ctx->arena, const char *, table->column_count);
    if (!items) return TN_FAILED;
    for (size_t i = 0; i < table->column_count; i++) items[i] = table->columns[i].name;
    *names = (tn_names){.items = items, .count = table->column_count};
    return TN_OK;
}

tn_status tn_index_names(tn_context *ctx, tn_arena *arena, tn_names *names) {
    tn_name_table *index = TN_NEW(ctx, arena, tn_name_table, 2);
    if (!index) return TN_FAILED;
    for (int any_case = false; any_case <= true; any_case++) {
        index[any_case] = tn_name_table_for(ctx, arena, names->count, any_case);
        if (!index[any_case].slots) return TN_FAILED;
        for (size_t i = 0; i < names->count; i++) {
            tn_name_slot *slot = tn_name_slot_of(&index[any_case], names->items[i]);
            *slot = (tn_name_slot){names->items[i], slot->name ? TN_NAME_AMBIGUOUS : i};
        }
    }
    names->index = index;
    return TN_OK;
}

static size_t find(tn_names names, const char *name, bool any_case) {
    size_t found = TN_NAME_MISSING;
    if (names.index) {
        const tn_name_slot *slot = tn_name_slot_of(&names.index[any_case], name);
        return slot->name ? slot->value : found;
    }
    for (size_t i = 0; i < names.count; i++)
        if (tn_same_name(names.items[i], name, any_case))
            found = found == TN_NAME_MISSING ? i : TN_NAME_AMBIGUOUS;
    return found;
}

bool tn_has_name(tn_names names, const char *name) {
    return find(names, name, true) != TN_NAME_MISSING;
}

/* A text file's names have lost their outer blanks, while a data frame's keep them. */
static size_t find_without_blanks(tn_names names, const char *name) {
    const tn_text bare = tn_csv_trim(tn_text_of(name), 0);
    size_t found = TN_NAME_MISSING;
    for (size_t i = 0; bare.size < strlen(name) && i < names.count; i++)
        if (strncasecmp(names.items[i], bare.data, bare.size) == 0 && !names.items[i][bare.size])
            found = found == TN_NAME_MISSING ? i : TN_NAME_AMBIGUOUS;
    return found;
}

size_t tn_find_name(tn_names names, const char *name) {
    size_t found = find(names, name, false);
    if (found == TN_NAME_MISSING) found = find(names, name, true);
    return found == TN_NAME_MISSING ? find_without_blanks(names, name) : found;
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
