/* merge.c: the columns of many files as those of one table: all that any has, in the order in
 * which they first appear. */
#include "base/name_table.h"
#include "io/glob/parts.h"

#include <strings.h>

#define SEVERAL SIZE_MAX

typedef struct {
    tn_context *ctx;
    tn_parts *table;
    const tn_csv_options *options;
    tn_table_column *columns;
    size_t count;
    tn_name_table by_name; /* in any case: each name's column, or SEVERAL */
    size_t indexed;        /* how many columns are in it */
    double rows_seen, bytes_seen;
} merger;

static tn_status index_columns(merger *self) {
    if (self->by_name.size <= self->count + self->count / 2) {
        self->by_name = tn_name_table_for(self->ctx, &self->ctx->arena, 2 * self->count, true);
        if (!self->by_name.slots) return TN_FAILED;
        self->indexed = 0;
    }
    for (; self->indexed < self->count; self->indexed++) {
        const char *name = self->columns[self->indexed].name;
        tn_name_slot *slot = tn_name_slot_of(&self->by_name, name);
        *slot = (tn_name_slot){name, slot->name ? SEVERAL : self->indexed};
    }
    return TN_OK;
}

/* The first of the table's columns from `from` on, and round again, that has this name and no
 * source in the shape yet. */
static size_t find_column(const merger *self, const tn_shape *shape, const char *name, size_t from,
                          bool any_case) {
    const tn_name_slot *slot = tn_name_slot_of(&self->by_name, name);
    if (!self->count || !slot->name) return TN_NO_COLUMN;
    const bool is_alone = slot->value != SEVERAL;
    for (size_t i = 0, count = is_alone ? 1 : shape->source_count; i < count; i++) {
        size_t column = is_alone ? slot->value : (from + i) % count;
        if (shape->sources[column] == TN_NO_COLUMN &&
            tn_same_name(self->columns[column].name, name, any_case))
            return column;
    }
    return TN_NO_COLUMN;
}

/* Names are matched as spelled, and then in any case. The rest are new columns. */
static tn_status match_names(merger *self, const tn_part *part) {
    tn_context *ctx = self->ctx;
    tn_shape *shape = part->shape;
    const tn_csv_names names = shape->names;
    TN_TRY(index_columns(self));
    bool *is_placed = TN_NEW(ctx, &ctx->arena, bool, names.count);
    shape->sources = TN_NEW(ctx, &ctx->arena, size_t, self->count + names.count);
    if (!is_placed || !shape->sources) return TN_FAILED;
    shape->source_count = self->count;
    for (size_t i = 0; i < self->count; i++) shape->sources[i] = TN_NO_COLUMN;
    size_t matches = 0;
    for (int any_case = false; any_case <= true; any_case++) {
        for (size_t i = 0, from = 0; i < names.count; i++) {
            size_t column = is_placed[i] ? TN_NO_COLUMN
                                         : find_column(self, shape, names.items[i], from, any_case);
            if (column == TN_NO_COLUMN) continue;
            shape->sources[column] = i;
            is_placed[i] = true;
            from = column + 1;
            matches++;
        }
    }
    if (self->count && !matches)
        return tn_fail(
            ctx,
            "%s shares no column name with %s, so they are not one table; narrow the pattern, "
            "or if they have no headers, give --no-header or --names",
            part->bookmark.path, self->table->parts->bookmark.path);
    for (size_t i = 0; i < names.count; i++) {
        if (is_placed[i]) continue;
        if (!(self->columns = tn_grown(ctx, self->columns, self->count, sizeof *self->columns)))
            return TN_FAILED;
        self->columns[self->count++] = (tn_table_column){.name = names.items[i], .type = TN_TEXT};
        shape->sources[shape->source_count++] = i;
    }
    return tn_csv_afford_columns(ctx, part->bookmark.path, self->count,
                                 self->count * TN_COLUMN_BYTES);
}

