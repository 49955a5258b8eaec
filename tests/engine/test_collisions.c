/* Keys that are made to collide, by someone who knows every hash function but not a query's seed.
 * What is counted is the most keys in one place, for each way in which tables choose a place. */
#include "data/key.h"
#include "expr/values.h"
#include "testing.h"

#define KEYS 8192
#define PLACE_BITS 10
#define PLACES (1 << PLACE_BITS)
#define CROWD 64 /* eight times the mean, which chance never gives */
#define SEEDS 20
#define KNOWN_SEED 0
#define LONG_KEY 32

static const tn_field integer = {.type = TN_INT64}, text = {.type = TN_TEXT};

static tn_context ctx;
static int64_t integers[KEYS];
static tn_text texts[KEYS];
static uint64_t hashes[KEYS];

/* Seeds are a fixed series here, so that the test always does the same. */
static void next_seed(void) { ctx.seed = XXH3_64bits(&ctx.seed, sizeof ctx.seed); }

static int set_up(void **state) {
    (void)state;
    tn_context_init(&ctx);
    ctx.seed = KNOWN_SEED;
    return 0;
}

static void hash_keys(const tn_field *field) {
    static tn_key_encoder encoder;
    for (size_t at = 0; at < KEYS; at += TN_BATCH_ROWS) {
        const tn_column column = {.values = field == &text ? (void *)(texts + at) : integers + at};
        assert_int_equal(
            tn_keys_encode(&ctx, &encoder, (tn_schema){1, field}, &column, TN_BATCH_ROWS, false),
            TN_OK);
        memcpy(hashes + at, encoder.keys.hashes, sizeof encoder.keys.hashes);
    }
}

static void hash_values(const tn_field *field) {
    for (size_t i = 0; i < KEYS; i++)
        hashes[i] = field == &text ? tn_hash_text(texts[i], ctx.seed)
                                   : tn_hash_integer(integers[i], ctx.seed);
}

static size_t crowd_at_bits(unsigned shift) {
    size_t counts[PLACES] = {0}, most = 0;
    for (size_t i = 0; i < KEYS; i++) most = tn_max(most, ++counts[(hashes[i] >> shift) % PLACES]);
    return most;
}

static size_t crowd_in_partitions(unsigned level) {
    const tn_partitioner partitioner = tn_partitioner_for(&ctx, level, PLACES);
    size_t counts[PLACES] = {0}, most = 0;
    for (size_t i = 0; i < KEYS; i++)
        most = tn_max(most, ++counts[tn_partition_of(partitioner, hashes[i])]);
    return most;
}

/* The lowest bits place a group; those below 32 a bucket or a filter's word; those above it the
 * filter's bits; the highest a tag or a cuckoo's second place. */
static void assert_spread(const tn_field *field) {
    for (int seed = 0; seed < SEEDS; seed++) {
        next_seed();
        hash_keys(field);
        const unsigned shifts[] = {0, 32 - PLACE_BITS, 32, 64 - PLACE_BITS};
        for (size_t i = 0; i < TN_COUNT(shifts); i++)
            assert_in_range(crowd_at_bits(shifts[i]), 1, CROWD);
        for (unsigned level = 0; level < 2; level++)
            assert_in_range(crowd_in_partitions(level), 1, CROWD);
        hash_values(field);
        assert_in_range(crowd_at_bits(0), 1, CROWD);
    }
}

static void each_query_draws_a_seed(void **state) {
    (void)state;
    tn_context other;
    tn_context_init(&ctx);
    tn_context_init(&other);
    assert_int_not_equal(ctx.seed, other.seed);
}

static void short_keys_from_the_inverse_of_the_hash(void **state) {
    (void)state;
    for (size_t i = 0; i < KEYS; i++) {
        integers[i] = (int64_t)tn_short_key_of(&ctx, (uint64_t)i << 32);
        texts[i] = (tn_text){(const char *)&integers[i], sizeof *integers};
    }
    hash_keys(&integer);
    assert_int_equal(crowd_at_bits(32 - PLACE_BITS), KEYS);
    assert_spread(&integer);
    assert_spread(&text);
}

static void values_of_a_list_that_are_found_by_trial(void **state) {
    (void)state;
    for (int64_t value = 0, found = 0; found < KEYS; value++)
        if (tn_hash_integer(value, ctx.seed) % PLACES == 0) integers[found++] = value;
    hash_values(&integer);
    assert_int_equal(crowd_at_bits(0), KEYS);
    assert_spread(&integer);
}

/* XXH3 multiplies neighbouring words, each mixed with its published secret. One that equals the
 * secret gives 0, and so does away with the other. */
static void long_keys_that_cancel_a_product(void **state) {
    (void)state;
    static char bytes[KEYS][LONG_KEY];
    for (size_t i = 0; i < KEYS; i++) {
        memcpy(bytes[i], XXH3_kSecret, sizeof(uint64_t));
        tn_store64(bytes[i] + sizeof(uint64_t), i);
        texts[i] = (tn_text){bytes[i], LONG_KEY};
    }
    hash_keys(&text);
    assert_int_equal(crowd_at_bits(0), KEYS);
    assert_spread(&text);
}

/* A seed only permutes keys that differ in a few fixed bits, so it is no help against these: the
 * function itself has to spread them. */
static void keys_that_differ_in_the_same_bits(void **state) {
    (void)state;
    for (unsigned shift = 0; (uint64_t)(KEYS - 1) << shift >> shift == KEYS - 1; shift++) {
        for (uint64_t echo = 0; echo <= (shift >= 32); echo++) {
            for (uint64_t i = 0; i < KEYS; i++)
                integers[i] = (int64_t)(i << shift ^ echo * (i << shift >> 32));
            assert_spread(&integer);
        }
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_query_draws_a_seed),
        cmocka_unit_test_setup(short_keys_from_the_inverse_of_the_hash, set_up),
        cmocka_unit_test_setup(values_of_a_list_that_are_found_by_trial, set_up),
        cmocka_unit_test_setup(long_keys_that_cancel_a_product, set_up),
        cmocka_unit_test_setup(keys_that_differ_in_the_same_bits, set_up),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
