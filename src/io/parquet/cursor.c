#include "io/parquet/cursor.h"

#include "io/arrow/layout.h"
#include "io/arrow/schema.h"

_Static_assert(sizeof(tn_parquet_text) == sizeof(tn_text) &&
                   offsetof(tn_parquet_text, size) == offsetof(tn_text, size),
               "the module's texts are the engine's");

tn_status tn_group_cursor_choose(tn_group_cursor *cursor, tn_arena *arena, const tn_arrow_type *all,
                                 size_t *columns, size_t count) {
    tn_context *ctx = cursor->files->ctx;
    size_t *places = TN_NEW(ctx, arena, size_t, all->child_count);
    size_t *chosen = TN_NEW(ctx, arena, size_t, count), chosen_count = 0;
    tn_arrow_type *types = TN_NEW(ctx, arena, tn_arrow_type, count + 1);
    if (!places || !chosen || !types) return TN_FAILED;
    for (size_t i = 0; i < count; i++) places[columns[i]] = true;
    for (size_t column = 0; column < all->child_count; column++) {
        if (!places[column]) continue;
        types[chosen_count] = all->children[column];
        chosen[chosen_count] = column;
        places[column] = chosen_count++;
    }
    for (size_t i = 0; i < count; i++) columns[i] = places[columns[i]];
    types[count] = (tn_arrow_type){TN_ARROW_STRUCT, .children = types, .child_count = chosen_count};
    cursor->columns = chosen;
    cursor->type = &types[count];
    return TN_OK;
}

void tn_group_cursor_close(tn_group_cursor *cursor) {
    if (cursor->inner) cursor->files->module->cursor_free(cursor->inner);
    if (cursor->file) tn_input_close(cursor->files->ctx, &cursor->own.input);
    cursor->inner = NULL;
    cursor->file = 0;
}

static tn_status fail_at(const tn_group_cursor *cursor, const char *why) {
    return tn_fail_damaged_parquet(cursor->files->ctx, cursor->files->items[cursor->file].path,
                                   why);
}

static tn_status enter_file(tn_group_cursor *cursor, size_t file) {
    if (cursor->inner && cursor->file == file) return TN_OK;
    tn_parquet_files *files = cursor->files;
    tn_group_cursor_close(cursor);
    cursor->file = file;
    cursor->own.ctx = files->ctx;
    if (file) TN_TRY(tn_parquet_reopen(&cursor->own, &files->items[file]));
    const char *why = files->module->cursor_new(
        files->reader, file, tn_parquet_source_of(file ? &cursor->own : &files->first),
        cursor->columns, cursor->type->child_count, &cursor->inner);
    return why ? fail_at(cursor, why) : TN_OK;
}

tn_status tn_group_cursor_advance(tn_group_cursor *cursor, const tn_row_group *group,
                                  uint64_t first, uint64_t end, tn_parquet_stretch *stretch) {
    TN_TRY(tn_check_cancelled(cursor->files->ctx));
    TN_TRY(enter_file(cursor, group->file));
    cursor->group = group;
    const char *why = cursor->files->module->cursor_advance(
        cursor->inner, (tn_parquet_rows){group->number, first, end}, stretch);
    return why ? fail_at(cursor, why) : TN_OK;
}

tn_status tn_group_cursor_read(tn_group_cursor *cursor, size_t column, tn_parquet_picks picks) {
    tn_parquet_part *part = &cursor->read[column].part;
    const tn_arrow_type *type = &cursor->type->children[column];
    const char *why = cursor->files->module->cursor_read(cursor->inner, column, picks, part);
    if (why) return fail_at(cursor, why);
    return (part->array ? tn_arrow_has_shape(type, part->array) : tn_arrow_storage(type) == TN_TEXT)
               ? TN_OK
               : fail_at(cursor, "an array does not fit its schema");
}

tn_status tn_group_cursor_decode(tn_group_cursor *cursor, size_t column, size_t first, size_t count,
                                 tn_arrow_decoder *decoder, size_t index) {
    const tn_arrow_type *type = &cursor->type->children[column];
    tn_cursor_column *read = &cursor->read[column];
    const tn_parquet_part *part = &read->part;
    if (part->array) return tn_arrow_decode(decoder, index, type, part->array, first, count);

    const tn_text *given = (const tn_text *)part->texts;
    tn_text *restrict texts = tn_vectors_fill(&decoder->vectors, index);
    tn_column *made = &decoder->vectors.columns[index];
    if (part->codes) {
        const uint32_t *codes = part->codes + first;
        for (size_t row = 0; row < count; row++) texts[row] = given[codes[row]];
        read->coding = (tn_coding){texts, part->dictionary, given, part->entries + 1, codes};
        if (tn_arrow_is_worth_coding(decoder, part->entries, cursor->group->rows))
            made->coding = &read->coding;
    } else {
        made->values = given + first;
    }
    if (part->is_valid)
        tn_vectors_set_validity(&decoder->vectors, index, part->is_valid + first, count);
    for (size_t row = 0; part->longest > decoder->ctx->limits.record_size && row < count; row++)
        TN_TRY(tn_arrow_check_length(decoder, type->name, ((const tn_text *)made->values)[row]));
    return TN_OK;
}

tn_status tn_group_cursor_bounds(tn_group_cursor *cursor, const tn_row_group *group, size_t column,
                                 int64_t *least, int64_t *most) {
    TN_TRY(enter_file(cursor, group->file));
    const tn_arrow_type *type = &cursor->type->children[column];
    int64_t unit = 1;
    if (type->kind == TN_ARROW_TIMESTAMP && type->scale < TN_MICROSECOND_DIGITS)
        unit = (int64_t)tn_powers_of_ten[TN_MICROSECOND_DIGITS - type->scale];
    if (tn_arrow_storage(type) != TN_INT64 ||
        !cursor->files->module->cursor_bounds(cursor->inner, group->number, column, least, most) ||
        __builtin_mul_overflow(*least, unit, least) || __builtin_mul_overflow(*most, unit, most))
        *least = INT64_MIN, *most = INT64_MAX;
    return TN_OK;
}
