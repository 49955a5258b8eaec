/* parquet.c: the Arrow writer, with the Parquet module as the consumer of its arrays. */
#include "write/parquet.h"

#include "io/parquet/load.h"
#include "write/writer.h"

#define WRITER_SHARE 3                                        /* of the memory */
#define GROUP_BYTES ((size_t)TN_ROW_GROUP_BYTES + 4 * TN_MIB) /* with an encoder's scratch */
#define WORKER_SHARE 64
#define MOST_WORKER_BYTES (32 * TN_MIB)
#define IDLE_BYTES (4 * TN_MIB)
#define ENCODER_BYTES (2 * GROUP_BYTES) /* a row group, and its pages until their turn */

typedef struct {
    tn_writer writer;
    tn_writer *arrow;
    tn_arrow_consumer consumer;
    tn_context *ctx;
    tn_output *output;
    const tn_parquet_module *module;
    tn_parquet_writer *file;
    const size_t *fixed_entries;
    atomic_bool reader_has_gone;
} parquet_writer;

/* By the threads that were asked for, as encoding is work enough even where the inputs are not. */
static size_t encoders_for(const tn_limits *limits) {
    size_t threads = tn_limits_from(limits->asked).threads;
    size_t paid_for =
        (tn_max(limits->memory / WRITER_SHARE, GROUP_BYTES) - GROUP_BYTES) / ENCODER_BYTES;
    return threads > 1 ? tn_min(threads, paid_for) : 0;
}

/* A worker has this much for an array, for those that it parks, and for the entries of texts. */
static size_t worker_bytes_for(const tn_limits *limits) {
    return tn_min(limits->memory / WORKER_SHARE / limits->threads, MOST_WORKER_BYTES);
}

size_t tn_parquet_writer_size(const tn_limits *limits) {
    return GROUP_BYTES + encoders_for(limits) * ENCODER_BYTES +
           3 * worker_bytes_for(limits) * limits->threads;
}

static bool append(void *owner, const void *from, size_t size) {
    parquet_writer *self = owner;
    tn_status status = tn_output_write(self->output, (tn_text){from, size});
    if (status == TN_STOP) self->reader_has_gone = true;
    return status == TN_OK;
}

/* If it was memory or the file system that failed, that error stands. */
static tn_status status_of(const parquet_writer *self, const char *why) {
    if (!why) return TN_OK;
    if (self->reader_has_gone) return TN_STOP;
    return tn_fail(self->ctx, "cannot write %s as Parquet: %s", self->output->name, why);
}

static parquet_writer *writer_of(tn_arrow_consumer *consumer) {
    return (parquet_writer *)((char *)consumer - offsetof(parquet_writer, consumer));
}

static tn_status take_schema(tn_arrow_consumer *consumer, struct ArrowSchema *schema) {
    parquet_writer *self = writer_of(consumer);
    const size_t encoders = encoders_for(&self->ctx->limits);
    return status_of(self,
                     self->module->writer_new(
                         tn_parquet_memory_of(self->ctx, IDLE_BYTES + encoders * GROUP_BYTES / 2),
                         (tn_parquet_target){self, append}, encoders, schema, self->fixed_entries,
                         &self->file));
}

static tn_status take_array(tn_arrow_consumer *consumer, struct ArrowArray *array) {
    parquet_writer *self = writer_of(consumer);
    return status_of(self, self->module->writer_add(self->file, array));
}

static tn_sink *arrow_sink(tn_sink *sink) { return &((parquet_writer *)sink)->arrow->sink; }

static void begin(tn_sink *sink, unsigned worker) { tn_sink_begin(arrow_sink(sink), worker); }

static tn_status push(tn_sink *sink, unsigned worker, const tn_batch *batch) {
    return arrow_sink(sink)->push(arrow_sink(sink), worker, batch);
}

static tn_status end(tn_sink *sink, unsigned worker) {
    return tn_sink_end(arrow_sink(sink), worker);
}

static tn_status finish(tn_writer *writer) {
    parquet_writer *self = (parquet_writer *)writer;
    TN_TRY(self->arrow->finish(self->arrow));
    TN_TRY(status_of(self, self->module->writer_finish(self->file)));
    self->ctx->budget.keeps_pages = true; /* only now, when they cannot add to this query's peak */
    return TN_OK;
}

static void destroy(tn_writer *writer) {
    parquet_writer *self = (parquet_writer *)writer;
    self->module->writer_free(self->file);
    if (self->arrow) self->arrow->destroy(self->arrow);
}

tn_status tn_open_parquet_writer(tn_context *ctx, const tn_result *result, tn_output *output,
                                 tn_writer **writer) {
    if (output->is_terminal)
        return tn_fail_misuse(ctx, "Parquet is not for a terminal; give a file with -o");
    for (size_t i = 0; i < result->count; i++) {
        const tn_arrow_type *part = tn_part_beyond_parquet(result->typed[i].type);
        if (part)
            return tn_fail_misuse(ctx,
                                  "column \"%s\" holds an %s, which Parquet has no form for; "
                                  "convert it, or select the other columns",
                                  result->names[i],
                                  part->kind == TN_ARROW_STRUCT ? "empty struct"
                                                                : "Arrow interval");
    }
    parquet_writer *self = TN_NEW(ctx, &ctx->arena, parquet_writer, 1);
    size_t *fixed_entries = TN_NEW(ctx, &ctx->arena, size_t, result->count);
    if (!self || !fixed_entries) return TN_FAILED;
    for (size_t i = 0; i < result->count; i++) /* a held table's dictionaries are handed on whole */
        fixed_entries[i] = result->typed[i].table ? SIZE_MAX : result->typed[i].type->entry_count;
    *self = (parquet_writer){
        .writer = {.sink = {begin, push, end}, .finish = finish, .destroy = destroy},
        .consumer = {take_schema, take_array, .wants_small_arrays = true,
                     .array_bytes = worker_bytes_for(&ctx->limits),
                     .coding_bytes = worker_bytes_for(&ctx->limits)},
        .ctx = ctx,
        .output = output,
        .fixed_entries = fixed_entries,
        .module = tn_parquet_load(ctx, output->name)};
    if (!self->module) return TN_FAILED;
    *writer = &self->writer;
    return tn_open_arrow_writer(ctx, result, &self->consumer, &self->arrow);
}
