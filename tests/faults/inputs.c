#include "inputs.h"

#include "../engine/random.h"
#include "tenon.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

typedef struct {
    const char *name, *header;
    size_t rows, keys, width; /* of the last cell */
    size_t hot_every, bad_every;
    bool is_sorted, is_indexed;
} table;

/* A row is a key, two rising numbers and a text. */
static const table tables[] = {
    {"l.csv", "k,t,u,a", .rows = 40, .keys = 30, .width = 8},
    {"r.csv", "k,lo,hi,b", .rows = 30, .keys = 40, .width = 8},
    {"third.csv", "k,x,y,c", .rows = 10, .keys = 30, .width = 8},
    {"ragged.csv", "k,t,u,a", .rows = 40, .keys = 30, .width = 8, .bad_every = 9},
    {"indexed.csv", "k,lo,hi,b", .rows = 1200, .keys = 1000, .width = 8, .is_indexed = true},
    {"big-l.csv", "k,t,u,a", .rows = 700, .keys = 1000, .width = 60},
    {"big-r.csv", "k,lo,hi,b", .rows = 600, .keys = 1000, .width = 60},
    {"hot-l.csv", "k,t,u,a", .rows = 100, .keys = 1000, .width = 700, .hot_every = 1},
    {"hot-r.csv", "k,lo,hi,b", .rows = 100, .keys = 1000, .width = 700, .hot_every = 1},
    {"wide.csv", "k,lo,hi,b", .rows = 300, .keys = 1000, .width = 400},
    {"sorted-l.csv", "k,t,u,a", .rows = 700, .keys = 1000, .width = 60, .is_sorted = true},
    {"sorted-r.csv", "k,lo,hi,b", .rows = 600, .keys = 1000, .width = 60, .is_sorted = true},
    {"part-1.csv", "k,t,u,a", .rows = 20, .keys = 30, .width = 8},
    {"part-2.csv", "k,u,t,d", .rows = 300, .keys = 30, .width = 8},
    {"part-3.csv", "k,t,u,a", .rows = 20, .keys = 30, .width = 8},
    {"warm-l.csv", "k,t,u,a", .rows = 12, .keys = 1000, .width = 8, .hot_every = 2},
};

tn_text read_file(const char *name) {
    int fd = open(name, O_RDONLY);
    if (fd < 0) return (tn_text){0};
    const size_t size = (size_t)lseek(fd, 0, SEEK_END);
    char *bytes = malloc(size + 1);
    REQUIRE(bytes && pread(fd, bytes, size, 0) == (ssize_t)size);
    close(fd);
    return (tn_text){bytes, size};
}

void write_file(const char *name, tn_text text) {
    int fd = open(name, O_WRONLY | O_CREAT, 0600);
    REQUIRE(fd >= 0 && write(fd, text.data, text.size) == (ssize_t)text.size);
    REQUIRE(ftruncate(fd, (off_t)text.size) == 0);
    REQUIRE(futimens(fd, (struct timespec[]){{.tv_sec = 1}, {.tv_sec = 1}}) == 0);
    close(fd);
}

static void put_row(FILE *out, const table *shape, size_t row, uint64_t *random) {
    size_t key =
        shape->is_sorted ? row * shape->keys / shape->rows : random_below(random, shape->keys);
    if (shape->hot_every && row % shape->hot_every == 0) key = 0;
    if (shape->is_sorted || random_below(random, 20)) fprintf(out, "key-%05zu", key);
    const size_t low = 10 * row + random_below(random, 10);
    const char *quote = row % 7 ? "" : "\"";
    fprintf(out, ",%zu,%zu,%sv%0*zu%s%s\n", low, low + random_below(random, 25), quote,
            (int)shape->width, random_below(random, 1000), quote,
            shape->bad_every && row % shape->bad_every == 5 ? ",surplus" : "");
}

static void make_table(const table *shape, uint64_t *random) {
    char *text;
    size_t size;
    FILE *out = open_memstream(&text, &size);
    REQUIRE(out);
    fprintf(out, "%s\n", shape->header);
    for (size_t row = 0; row < shape->rows; row++) put_row(out, shape, row, random);
    REQUIRE(fclose(out) == 0);
    write_file(shape->name, (tn_text){text, size});
    free(text);
}

static void run_on(tenon_query *query, const char *input, const char *option, const char *value) {
    REQUIRE(query && !tenon_add_input(query, input) && !tenon_set(query, option, value));
    REQUIRE(tenon_run(query) == TENON_OK);
    tenon_query_free(query);
}

void renew_index(const char *name) {
    for (size_t i = 0; i < TN_COUNT(tables); i++)
        if (tables[i].is_indexed && strcmp(tables[i].name, name) == 0)
            run_on(tenon_index_new(), name, "on", "k");
}

static void convert(const char *query, const char *name) {
    run_on(tenon_sql_new(), query, "output", name);
    tn_text made = read_file(name);
    write_file(name, made);
    free((void *)made.data);
}

void make_inputs(void) {
    uint64_t random = 1;
    for (size_t i = 0; i < TN_COUNT(tables); i++) {
        make_table(&tables[i], &random);
        renew_index(tables[i].name);
    }
    convert("select * from 'big-l.csv'", "l.csv.gz");
    convert("select * from 'r.csv'", "r.csv.zst");
    convert("select * from 'l.csv'", "part-4.csv.gz");
#ifdef PARQUET_DIR
    REQUIRE(setenv("TENON_PARQUET_DIR", PARQUET_DIR, true) == 0);
    convert("select k, t::int, u::numeric(9, 2), a from 'big-l.csv'", "l-1.parquet");
    convert("select t::bigint, k from 'l.csv'", "l-2.parquet");
    convert("select * from 'r.csv'", "r.parquet");
#endif
    write_file("script.sql", tn_text_of("explain (format json, costs off) select * from l, r;\n"
                                        "create table t as select * from l natural join r;\n"
                                        "\\d t\n"
                                        "select k, t from t order by t, k limit 5;\n"));
}
