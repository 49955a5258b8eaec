#include "codes.h"

#include <errno.h>
#include <stdatomic.h>
#include <stdlib.h>

struct coded_table {
    atomic_size_t holders;
    struct ArrowArrayStream model, codes;
    size_t width;
    struct ArrowArray dictionaries[]; /* by column; released for one that has none */
};

typedef struct {
    struct ArrowArray codes;
    coded_table *table;
} coded_chunk;

static void release_stream(struct ArrowArrayStream *stream) {
    if (stream->release) stream->release(stream);
    stream->release = NULL;
}

static struct ArrowArrayStream take_stream(struct ArrowArrayStream *from) {
    struct ArrowArrayStream stream = *from;
    from->release = NULL;
    return stream;
}

coded_table *coded_table_new(struct ArrowArrayStream *model, struct ArrowArrayStream *codes,
                             size_t width) {
    coded_table *self = calloc(1, sizeof *self + width * sizeof *self->dictionaries);
    if (!self) return NULL;
    self->holders = 1;
    self->model = take_stream(model);
    self->codes = take_stream(codes);
    self->width = width;
    return self;
}

void coded_table_release(coded_table *self) {
    if (--self->holders) return;
    release_stream(&self->model);
    release_stream(&self->codes);
    for (struct ArrowArray *one = self->dictionaries; one < self->dictionaries + self->width; one++)
        if (one->release) one->release(one);
    free(self);
}

bool coded_table_set_dictionary(coded_table *self, size_t column,
                                struct ArrowArrayStream *entries) {
    struct ArrowArray *dictionary = &self->dictionaries[column];
    if (entries->get_next(entries, dictionary)) dictionary->release = NULL;
    return dictionary->release && dictionary->length;
}

static void release_chunk(struct ArrowArray *array) {
    coded_chunk *chunk = array->private_data;
    for (size_t i = 0; i < chunk->table->width; i++)
        if (chunk->table->dictionaries[i].release) chunk->codes.children[i]->dictionary = NULL;
    chunk->codes.release(&chunk->codes);
    coded_table_release(chunk->table);
    free(chunk);
    array->release = NULL;
}

/* The columns are lent their dictionaries, which is enough as the library takes no chunk apart. */
static int get_next(struct ArrowArrayStream *stream, struct ArrowArray *array) {
    coded_table *self = stream->private_data;
    const int code = self->codes.get_next(&self->codes, array);
    if (code || !array->release) return code;
    coded_chunk *chunk = malloc(sizeof *chunk);
    if (!chunk) return array->release(array), ENOMEM;
    *chunk = (coded_chunk){*array, self};
    self->holders++;
    for (size_t i = 0; i < self->width; i++)
        if (self->dictionaries[i].release) array->children[i]->dictionary = &self->dictionaries[i];
    array->private_data = chunk;
    array->release = release_chunk;
    return 0;
}

static int get_schema(struct ArrowArrayStream *stream, struct ArrowSchema *schema) {
    coded_table *self = stream->private_data;
    return self->model.get_schema(&self->model, schema);
}

static const char *get_last_error(struct ArrowArrayStream *stream) {
    coded_table *self = stream->private_data;
    return self->codes.get_last_error(&self->codes);
}

static void release(struct ArrowArrayStream *stream) {
    coded_table_release(stream->private_data);
    stream->release = NULL;
}

struct ArrowArrayStream coded_table_stream(coded_table *self) {
    self->holders++;
    return (struct ArrowArrayStream){get_schema, get_next, get_last_error, release, self};
}

static bool is_same_dictionary(const struct ArrowArray *a, const struct ArrowArray *b) {
    return a->buffers[1] == b->buffers[1] && a->offset == b->offset && a->length == b->length;
}

ptrdiff_t coded_table_find(const coded_table *self, const struct ArrowArray *chunks, size_t count,
                           size_t column) {
    for (size_t i = 0; count && i < self->width; i++) {
        bool is_in_all = self->dictionaries[i].release;
        for (size_t k = 0; is_in_all && k < count; k++) {
            const struct ArrowArray *dictionary = chunks[k].children[column]->dictionary;
            is_in_all = dictionary && dictionary->n_buffers > 1 &&
                        is_same_dictionary(dictionary, &self->dictionaries[i]);
        }
        if (is_in_all) return (ptrdiff_t)i;
    }
    return -1;
}

void strip_array(struct ArrowArray *column) {
    column->dictionary->release(column->dictionary);
    column->dictionary = NULL;
}

void strip_schema(struct ArrowSchema *column) {
    column->dictionary->release(column->dictionary);
    column->dictionary = NULL;
    column->metadata = NULL;
    column->flags = ARROW_FLAG_NULLABLE;
}
