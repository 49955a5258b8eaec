#include "data/arrow_type.h"

#include <stdlib.h>

#define MOST_FIXED_SIZE (1 << 30)

/* A format that ends in a colon has parameters after that. */
static const struct {
    char format[5];
    uint8_t kind, size, scale;
    bool is_binary;
} formats[] = {
    {"l", TN_ARROW_SIGNED, 8, 0, false},       {"i", TN_ARROW_SIGNED, 4, 0, false},
    {"s", TN_ARROW_SIGNED, 2, 0, false},       {"c", TN_ARROW_SIGNED, 1, 0, false},
    {"L", TN_ARROW_UNSIGNED, 8, 0, false},     {"I", TN_ARROW_UNSIGNED, 4, 0, false},
    {"S", TN_ARROW_UNSIGNED, 2, 0, false},     {"C", TN_ARROW_UNSIGNED, 1, 0, false},
    {"g", TN_ARROW_FLOAT, 8, 0, false},        {"f", TN_ARROW_FLOAT, 4, 0, false},
    {"e", TN_ARROW_FLOAT, 2, 0, false},        {"b", TN_ARROW_BOOLEAN, 0, 0, false},
    {"u", TN_ARROW_BYTES, 4, 0, false},        {"U", TN_ARROW_BYTES, 8, 0, false},
    {"z", TN_ARROW_BYTES, 4, 0, true},         {"Z", TN_ARROW_BYTES, 8, 0, true},
    {"vu", TN_ARROW_VIEW, 16, 0, false},       {"vz", TN_ARROW_VIEW, 16, 0, true},
    {"w:", TN_ARROW_FIXED_BYTES, 0, 0, true},  {"d:", TN_ARROW_DECIMAL, 16, 0, false},
    {"tdD", TN_ARROW_DATE, 4, 0, false},       {"tdm", TN_ARROW_DATE, 8, 3, false},
    {"tss:", TN_ARROW_TIMESTAMP, 8, 0, false}, {"tsm:", TN_ARROW_TIMESTAMP, 8, 3, false},
    {"tsu:", TN_ARROW_TIMESTAMP, 8, 6, false}, {"tsn:", TN_ARROW_TIMESTAMP, 8, 9, false},
    {"tts", TN_ARROW_TIME, 4, 0, false},       {"ttm", TN_ARROW_TIME, 4, 3, false},
    {"ttu", TN_ARROW_TIME, 8, 6, false},       {"ttn", TN_ARROW_TIME, 8, 9, false},
    {"tDs", TN_ARROW_DURATION, 8, 0, false},   {"tDm", TN_ARROW_DURATION, 8, 3, false},
    {"tDu", TN_ARROW_DURATION, 8, 6, false},   {"tDn", TN_ARROW_DURATION, 8, 9, false},
    {"tiM", TN_ARROW_INTERVAL, 4, 0, false},   {"tiD", TN_ARROW_INTERVAL, 8, 0, false},
    {"tin", TN_ARROW_INTERVAL, 16, 0, false},  {"n", TN_ARROW_NULL, 0, 0, false},
    {"+l", TN_ARROW_LIST, 4, 0, false},        {"+L", TN_ARROW_LIST, 8, 0, false},
    {"+m", TN_ARROW_LIST, 4, 0, false},        {"+w:", TN_ARROW_FIXED_LIST, 0, 0, false},
    {"+s", TN_ARROW_STRUCT, 0, 0, false},
};

/* "PRECISION,SCALE" or "PRECISION,SCALE,BITS". */
static bool read_decimal(const char *parameters, tn_arrow_type *type) {
    char *end;
    long precision = strtol(parameters, &end, 10);
    if (*end != ',') return false;
    long scale = strtol(end + 1, &end, 10), bits = *end == ',' ? strtol(end + 1, &end, 10) : 128;
    type->precision = (int)precision;
    type->scale = (int)scale;
    type->size = (size_t)bits / 8;
    return !*end && precision > 0 && precision <= 2 * TN_DECIMAL_DIGITS &&
           scale >= -TN_DECIMAL_DIGITS && scale <= TN_DECIMAL_MAX_SCALE &&
           (bits == 32 || bits == 64 || bits == 128 || bits == 256);
}

