/* A morsel is cut where the quotes before a line end are even in number. That is done in order, and
 * the fields are then read on all workers. */
#include "io/csv/strict.h"

#include "io/csv/block.h"

typedef struct {
    _Alignas(TN_CACHE_LINE) tn_buffer bytes;
    char *at, *end; /* whole records; a line end is last */
    uint64_t line;
    tn_vectors vectors;
    uint64_t lines[TN_BATCH_ROWS];
} reader;

typedef struct {
    tn_source source;
    tn_context *ctx;
    tn_input *input;
    const tn_strict_format *format;
    bool is_special[256];
    tn_buffer rest; /* what follows the last morsel */
    size_t rest_size;
    uint64_t line;
    bool has_ended;
    reader *readers;
} strict_source;

static bool has_odd_quotes(tn_text text) {
    bool odd = false;
    const char *end = text.data + text.size;
    for (const char *at = text.data; (at = memchr(at, '"', (size_t)(end - at))); at++) odd = !odd;
    return odd;
}

/* A CR that is last ends nothing, as an LF may come next. */
static size_t whole_size(tn_text text) {
    bool quoted = has_odd_quotes(text);
    for (size_t size = text.size; size > 0; size--) {
        char byte = text.data[size - 1];
        quoted ^= byte == '"';
        if (!quoted && (byte == '\n' || (byte == '\r' && size < text.size))) return size;
    }
    return 0;
}

static tn_status read_more(strict_source *self) {
    size_t wanted = tn_max(self->ctx->limits.chunk_size, self->rest_size), got;
    TN_TRY(tn_buffer_grow(self->ctx, &self->rest, self->rest_size + wanted + 1, self->rest_size));
    TN_TRY(tn_input_read(self->ctx, self->input, self->rest.data + self->rest_size, wanted, &got));
    self->rest_size += got;
    self->has_ended = got < wanted;
    if (self->has_ended && self->rest_size && self->rest.data[self->rest_size - 1] != '\n')
        self->rest.data[self->rest_size++] = '\n';
    return TN_OK;
}

/* Reads until the rest holds a record. `*whole` is 0 at the end of the input. */
static tn_status find_records(strict_source *self, size_t *whole) {
    const tn_csv_file file = {.ctx = self->ctx, .input = {.name = self->input->name}};
    for (*whole = 0; !*whole && !self->has_ended;) {
        if (self->rest_size > self->ctx->limits.record_size)
            return tn_csv_fail_too_long(
                &file, self->line, has_odd_quotes((tn_text){self->rest.data, self->rest_size}));
        TN_TRY(read_more(self));
        *whole = whole_size((tn_text){self->rest.data, self->rest_size});
    }
    return !*whole && self->rest_size ? tn_csv_fail_unclosed(&file, self->line) : TN_OK;
}

static tn_status claim(tn_source *source, unsigned worker, bool *claimed) {
    strict_source *self = (strict_source *)source;
    reader *own = &self->readers[worker];
    size_t whole;
    *claimed = false;
    TN_TRY(find_records(self, &whole));
    if (!whole) return TN_OK;
    tn_buffer records = self->rest;
    self->rest = own->bytes;
    self->rest_size -= whole;
    own->bytes = records;
    TN_TRY(tn_buffer_reserve(self->ctx, &self->rest, self->rest_size + 1));
    memcpy(self->rest.data, records.data + whole, self->rest_size);
    own->at = records.data;
    own->end = records.data + whole;
    own->line = self->line;
    self->line += tn_csv_count_line_ends((tn_text){own->at, whole}) + (own->end[-1] == '\r');
    *claimed = true;
    return TN_OK;
}

/* Reads on from a quote to the field's end, moving its text up. Returns the end of the text. */
static char *unquote(const strict_source *self, reader *own) {
    char *to = own->at, *at = own->at;
    for (bool quoted = false; quoted || *at == '"' || !self->is_special[(uint8_t)*at]; at++) {
        if (*at == '"' && !(quoted && at[1] == '"')) {
            quoted = !quoted;
            continue;
        }
        at += *at == '"';
        own->line += *at == '\n' || (*at == '\r' && at[1] != '\n');
        *to++ = *at;
    }
    own->at = at;
    return to;
}

