/* arrow.c: a result as Arrow arrays.
 * A worker collects a morsel's rows as the engine has them, and then makes each column in one go,
 * at its exact size. The columns of a held input come as one column of row numbers. */
#include "base/pages.h"
#include "base/utf8.h"
#include "io/arrow/coder.h"
#include "io/arrow/consumer.h"
#include "io/arrow/encode.h"
#include "io/arrow/gather.h"
#include "io/arrow/schema.h"
#include "io/arrow/table.h"
#include "io/turn_queue.h"
#include "write/distinct_names.h"
#include "write/writer.h"

#include <math.h>

#define MOST_ROWS (128 * TN_KIB)
#define SMALL_ARRAY_ROWS (4 * TN_KIB)
#define SHARED_ARRAY_ROWS (24 * TN_KIB)
#define LEAST_RUN (8 * TN_KIB) /* rows that take longer to copy than a further array to make */
#define PARKED_ARRAYS 64
#define ROWS_PER_ENTRY                                                                             \
    256 /* Polars goes through an Enum's entries for each array that it is given */

typedef struct {
    tn_parcel parcel;
    struct ArrowArray array; /* released, if it only ends a turn */
} array_parcel;

typedef struct {
    tn_turn_queue turns;
    tn_arrow_consumer *consumer;
} array_queue;

typedef struct {
    tn_buffer values, nulls; /* a bool for each row, or for row numbers what `rows` points to */
    bool has_nulls;
    tn_arrow_rows rows;   /* if these are row numbers: those of the array in the making */
    tn_text_coder *coder; /* may be there; unless it has given up, the values are its codes */
} pending_field;

typedef struct {
    _Alignas(TN_CACHE_LINE) tn_arrow_maker maker;
    pending_field *fields;
    size_t count, text_bytes, coding_room;
    tn_arena texts;
} lane;

typedef struct {
    tn_writer writer;
    tn_context *ctx;
    tn_schema schema;
    const tn_typed_column *columns;
    const tn_gatherer **gatherers; /* by column; NULL for one that comes as values */
    bool *is_numbers;              /* by field */
    tn_arrow_type rows;
    size_t most_rows, most_bytes; /* of an array */
    lane *lanes;
    array_queue queue;
} arrow_writer;

static bool is_coded(const pending_field *field) {
    return field->coder && !field->coder->has_given_up;
}

static tn_status make_column(const arrow_writer *self, lane *own, size_t column, size_t first,
                             size_t count, struct ArrowArray *array) {
    const tn_arrow_type *type = &self->rows.children[column];
    const size_t index = self->columns[column].field;
    const pending_field *field = &own->fields[index];
    own->maker.column = type->name;
    if (self->gatherers[column])
        return tn_arrow_gather(&own->maker, self->gatherers[column], &field->rows, array);
    if (is_coded(field))
        return tn_arrow_encode_codes(&own->maker, field->coder,
                                     (const uint16_t *)field->values.data + first, count, array);
    tn_type storage = self->schema.fields[index].type;
    tn_arrow_values values = {storage, field->values.data + first * tn_value_size(storage),
                              field->has_nulls ? (const bool *)field->nulls.data + first : NULL,
                              count};
    return tn_arrow_encode(&own->maker, type, values, array);
}

static tn_status make_array(const arrow_writer *self, lane *own, size_t first, size_t count,
                            struct ArrowArray *array) {
    own->maker.has_one_row = count == 1;
    TN_TRY(tn_arrow_begin(self->ctx, &self->rows, count, 0, array));
    for (size_t i = 0; i < self->schema.count; i++)
        if (self->is_numbers[i])
            TN_TRY(tn_arrow_rows_of(self->ctx, (const int64_t *)own->fields[i].values.data + first,
                                    count, &own->fields[i].nulls, &own->fields[i].rows));
    for (size_t i = 0; i < self->rows.child_count; i++) {
        tn_status status = make_column(self, own, i, first, count, array->children[i]);
        tn_arena_reset(self->ctx, &own->maker.scratch);
        TN_TRY(status);
    }
    return TN_OK;
}

