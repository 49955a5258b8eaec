#include "io/arrow/schema.h"

#include <stdlib.h>

#define MOST_DEPTH 64

/* A count of pairs, then each key and value after its size. */
static tn_text metadata_at(const char *metadata) {
    if (!metadata) return (tn_text){0};
    size_t size = sizeof(int32_t);
    for (size_t texts = 2 * (size_t)tn_load32(metadata); texts; texts--)
        size += sizeof(int32_t) + tn_load32(metadata + size);
    return (tn_text){metadata, size};
}

/* JSON is the text that it stores. */
static void note_extension(tn_arrow_type *type, tn_arrow_type *values) {
    tn_text name = tn_arrow_extension_name(type);
    if (tn_same_text(name, tn_text_of("arrow.uuid")) && strcmp(values->format, "w:16") == 0)
        values->is_uuid = true;
    else if (name.size && !tn_same_text(name, tn_text_of("arrow.json")) &&
             values->kind != TN_ARROW_NULL)
        type->is_opaque = values->is_opaque = true;
}

static bool is_integer(const tn_arrow_type *type) {
    return type->kind == TN_ARROW_SIGNED || type->kind == TN_ARROW_UNSIGNED;
}

static bool has_fitting_parts(const tn_arrow_type *type) {
    bool is_list = type->kind == TN_ARROW_LIST || type->kind == TN_ARROW_FIXED_LIST;
    if (type->kind != TN_ARROW_STRUCT && type->child_count != is_list) return false;
    for (size_t i = 0; i < type->child_count; i++)
        if (type->children[i].kind == TN_ARROW_UNREADABLE) return false;
    return !type->dictionary || (is_integer(type) && !type->dictionary->dictionary &&
                                 type->dictionary->kind != TN_ARROW_UNREADABLE);
}

static tn_status import(tn_context *ctx, tn_arena *arena, const struct ArrowSchema *schema,
                        unsigned depth, tn_arrow_type *type) {
    const char *format = tn_arena_string(ctx, arena, tn_text_of(schema->format));
    if (!format) return TN_FAILED;
    *type = tn_arrow_type_of(format);
    type->flags = schema->flags;
    type->metadata = metadata_at(schema->metadata);
    if ((schema->name && !(type->name = tn_arena_string(ctx, arena, tn_text_of(schema->name)))) ||
        (schema->metadata && !(type->metadata.data = tn_arena_string(ctx, arena, type->metadata))))
        return TN_FAILED;
    if (depth == MOST_DEPTH) type->kind = TN_ARROW_UNREADABLE;
    if (type->kind == TN_ARROW_UNREADABLE) return TN_OK;

    type->child_count = (size_t)schema->n_children;
    tn_arrow_type *parts =
        TN_NEW(ctx, arena, tn_arrow_type, type->child_count + (schema->dictionary != NULL));
    if (!(type->children = parts)) return TN_FAILED;
    for (size_t i = 0; i < type->child_count; i++)
        TN_TRY(import(ctx, arena, schema->children[i], depth + 1, &parts[i]));
    if (schema->dictionary) {
        type->dictionary = &parts[type->child_count];
        TN_TRY(import(ctx, arena, schema->dictionary, depth + 1, &parts[type->child_count]));
    }
    if (depth && !has_fitting_parts(type))
        type->kind = TN_ARROW_UNREADABLE, type->dictionary = NULL;
    else if (depth)
        note_extension(type, type->dictionary ? &parts[type->child_count] : type);
    return TN_OK;
}

tn_status tn_arrow_import_schema(tn_context *ctx, tn_arena *arena, const char *name,
                                 const struct ArrowSchema *schema, tn_arrow_type *rows) {
    TN_TRY(import(ctx, arena, schema, 0, rows));
    if (rows->kind != TN_ARROW_STRUCT)
        return tn_fail_misuse(ctx, "%s is a single Arrow column, not a table", name);
    return rows->child_count ? TN_OK : tn_fail_misuse(ctx, "%s has no columns", name);
}

/* One allocation holds a schema's children and dictionary, the list of them, and its texts. */
static void release_schema(struct ArrowSchema *schema) {
    struct ArrowSchema *parts = schema->private_data;
    for (int64_t i = 0; i < schema->n_children + (schema->dictionary != NULL); i++)
        if (parts[i].release) parts[i].release(&parts[i]);
    free(parts);
    schema->release = NULL;
}

bool tn_arrow_export_schema(const tn_arrow_type *type, struct ArrowSchema *schema) {
    size_t count = type->child_count + (type->dictionary != NULL);
    struct ArrowSchema *parts =
        calloc(1, count * (sizeof *parts + sizeof parts) + type->metadata.size +
                      strlen(type->format) + strlen(type->name) + 2);
    *schema = (struct ArrowSchema){0};
    if (!parts) return false;
    struct ArrowSchema **list = (struct ArrowSchema **)(parts + count);
    char *metadata = (char *)(list + count), *format = metadata + type->metadata.size;
    char *name = stpcpy(format, type->format) + 1;
    stpcpy(name, type->name);
    *schema = (struct ArrowSchema){
        .format = format,
        .name = name,
        .metadata =
            type->metadata.size ? memcpy(metadata, type->metadata.data, type->metadata.size) : NULL,
        .flags = type->flags,
        .n_children = (int64_t)type->child_count,
        .children = list,
        .dictionary = type->dictionary ? &parts[type->child_count] : NULL,
        .release = release_schema,
        .private_data = parts,
    };
    for (size_t i = 0; i < count; i++) {
        list[i] = &parts[i];
        if (tn_arrow_export_schema(i < type->child_count ? &type->children[i] : type->dictionary,
                                   &parts[i]))
            continue;
        release_schema(schema);
        return false;
    }
    return true;
}

/* How many values each child must have. */
static size_t items_of(const tn_arrow_type *type, const struct ArrowArray *array) {
    size_t end = (size_t)(array->offset + array->length);
    if (!array->length) return 0;
    if (type->kind == TN_ARROW_LIST)
        return tn_offset_in(array->buffers[TN_VALUES_BUFFER], end, type->size);
    return type->kind == TN_ARROW_FIXED_LIST ? end * type->size : end;
}

bool tn_arrow_has_shape(const tn_arrow_type *type, const struct ArrowArray *array) {
    if (array->length < 0 || array->offset < 0) return false;
    if (type->kind == TN_ARROW_UNREADABLE || type->kind == TN_ARROW_NULL) return true;
    int64_t buffers = (int64_t)tn_arrow_buffer_count(type);
    bool has_values =
        buffers > 1 && array->length && (type->size || type->kind == TN_ARROW_BOOLEAN);
    if ((type->kind == TN_ARROW_VIEW ? array->n_buffers < buffers : array->n_buffers != buffers) ||
        array->n_children != (int64_t)type->child_count ||
        (has_values && !array->buffers[TN_VALUES_BUFFER]))
        return false;
    for (size_t i = 0; i < type->child_count; i++)
        if (!tn_arrow_has_shape(&type->children[i], array->children[i]) ||
            (size_t)array->children[i]->length < items_of(type, array))
            return false;
    return !type->dictionary ||
           (array->dictionary && tn_arrow_has_shape(type->dictionary, array->dictionary));
}