/* Stops at the separator. Returns whether the field is NULL. */
static TN_ALWAYS_INLINE bool read_field(const strict_source *self, reader *own, tn_text *value) {
    char *start = own->at, *end = start;
    while (!self->is_special[(uint8_t)*end]) end++;
    own->at = end;
    bool quoted = *end == '"';
    *value = (tn_text){start, (size_t)((quoted ? unquote(self, own) : end) - start)};
    return !quoted && tn_same_text(*value, self->format->null);
}

/* Reads a record into `row`, and returns how many fields it has. */
static size_t read_record(const strict_source *self, reader *own, size_t row) {
    size_t fields = 0;
    own->lines[row] = own->line;
    do {
        tn_text value;
        bool is_null = read_field(self, own, &value);
        if (fields++ >= self->format->column_count) continue;
        if (is_null) {
            value.size = 0;
            tn_vectors_set_null(&own->vectors, fields - 1, row);
        }
        ((tn_text *)own->vectors.columns[fields - 1].values)[row] = value;
    } while (*own->at++ == self->format->delimiter);
    own->at += own->at < own->end && own->at[-1] == '\r' && *own->at == '\n';
    own->line++;
    return fields;
}

static tn_status fail_ragged(const strict_source *self, uint64_t line, size_t fields) {
    if (fields > self->format->column_count)
        return tn_fail_at(self->ctx, self->input->name, line,
                          "extra data after last expected column");
    return tn_fail_at(self->ctx, self->input->name, line, "missing data for column \"%s\"%s",
                      self->format->names[fields],
                      fields > 1 ? "" : "; the line is blank, or the file needs another DELIMITER");
}

static void clear(reader *own) {
    for (size_t i = 0; i < own->vectors.schema.count; i++) tn_vectors_fill(&own->vectors, i);
}

static tn_status produce(tn_source *source, unsigned worker, tn_sink *sink) {
    strict_source *self = (strict_source *)source;
    reader *own = &self->readers[worker];
    const size_t width = self->format->column_count;
    if (own->line == 1)
        own->at += tn_byte_order_mark_size((tn_text){own->at, (size_t)(own->end - own->at)});
    clear(own);
    if (own->line == 1 && self->format->has_header) read_record(self, own, 0);
    while (own->at < own->end) {
        tn_batch batch = {.columns = own->vectors.columns, .positions = own->lines};
        size_t fields = width;
        clear(own);
        while (batch.count < self->ctx->batch_rows && own->at < own->end &&
               (fields = read_record(self, own, batch.count)) == width)
            batch.count++;
        if (batch.count) TN_TRY(sink->push(sink, worker, &batch));
        if (fields != width) return fail_ragged(self, own->lines[batch.count], fields);
    }
    if (own->bytes.capacity > 2 * self->ctx->limits.output_size)
        tn_buffer_free(self->ctx, &own->bytes);
    return TN_OK;
}

static void close_source(tn_source *source) {
    strict_source *self = (strict_source *)source;
    for (size_t worker = 0; worker < source->workers; worker++)
        tn_buffer_free(self->ctx, &self->readers[worker].bytes);
    tn_buffer_free(self->ctx, &self->rest);
}

tn_status tn_csv_open_strict(tn_context *ctx, tn_input *input, const tn_strict_format *format,
                             tn_source **source) {
    size_t workers = ctx->limits.threads;
    if (input->seekable) workers = tn_clamp(input->size / ctx->limits.chunk_size, 1, workers);
    strict_source *self = TN_NEW(ctx, &ctx->arena, strict_source, 1);
    reader *readers = TN_NEW(ctx, &ctx->arena, reader, workers);
    tn_field *fields = TN_NEW(ctx, &ctx->arena, tn_field, format->column_count);
    if (!self || !readers || !fields) return TN_FAILED;
    for (size_t i = 0; i < format->column_count; i++)
        fields[i] = (tn_field){.type = TN_TEXT, .cells = 1};
    for (size_t worker = 0; worker < workers; worker++)
        TN_TRY(tn_vectors_init(ctx, &ctx->arena, &readers[worker].vectors,
                               (tn_schema){format->column_count, fields}));
    *self = (strict_source){
        .source = {claim, produce, close_source, .workers = workers},
        .ctx = ctx,
        .input = input,
        .format = format,
        .is_special = {['"'] = true, ['\r'] = true, ['\n'] = true},
        .line = 1,
        .readers = readers,
    };
    self->is_special[(uint8_t)format->delimiter] = true;
    *source = &self->source;
    return TN_OK;
}