static tn_status add_values(tn_context *ctx, tn_table_column *to, const tn_table_column *from) {
    if (!to->width) to->width = from->width;
    for (size_t i = 0; i < from->first_count && to->first_count < TN_CSV_FIRST_VALUES; i++) {
        tn_text value = from->first_values[i];
        tn_text *values = tn_grown(ctx, (void *)to->first_values, to->first_count, sizeof value);
        if (!values || !(value.data = tn_arena_string(ctx, &ctx->arena, value))) return TN_FAILED;
        values[to->first_count++] = value;
        to->first_values = values;
    }
    return TN_OK;
}

static tn_status take_first_rows(merger *self, const tn_part *part, tn_part_head *head) {
    tn_csv_description found;
    assert(part->shape->sources);
    if (head->file.named_count != part->shape->names.count)
        return tn_fail(self->ctx, "%s: the file changed while it was being read",
                       part->bookmark.path);
    TN_TRY(tn_csv_describe(&head->file, self->options, &head->header, &head->arena, &found));
    for (size_t column = 0; column < self->count; column++) {
        size_t source = tn_source_of(part->shape, column);
        if (source != TN_NO_COLUMN)
            TN_TRY(add_values(self->ctx, &self->columns[column], &found.columns[source]));
    }
    self->rows_seen += (double)found.bytes / found.row_size;
    self->bytes_seen += (double)found.bytes;
    return TN_OK;
}

static tn_status look_into(merger *self, const tn_part *part) {
    tn_part_head head;
    tn_status status = tn_part_open(self->table, part, self->options, &head);
    if (status == TN_OK) status = take_first_rows(self, part, &head);
    tn_part_close(&head);
    return status;
}

static bool is_key(const tn_csv_options *options, const char *name) {
    for (size_t i = 0; i < options->key_count; i++)
        if (strcasecmp(options->keys[i], name) == 0) return true;
    return false;
}

/* A file without a key would match nothing, so it is refused. Any other lack gets a note. */
static tn_status check_lacks(const merger *self) {
    const tn_part *first = NULL;
    const char *first_name = NULL;
    size_t lacking = 0;
    for (const tn_part *part = self->table->parts; part < self->table->parts + self->table->count;
         part++) {
        tn_shape *shape = part->shape;
        if (shape->is_whole) continue;
        lacking += shape->names.count < self->count;
        bool is_whole = true;
        for (size_t column = 0; column < self->count; column++) {
            const char *name = self->columns[column].name;
            is_whole &= tn_source_of(shape, column) == column;
            if (tn_source_of(shape, column) != TN_NO_COLUMN) continue;
            if (is_key(self->options, name))
                return tn_fail_misuse(self->ctx,
                                      "%s has no column \"%s\", which other files of the glob have",
                                      part->bookmark.path, name);
            if (!first) first = part, first_name = name;
        }
        shape->is_whole = is_whole;
    }
    if (first)
        tn_remark(self->ctx,
                  "%s has no column \"%s\", so its rows are NULL there (%zu of the %zu files "
                  "lack%s a column)",
                  first->bookmark.path, first_name, lacking, self->table->count,
                  lacking == 1 ? "s" : "");
    return TN_OK;
}

tn_status tn_parts_merge(tn_parts *table, const tn_csv_options *options,
                         tn_csv_description *found) {
    merger self = {.ctx = table->text.file.ctx, .table = table, .options = options};
    size_t bytes = 0;
    for (tn_part *part = table->parts; part < table->parts + table->count; part++) {
        size_t known = self.count;
        if (!part->shape->sources) TN_TRY(match_names(&self, part));
        part->defines_columns =
            self.count > known || (part->bytes && self.rows_seen < TN_CSV_FIRST_VALUES);
        if (part->bytes && part->defines_columns) TN_TRY(look_into(&self, part));
        bytes += part->bytes;
    }
    *found = (tn_csv_description){self.columns, self.count,
                                  self.rows_seen > 0 ? self.bytes_seen / self.rows_seen : 1, bytes,
                                  true};
    return check_lacks(&self);
}