static tn_status deliver(tn_turn_queue *turns, tn_parcel *parcel, tn_status status) {
    tn_arrow_consumer *consumer = ((array_queue *)turns)->consumer;
    struct ArrowArray array = tn_arrow_move(&((array_parcel *)parcel)->array);
    if (status == TN_OK && array.release) return consumer->take(consumer, &array);
    tn_arrow_release(&array);
    return status;
}

/* Held rows that follow each other are shared if they are a whole array. */
static size_t cut_at_runs(const arrow_writer *self, const lane *own, size_t first, size_t count) {
    const size_t least = tn_max(LEAST_RUN, self->ctx->array_rows);
    for (size_t i = 0; i < self->schema.count; i++)
        if (self->is_numbers[i])
            count = tn_arrow_cut_at_run((const int64_t *)own->fields[i].values.data + first, count,
                                        least);
    return count;
}

/* Rows whose text or dictionaries prove too much for one array are halved until they are not. */
static tn_status hand_in(arrow_writer *self, unsigned worker, size_t count) {
    lane *own = &self->lanes[worker];
    tn_turn_queue *turns = &self->queue.turns;
    for (size_t first = 0, most = count; first < count;) {
        const size_t rows = cut_at_runs(self, own, first, tn_min(most, count - first)),
                     given = own->maker.given;
        array_parcel *next = (array_parcel *)tn_turn_queue_spare(turns, worker);
        const tn_status made = make_array(self, own, first, rows, &next->array);
        if (made != TN_OK) tn_arrow_release(&next->array);
        TN_TRY(
            tn_turn_queue_hand_in(turns, worker, &next->parcel, own->maker.given - given, false));
        if (made == TN_FAILED) return made;
        if (made == TN_OK)
            first += rows;
        else
            most = rows / 2;
    }
    return TN_OK;
}

static tn_status flush(arrow_writer *self, unsigned worker) {
    lane *own = &self->lanes[worker];
    tn_status status = hand_in(self, worker, own->count);
    for (size_t i = 0; i < self->schema.count; i++) {
        own->fields[i].has_nulls = false;
        if (own->fields[i].coder) tn_coder_end_array(own->fields[i].coder, own->count);
    }
    own->count = own->text_bytes = 0;
    tn_arena_reset(self->ctx, &own->texts);
    return status;
}

static tn_status keep_texts(tn_context *ctx, lane *own, const tn_column *column, size_t count,
                            tn_text *kept) {
    const tn_text *texts = column->values;
    size_t size = 0;
    for (size_t row = 0; row < count; row++) size += texts[row].size;
    char *to = tn_arena_bytes(ctx, &own->texts, size);
    if (!to) return TN_FAILED;
    own->text_bytes += size;
    for (size_t row = 0; row < count; row++) {
        kept[row] = (tn_text){tn_is_null(column, row) ? NULL : to, texts[row].size};
        to = tn_copy(to, texts[row]);
    }
    return TN_OK;
}

/* Room for `rows` items, of which the lane has some already. */
static tn_status make_room(const arrow_writer *self, const lane *own, tn_buffer *buffer,
                           size_t rows, size_t size) {
    if (buffer->data && rows * size <= buffer->capacity) return TN_OK;
    rows = rows <= TN_BATCH_ROWS ? rows : tn_min(8 * rows, self->most_rows);
    return tn_buffer_grow(self->ctx, buffer, rows * size,
                          tn_min(own->count * size, buffer->capacity));
}

static tn_status keep_field(const arrow_writer *self, lane *own, size_t index,
                            const tn_batch *batch) {
    pending_field *field = &own->fields[index];
    const tn_column *column = &batch->columns[index];
    const tn_type storage = self->schema.fields[index].type;
    const size_t size = tn_value_size(storage), rows = own->count + batch->count;
    TN_TRY(make_room(self, own, &field->values, rows, size));
    if (is_coded(field)) {
        uint16_t *codes = (uint16_t *)field->values.data;
        if (tn_code_texts(field->coder, column, batch->count, codes + own->count)) return TN_OK;
        tn_spell_codes(field->coder, codes, own->count);
    }
    void *to = field->values.data + own->count * size;
    if (storage == TN_TEXT) return keep_texts(self->ctx, own, column, batch->count, to);
    memcpy(to, column->values, batch->count * size);
    if (self->is_numbers[index] || !(column->validity || field->has_nulls)) return TN_OK;
    TN_TRY(make_room(self, own, &field->nulls, rows, sizeof(bool)));
    bool *nulls = (bool *)field->nulls.data;
    if (!field->has_nulls) memset(nulls, false, own->count);
    field->has_nulls = true;
    for (size_t row = 0; row < batch->count; row++)
        nulls[own->count + row] = tn_is_null(column, row);
    return TN_OK;
}