static bool read_parameters(const char *parameters, tn_arrow_type *type) {
    if (type->kind == TN_ARROW_DECIMAL) return read_decimal(parameters, type);
    type->has_zone = type->kind == TN_ARROW_TIMESTAMP && *parameters;
    if (type->kind == TN_ARROW_TIMESTAMP) return true;
    char *end;
    type->size = strtoul(parameters, &end, 10);
    return end > parameters && !*end && type->size <= MOST_FIXED_SIZE;
}

tn_arrow_type tn_arrow_type_of(const char *format) {
    size_t stem = strcspn(format, ":");
    bool has_parameters = format[stem];
    for (size_t i = 0; stem + has_parameters < sizeof formats->format && i < TN_COUNT(formats);
         i++) {
        if (formats[i].format[stem + has_parameters] ||
            memcmp(formats[i].format, format, stem + has_parameters) != 0)
            continue;
        tn_arrow_type type = {formats[i].kind,           formats[i].size,
                              .scale = formats[i].scale, .is_binary = formats[i].is_binary,
                              .format = format,          .name = ""};
        if (!has_parameters || read_parameters(format + stem + 1, &type)) return type;
    }
    return (tn_arrow_type){TN_ARROW_UNREADABLE, .format = format, .name = ""};
}

tn_type tn_arrow_storage(const tn_arrow_type *type) {
    type = tn_arrow_value_type(type);
    if (type->is_opaque) return TN_TEXT;
    switch (type->kind) {
    case TN_ARROW_BOOLEAN:
    case TN_ARROW_SIGNED:
    case TN_ARROW_DATE:
    case TN_ARROW_TIMESTAMP: return TN_INT64;
    case TN_ARROW_UNSIGNED: return type->size < sizeof(int64_t) ? TN_INT64 : TN_DECIMAL;
    case TN_ARROW_FLOAT: return TN_DOUBLE;
    case TN_ARROW_DECIMAL:
    case TN_ARROW_TIME:
    case TN_ARROW_DURATION: return TN_DECIMAL;
    default: return TN_TEXT;
    }
}

/* Metadata is a count of pairs, then each key and value after its size. */
static tn_text metadata_value(const tn_arrow_type *type, const char *key) {
    for (size_t at = sizeof(int32_t); at < type->metadata.size;) {
        tn_text pair[2];
        for (size_t i = 0; i < 2; i++) {
            const char *size = type->metadata.data + at;
            pair[i] = (tn_text){size + sizeof(int32_t), tn_load32(size)};
            at += sizeof(int32_t) + pair[i].size;
        }
        if (tn_same_text(pair[0], tn_text_of(key))) return pair[1];
    }
    return type->dictionary ? metadata_value(type->dictionary, key) : tn_text_of("");
}

tn_text tn_arrow_extension_name(const tn_arrow_type *type) {
    return metadata_value(type, "ARROW:extension:name");
}

tn_text tn_arrow_extension_parameters(const tn_arrow_type *type) {
    return metadata_value(type, "ARROW:extension:metadata");
}

static bool have_same_extension(const tn_arrow_type *a, const tn_arrow_type *b) {
    return tn_same_text(tn_arrow_extension_name(a), tn_arrow_extension_name(b)) &&
           tn_same_text(tn_arrow_extension_parameters(a), tn_arrow_extension_parameters(b));
}

static bool is_string(const tn_arrow_type *type) {
    return type->kind == TN_ARROW_BYTES || type->kind == TN_ARROW_VIEW;
}

/* Packing leaves no trace of dictionaries, views or the size of offsets. */
static bool are_packed_alike(const tn_arrow_type *a, const tn_arrow_type *b) {
    a = tn_arrow_value_type(a), b = tn_arrow_value_type(b);
    bool alike = a->child_count == b->child_count &&
                 (strcmp(a->format, b->format) == 0 || (is_string(a) && is_string(b)) ||
                  (a->kind == TN_ARROW_LIST && b->kind == TN_ARROW_LIST));
    for (size_t i = 0; alike && i < a->child_count; i++)
        alike = are_packed_alike(&a->children[i], &b->children[i]);
    return alike;
}

