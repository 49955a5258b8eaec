/* Long keys that all have one hash give the result that they give with different hashes.
 * They collide under one seed only, which no test of the command could choose. */
#include "testing.h"

#include "api/query.h"
#include "data/key.h"

#include <stdlib.h>
#include <unistd.h>

/* XXH3 multiplies a key's first two words, the first after an exclusive or with this plus the seed.
 * Where that gives zero, the second word has no effect. */
#define XXH3_FIRST_SECRET UINT64_C(0xbe4ba423396cfeb8)
#define KEY_FORMAT "collided%08d and 16 bytes on"
#define ROWS 1200

static char folder[] = P_tmpdir "/tenon-test-XXXXXX";

static uint64_t colliding_seed(void) { return tn_load64(KEY_FORMAT) - XXH3_FIRST_SECRET; }

static void the_keys_do_collide(void **state) {
    (void)state;
    char bytes[2][64 + TN_SLACK] = {0};
    tn_text keys[2];
    for (int i = 0; i < 2; i++) keys[i] = (tn_text){bytes[i], sprintf(bytes[i], KEY_FORMAT, i)};
    static tn_key_encoder encoder;
    tn_context ctx = {.seed = colliding_seed()};
    const tn_schema schema = {1, &(tn_field){.type = TN_TEXT}};
    assert_int_equal(tn_keys_encode(&ctx, &encoder, schema, &(tn_column){.values = keys}, 2, false),
                     TN_OK);
    assert_int_equal(encoder.keys.hashes[0], encoder.keys.hashes[1]);
}

/* `options` are like "left,on=k". The caller frees the result. */
static char *result_of(const char *sql, const char *options, uint64_t seed) {
    tenon_query *query = sql ? tenon_sql_new() : tenon_query_new();
    query->ctx.seed = seed;
    assert_int_equal(tenon_add_input(query, sql ? sql : "l.csv"), TENON_OK);
    if (!sql) assert_int_equal(tenon_add_input(query, "r.csv"), TENON_OK);
    char list[256];
    snprintf(list, sizeof list, "output=out.csv,%s", options);
    for (char *rest = list, *value; (value = strsep(&rest, ","));) {
        const char *name = strsep(&value, "=");
        assert_int_equal(tenon_set(query, name, value), TENON_OK);
    }
    if (tenon_run(query) != TENON_OK) fail_msg("%s: %s", options, tenon_message(query));
    tenon_query_free(query);
    FILE *file = fopen("out.csv", "r");
    char *result = NULL;
    assert_true(getdelim(&result, &(size_t){0}, '\0', file) > 0);
    fclose(file);
    return result;
}

static void check(const char *sql, const char *options) {
    static const char *const budgets[] = {"work-mem=64M,threads=1", "work-mem=64K,threads=2"};
    for (size_t i = 0; i < TN_COUNT(budgets); i++) {
        char all[200];
        snprintf(all, sizeof all, "%s,%s", options, budgets[i]);
        char *expected = result_of(sql, all, 1), *got = result_of(sql, all, colliding_seed());
        if (strcmp(expected, got) != 0) fail_msg("%s %s differs", sql ? sql : "join", all);
        free(expected);
        free(got);
    }
}

static void joins_tell_them_apart(void **state) {
    (void)state;
    static const char *const joins[] = {
        "on=k,full,build=left", "on=k,full,build=right", "on=k,semi",
        "on=k,anti,build=left", "on=k,left,first",       "on=k,count",
        "on=k,algorithm=merge", "on=k,algorithm=grace",  "on=k,validate=1:m",
    };
    for (size_t i = 0; i < TN_COUNT(joins); i++) check(NULL, joins[i]);
}

static void so_do_conditions_and_groupings(void **state) {
    (void)state;
#ifndef TN_WITH_SQL
    skip();
#endif
    check(NULL, "on=k,asof=v");
    check(NULL, "on=k,when=l.v < r.v,algorithm=merge");
    check("select k, count(*) from r group by k order by k", "table=r=r.csv");
    check("select count(distinct k) from r", "table=r=r.csv");
    check("select v from l where k not in (select k from r) order by v",
          "table=l=l.csv,table=r=r.csv");
}

static void write_table(const char *name, int step, int modulus) {
    FILE *file = fopen(name, "w");
    fputs("k,v\n", file);
    for (int row = 0; row < ROWS; row++)
        fprintf(file, KEY_FORMAT ",%d\n", row * step % modulus, row);
    fclose(file);
}

static int enter_folder(void **state) {
    (void)state;
    if (!mkdtemp(folder) || chdir(folder) != 0) return -1;
    write_table("l.csv", 7, 1201);  /* each key once */
    write_table("r.csv", 22, 1800); /* even keys, some twice */
    return 0;
}

static int remove_folder(void **state) {
    (void)state;
    return unlink("l.csv") | unlink("r.csv") | unlink("out.csv") | rmdir(folder);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_keys_do_collide),
        cmocka_unit_test(joins_tell_them_apart),
        cmocka_unit_test(so_do_conditions_and_groupings),
    };
    return cmocka_run_group_tests(tests, enter_folder, remove_folder);
}