static void begin(tn_sink *sink, unsigned worker) {
    tn_turn_queue_take_turn(&((arrow_writer *)sink)->queue.turns, worker);
}

static tn_status push(tn_sink *sink, unsigned worker, const tn_batch *batch) {
    arrow_writer *self = (arrow_writer *)sink;
    lane *own = &self->lanes[worker];
    if (own->count + batch->count > self->most_rows || own->text_bytes > self->most_bytes / 2)
        TN_TRY(flush(self, worker));
    for (size_t i = 0; i < self->schema.count; i++) TN_TRY(keep_field(self, own, i, batch));
    own->count += batch->count;
    return TN_OK;
}

static tn_status end(tn_sink *sink, unsigned worker) {
    arrow_writer *self = (arrow_writer *)sink;
    tn_status status = flush(self, worker);
    tn_turn_queue *turns = &self->queue.turns;
    tn_status ended =
        tn_turn_queue_hand_in(turns, worker, tn_turn_queue_spare(turns, worker), 0, true);
    return status == TN_OK ? ended : status;
}

static tn_status finish(tn_writer *writer) { return ((arrow_writer *)writer)->queue.turns.status; }

static void destroy(tn_writer *writer) {
    arrow_writer *self = (arrow_writer *)writer;
    for (unsigned i = 0; self->lanes && i < self->ctx->limits.threads && self->lanes[i].fields;
         i++) {
        lane *own = &self->lanes[i];
        for (size_t field = 0; field < self->schema.count; field++) {
            tn_buffer_free(self->ctx, &own->fields[field].values);
            tn_buffer_free(self->ctx, &own->fields[field].nulls);
            if (own->fields[field].coder) tn_coder_free(own->fields[field].coder);
        }
        tn_arena_free(self->ctx, &own->texts);
        tn_arrow_maker_free(&own->maker);
    }
}

/* A worker has the memory that a text file's buffers would take. For the sake of long dictionaries,
 * the workers may also share half of the room for a long record. */
static void size_arrays(arrow_writer *self, double width, size_t entries) {
    tn_context *ctx = self->ctx;
    const tn_limits *limits = &ctx->limits;
    self->most_bytes =
        tn_max(limits->output_buffers * limits->output_size / 2, self->queue.consumer->array_bytes);
    self->most_rows =
        tn_clamp((size_t)((double)self->most_bytes / width), ctx->batch_rows, MOST_ROWS);
    if (self->queue.consumer->wants_small_arrays) {
        self->most_rows = tn_min(self->most_rows, SMALL_ARRAY_ROWS);
        return;
    }
    const size_t room = limits->record_size / limits->threads / 2;
    ctx->array_rows = tn_min(entries * ROWS_PER_ENTRY, (size_t)((double)room / width));
    self->most_rows = tn_max(self->most_rows, ctx->array_rows);
    self->most_bytes = tn_max(self->most_bytes, (size_t)((double)ctx->array_rows * width));
}

/* Where few rows give many, even a result that would fit one array is worth sharing out. */
static size_t count_arrays(const arrow_writer *self, const tn_result *result) {
    double longest = 0, count = result->rows / (double)self->most_rows;
    for (size_t i = 0; i < result->count; i++)
        if (result->typed[i].table) longest = fmax(longest, result->typed[i].table->rows);
    if (result->rows >= 2 * longest)
        count = fmax(count, fmin(result->rows / SHARED_ARRAY_ROWS, 2 * self->ctx->limits.threads));
    return (size_t)fmin(count, UINT32_MAX);
}

#define NEW(type, count) TN_NEW(ctx, &ctx->arena, type, count)