bool tn_same_opaque_type(const tn_arrow_type *a, const tn_arrow_type *b) {
    return a && b && a->is_opaque && b->is_opaque && have_same_extension(a, b) &&
           are_packed_alike(a, b);
}

const tn_arrow_type *tn_part_beyond_parquet(const tn_arrow_type *type) {
    type = tn_arrow_value_type(type);
    if (type->kind == TN_ARROW_INTERVAL || (type->kind == TN_ARROW_STRUCT && !type->child_count))
        return type;
    const tn_arrow_type *part = NULL;
    for (size_t i = 0; !part && i < type->child_count; i++)
        part = tn_part_beyond_parquet(&type->children[i]);
    return part;
}

const char *tn_arrow_kind_name(const tn_arrow_type *type) {
    static const struct {
        const char *start, *name;
    } names[] = {
        {"+m", "map"},          {"+s", "struct"}, {"+u", "union"},    {"+r", "run-end encoded"},
        {"+v", "list view"},    {"+", "list"},    {"ti", "interval"}, {"_pli128", "Int128"},
        {"_plu128", "UInt128"},
    };
    const char *format = tn_arrow_value_type(type)->format;
    for (size_t i = 0; i < TN_COUNT(names); i++)
        if (strncmp(format, names[i].start, strlen(names[i].start)) == 0) return names[i].name;
    return format;
}

bool tn_same_arrow_type(const tn_arrow_type *a, const tn_arrow_type *b) {
    if (a == b || !a || !b) return a == b;
    bool same = strcmp(a->format, b->format) == 0 && a->is_uuid == b->is_uuid &&
                a->is_opaque == b->is_opaque && (!a->is_opaque || have_same_extension(a, b)) &&
                a->child_count == b->child_count && a->entry_count == b->entry_count &&
                tn_same_arrow_type(a->dictionary, b->dictionary);
    for (size_t i = 0; same && i < a->entry_count; i++)
        same = tn_same_text(a->entries[i], b->entries[i]);
    for (size_t i = 0; same && i < a->child_count; i++)
        same =
            tn_same_arrow_type(&a->children[i], &b->children[i]) &&
            (a->kind != TN_ARROW_STRUCT || strcmp(a->children[i].name, b->children[i].name) == 0);
    return same;
}

static bool copy_text(tn_context *ctx, tn_arena *arena, tn_text *text) {
    return !text->data || (text->data = tn_arena_string(ctx, arena, *text));
}

/* Replaces all that the type points to by copies. */
static bool copy_parts(tn_context *ctx, tn_arena *arena, tn_arrow_type *type) {
    tn_arrow_type *children = TN_NEW(ctx, arena, tn_arrow_type, type->child_count);
    tn_text *entries = TN_NEW(ctx, arena, tn_text, type->entry_count);
    bool copied = children && entries && copy_text(ctx, arena, &type->metadata) &&
                  (type->format = tn_arena_string(ctx, arena, tn_text_of(type->format))) &&
                  (type->name = tn_arena_string(ctx, arena, tn_text_of(type->name))) &&
                  (!type->dictionary ||
                   (type->dictionary = tn_copy_arrow_type(ctx, arena, type->dictionary)));
    for (size_t i = 0; copied && i < type->child_count; i++) {
        children[i] = type->children[i];
        copied = copy_parts(ctx, arena, &children[i]);
    }
    for (size_t i = 0; copied && i < type->entry_count; i++) {
        entries[i] = type->entries[i];
        copied = copy_text(ctx, arena, &entries[i]);
    }
    type->children = children;
    type->entries = entries;
    return copied;
}

const tn_arrow_type *tn_copy_arrow_type(tn_context *ctx, tn_arena *arena,
                                        const tn_arrow_type *type) {
    tn_arrow_type *copy = TN_NEW(ctx, arena, tn_arrow_type, 1);
    if (copy) *copy = *type;
    return copy && copy_parts(ctx, arena, copy) ? copy : NULL;
}
