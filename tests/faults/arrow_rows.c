#include "arrow_rows.h"

#include "inputs.h"

static int get_schema(struct ArrowArrayStream *stream, struct ArrowSchema *schema) {
    arrow_rows *rows = stream->private_data;
    REQUIRE(rows->schema.release);
    *schema = rows->schema;
    rows->schema.release = NULL;
    return 0;
}

static int get_next(struct ArrowArrayStream *stream, struct ArrowArray *array) {
    arrow_rows *rows = stream->private_data;
    *array = rows->given < rows->count ? rows->arrays[rows->given++] : (struct ArrowArray){0};
    return 0;
}

static const char *get_last_error(struct ArrowArrayStream *stream) {
    (void)stream;
    return NULL;
}

static void drop(arrow_rows *rows) {
    if (rows->schema.release) rows->schema.release(&rows->schema);
    for (; rows->given < rows->count; rows->given++)
        rows->arrays[rows->given].release(&rows->arrays[rows->given]);
}

static void release(struct ArrowArrayStream *stream) {
    drop(stream->private_data);
    stream->release = NULL;
}

struct ArrowArrayStream stream_of(arrow_rows *rows) {
    return (struct ArrowArrayStream){get_schema, get_next, get_last_error, release, rows};
}

tenon_status collect_rows(struct ArrowArrayStream *stream, arrow_rows *rows, char *message,
                          size_t message_size) {
    *rows = (arrow_rows){0};
    int error = stream->get_schema(stream, &rows->schema);
    if (error) rows->schema.release = NULL;
    while (!error) {
        REQUIRE(rows->count < TN_COUNT(rows->arrays));
        error = stream->get_next(stream, &rows->arrays[rows->count]);
        if (error || !rows->arrays[rows->count].release) break;
        rows->count++;
    }
    if (error) {
        snprintf(message, message_size, "%s", stream->get_last_error(stream));
        drop(rows);
    }
    stream->release(stream);
    return error ? TENON_FAILED : TENON_OK;
}

static tenon_query *query_of(const char *text) {
    tenon_query *query = tenon_sql_new();
    REQUIRE(query && !tenon_add_input(query, text) && !tenon_set(query, "threads", "1"));
    return query;
}

void load_rows(const char *path, arrow_rows *rows) {
    char text[256];
    snprintf(text, sizeof text,
             "select k, t::bigint, u::numeric(9, 2), a::text from '%s' f(k, t, u, a)", path);
    tenon_query *query = query_of(text);
    struct ArrowArrayStream stream;
    REQUIRE(!tenon_stream(query, &stream) && !collect_rows(&stream, rows, text, sizeof text));
    tenon_query_free(query);
}

void save_rows(arrow_rows *rows, const char *path) {
    tenon_query *query = query_of("select * from result");
    REQUIRE(!tenon_add_stream(query, "result", (struct ArrowArrayStream[]){stream_of(rows)}, true));
    REQUIRE(!tenon_set(query, "output", path) && !tenon_run(query));
    tenon_query_free(query);
}