static tn_status describe(tn_context *ctx, arrow_writer *self, const tn_result *result) {
    tn_arrow_type *types = NEW(tn_arrow_type, result->count);
    self->gatherers = NEW(const tn_gatherer *, result->count);
    self->is_numbers = NEW(bool, result->schema.count);
    const char **names = tn_distinct_names(ctx, result->names, result->count);
    if (!types || !names || !self->gatherers || !self->is_numbers) return TN_FAILED;
    self->rows = (tn_arrow_type){TN_ARROW_STRUCT, .format = "+s", .name = "", .children = types,
                                 .child_count = result->count};
    double width = tn_schema_width(result->schema) + 1;
    size_t entries = 0;
    for (size_t i = 0; i < result->count; i++) {
        const tn_typed_column *column = &result->typed[i];
        if (!tn_is_utf8(tn_text_of(result->names[i])))
            return tn_fail_not_utf8(ctx, tn_text_of(result->names[i]), "the header");
        types[i] = *column->type;
        types[i].name = names[i];
        types[i].flags |= ARROW_FLAG_NULLABLE;
        width += (double)types[i].size;
        if (!column->table) continue;
        TN_TRY(tn_arrow_check_readable(ctx, column->table, column->column));
        if (types[i].kind == TN_ARROW_BYTES) width += column->table->columns[column->column].width;
        self->is_numbers[column->field] = true;
        self->gatherers[i] =
            tn_gatherer_new(ctx, &ctx->arena, column->table->held, column->column, column->type);
        if (!self->gatherers[i]) return TN_FAILED;
        if (!self->queue.consumer->drops_dictionaries)
            entries += tn_gatherer_entries(self->gatherers[i]);
    }
    size_arrays(self, width, entries);
    if (!self->queue.consumer->wants_small_arrays) ctx->array_count = count_arrays(self, result);
    return TN_OK;
}

static bool can_be_coded(const arrow_writer *self, size_t field) {
    for (size_t i = 0; i < self->rows.child_count; i++) {
        const tn_arrow_type *type = &self->rows.children[i];
        if (self->columns[i].field == field &&
            (type->metadata.size || (type->kind != TN_ARROW_BYTES && type->kind != TN_ARROW_VIEW)))
            return false;
    }
    return self->schema.fields[field].type == TN_TEXT;
}

static tn_status add_coders(tn_context *ctx, const arrow_writer *self) {
    const size_t room = self->queue.consumer->coding_bytes;
    for (size_t field = 0; room && field < self->schema.count; field++) {
        if (!can_be_coded(self, field)) continue;
        for (lane *own = self->lanes; own < self->lanes + ctx->limits.threads; own++) {
            if (!(own->fields[field].coder = NEW(tn_text_coder, 1))) return TN_FAILED;
            *own->fields[field].coder = (tn_text_coder){&own->coding_room, .seed = ctx->seed};
            own->coding_room = room;
        }
    }
    return TN_OK;
}

tn_status tn_open_arrow_writer(tn_context *ctx, const tn_result *result,
                               tn_arrow_consumer *consumer, tn_writer **writer) {
    arrow_writer *self = NEW(arrow_writer, 1);
    if (!self) return TN_FAILED;
    *self = (arrow_writer){{{begin, push, end}, .finish = finish, .destroy = destroy},
                           ctx,
                           result->schema,
                           result->typed,
                           .lanes = NEW(lane, ctx->limits.threads),
                           .queue.consumer = consumer};
    *writer = &self->writer;
    if (!self->lanes) return TN_FAILED;
    TN_TRY(describe(ctx, self, result));
    /* Small arrays are soon released, and their slab is used again once they all are. */
    const size_t slab_size =
        tn_min(2 * self->most_bytes, consumer->wants_small_arrays ? TN_HUGE_PAGE : SIZE_MAX);
    for (unsigned i = 0; i < ctx->limits.threads; i++) {
        self->lanes[i].maker =
            (tn_arrow_maker){.ctx = ctx, .most = self->most_bytes, .slab_size = slab_size};
        if (!(self->lanes[i].fields = NEW(pending_field, result->schema.count))) return TN_FAILED;
    }
    TN_TRY(add_coders(ctx, self));
    TN_TRY(tn_turn_queue_init(
        ctx, &ctx->arena, &self->queue.turns,
        (tn_turn_settings){sizeof(array_parcel), PARKED_ARRAYS, self->most_bytes, deliver, NULL}));
    struct ArrowSchema schema;
    return tn_arrow_export_schema(&self->rows, &schema) ? consumer->begin(consumer, &schema)
                                                        : tn_fail_for_memory(ctx);
}
