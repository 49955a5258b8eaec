#include "data/key.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "short keys are read as words");

#define MOST_PACKED_PARTS 4

/* Each step can be undone, so different words never collide. */
static TN_ALWAYS_INLINE uint64_t scramble(uint64_t word) {
    word *= 0x9e3779b97f4a7c15;
    word ^= word >> 32;
    word *= 0xd6e8feb86659fd93;
    return word ^ word >> 32;
}

static void hash_bytes(const tn_text *bytes, size_t count, uint64_t seed, uint64_t *hashes,
                       uint8_t *classes) {
    static const uint64_t low_bytes[] = {
        0,
        0xff,
        0xffff,
        0xffffff,
        0xffffffff,
        0xffffffffff,
        0xffffffffffff,
        0xffffffffffffff,
        0xffffffffffffffff,
    };
    for (size_t row = 0; row < count; row++) {
        tn_text key = bytes[row];
        if (key.size <= TN_KEY_SHORT_MAX) {
            hashes[row] = scramble((tn_load64(key.data) & low_bytes[key.size]) ^ seed);
            classes[row] = (uint8_t)key.size;
        } else {
            hashes[row] = XXH3_64bits_withSeed(key.data, key.size, seed);
            classes[row] = TN_KEY_LONG;
        }
    }
}

/* Each entry is hashed once. */
static tn_status hash_coded(tn_context *ctx, tn_key_encoder *encoder, const tn_coding *coding,
                            size_t count) {
    TN_TRY(tn_buffer_reserve(ctx, &encoder->encoded, coding->count * (sizeof(uint64_t) + 1)));
    uint64_t *hashes = (uint64_t *)encoder->encoded.data;
    uint8_t *classes = (uint8_t *)(hashes + coding->count);
    if (encoder->dictionary != coding->dictionary)
        hash_bytes(coding->entries, coding->count, ctx->seed, hashes, classes);
    encoder->dictionary = coding->dictionary;
    encoder->keys.coding = coding;
    const uint32_t *codes = coding->codes;
#pragma GCC unroll 4
    for (size_t row = 0; row < count; row++) {
        const uint32_t code = codes[row];
        encoder->keys.hashes[row] = hashes[code];
        encoder->keys.classes[row] = classes[code];
    }
    return TN_OK;
}

static TN_VECTORISED void scramble_all(uint64_t *restrict hashes, const int64_t *restrict values,
                                       size_t count, uint64_t seed) {
    TN_EACH_IN_BATCH(row, count, hashes[row] = scramble((uint64_t)values[row] ^ seed));
}

static void hash_integers(tn_key_encoder *encoder, const int64_t *values, size_t count,
                          uint64_t seed) {
    encoder->keys.integers = values;
    scramble_all(encoder->keys.hashes, values, count, seed);
    memset(encoder->keys.classes, (int)sizeof *values, count);
}

/* Each part of a key follows its size or this mark, so that parts cannot run together. */
#define MARK_NULL (TN_SIZE_FOLLOWS + 1)

static TN_ALWAYS_INLINE char *put_part(char *to, tn_type type, const tn_column *column,
                                       size_t row) {
    if (tn_is_null(column, row)) {
        *to = (char)MARK_NULL;
        return to + 1;
    }
    if (type == TN_INT64) {
        *to = sizeof(int64_t);
        return mempcpy(to + 1, (const int64_t *)column->values + row, sizeof(int64_t));
    }
    tn_text part = ((const tn_text *)column->values)[row];
    return tn_copy(tn_put_size(to, part.size), part);
}

static tn_status concatenate(tn_context *ctx, tn_key_encoder *encoder, tn_schema schema,
                             const tn_column *columns, size_t count) {
    size_t size = schema.count * count * (1 + sizeof(int64_t));
    for (size_t part = 0; part < schema.count; part++)
        for (size_t row = 0; schema.fields[part].type != TN_INT64 && row < count; row++)
            size += ((const tn_text *)columns[part].values)[row].size;
    TN_TRY(tn_buffer_reserve(ctx, &encoder->encoded, size));

    char *to = encoder->encoded.data;
    for (size_t row = 0; row < count; row++) {
        const char *start = to;
        for (size_t part = 0; part < schema.count; part++)
            to = put_part(to, schema.fields[part].type, &columns[part], row);
        encoder->bytes[row] = (tn_text){start, (size_t)(to - start)};
    }
    return TN_OK;
}

/* A key of a few integers that are all small is one word, in which each has this many bits. It
 * cannot be taken for a concatenation of as many parts, which never has eight bytes. */
static unsigned packed_bits(tn_schema schema) {
    if (schema.count < 2 || schema.count > MOST_PACKED_PARTS) return 0;
    for (size_t part = 0; part < schema.count; part++)
        if (schema.fields[part].type != TN_INT64) return 0;
    return 64 / (unsigned)schema.count;
}

/* Returns whether any row is a misfit, whose word is then of no use. */
static TN_VECTORISED bool pack(const tn_column *columns, size_t parts, unsigned bits, size_t count,
                               uint64_t *restrict words, uint64_t *restrict misfits) {
    const uint64_t bias = UINT64_C(1) << (bits - 1);
    uint64_t any = 0;
    TN_EACH_IN_BATCH(row, count, words[row] = misfits[row] = 0);
    for (size_t part = 0; part < parts; part++) {
        const uint64_t *restrict values = columns[part].values;
        TN_EACH_IN_BATCH(row, count,
                         (words[row] = words[row] << bits | (values[row] + bias),
                          misfits[row] |= (values[row] + bias) >> bits));
        for (size_t row = 0; columns[part].validity && row < count; row++)
            misfits[row] |= tn_is_null(&columns[part], row);
    }
    TN_EACH_IN_BATCH(row, count, any |= misfits[row]);
    return any;
}

static tn_status hash_parts(tn_context *ctx, tn_key_encoder *encoder, tn_schema schema,
                            const tn_column *columns, size_t count) {
    tn_keys *keys = &encoder->keys;
    const unsigned bits = packed_bits(schema);
    uint64_t words[TN_BATCH_ROWS], misfits[TN_BATCH_ROWS];
    if (bits && !pack(columns, schema.count, bits, count, words, misfits)) {
        scramble_all(keys->hashes, (const int64_t *)words, count, ctx->seed);
        memset(keys->classes, (int)sizeof *words, count);
        return TN_OK;
    }
    TN_TRY(concatenate(ctx, encoder, schema, columns, count));
    encoder->dictionary = 0;
    for (size_t row = 0; bits && row < count; row++)
        if (!misfits[row])
            encoder->bytes[row] = (tn_text){(const char *)&words[row], sizeof *words};
    hash_bytes(keys->bytes, count, ctx->seed, keys->hashes, keys->classes);
    return TN_OK;
}

static TN_VECTORISED void hash_no_key(tn_keys *keys, size_t count, uint64_t seed) {
    TN_EACH_IN_BATCH(row, count, keys->hashes[row] = scramble(seed));
    memset(keys->classes, 0, count);
}

static void mark_nulls(tn_key_encoder *encoder, const tn_column *column, size_t count, bool equal) {
    for (size_t first = 0; column->validity && first < count; first += 64) {
        const size_t rows = tn_min(count - first, 64);
        uint64_t valid = 0;
        memcpy(&valid, column->validity + first / 8, (rows + 7) / 8);
        for (uint64_t nulls = ~valid & UINT64_MAX >> (64 - rows); nulls; nulls &= nulls - 1) {
            const size_t row = first + (size_t)__builtin_ctzll(nulls);
            encoder->keys.classes[row] = equal ? TN_KEY_NULL_EQUAL : TN_KEY_NULL;
            encoder->keys.hashes[row] = scramble(equal ? 1 : ++encoder->nulls_seen);
        }
    }
}

tn_status tn_keys_encode(tn_context *ctx, tn_key_encoder *encoder, tn_schema schema,
                         const tn_column *columns, size_t count, bool nulls_equal) {
    tn_keys *keys = &encoder->keys;
    keys->bytes =
        schema.count == 1 && schema.fields->type != TN_INT64 ? columns->values : encoder->bytes;
    keys->integers = NULL;
    keys->coding = NULL;
    if (schema.count == 1) {
        if (schema.fields->type == TN_INT64)
            hash_integers(encoder, columns->values, count, ctx->seed);
        else if (columns->coding && columns->coding->values == columns->values)
            TN_TRY(hash_coded(ctx, encoder, columns->coding, count));
        else
            hash_bytes(keys->bytes, count, ctx->seed, keys->hashes, keys->classes);
        mark_nulls(encoder, columns, count, nulls_equal);
        return TN_OK;
    }
    if (!schema.count) return hash_no_key(keys, count, ctx->seed), TN_OK;
    TN_TRY(hash_parts(ctx, encoder, schema, columns, count));
    for (size_t part = 0; !nulls_equal && part < schema.count; part++)
        mark_nulls(encoder, &columns[part], count, false);
    return TN_OK;
}

void tn_keys_exclude_nulls(tn_key_encoder *encoder, const tn_column *column, size_t count) {
    mark_nulls(encoder, column, count, false);
}

void tn_key_encoder_free(tn_context *ctx, tn_key_encoder *encoder) {
    tn_buffer_free(ctx, &encoder->encoded);
    encoder->dictionary = 0;
}

/* The factors are the inverses of scramble's. */
static uint64_t unscramble(uint64_t word) {
    word ^= word >> 32;
    word *= 0xcfee444d8b59a89b;
    word ^= word >> 32;
    return word * 0xf1de83e19937733d;
}

uint64_t tn_short_key_of(const tn_context *ctx, uint64_t hash) {
    return unscramble(hash) ^ ctx->seed;
}

tn_text tn_key_part(const tn_context *ctx, tn_schema schema, uint64_t hash, uint8_t key_class,
                    tn_text bytes, size_t part, uint64_t *room) {
    if (key_class > TN_KEY_LONG) return tn_no_text();
    *room = tn_short_key_of(ctx, hash);
    if (key_class != TN_KEY_LONG) bytes = (tn_text){(const char *)room, key_class};
    if (schema.count == 1) return bytes;
    const unsigned bits = packed_bits(schema);
    if (bits && key_class == sizeof *room) {
        const uint64_t bias = UINT64_C(1) << (bits - 1);
        *room = (*room >> bits * (schema.count - 1 - part)) % (2 * bias) - bias;
        return bytes;
    }
    tn_text found = {bytes.data, 0};
    for (size_t i = 0; i <= part; i++) {
        const char *next = found.data + found.size;
        found = (uint8_t)*next == MARK_NULL ? (tn_text){next + 1, 0} : tn_get_sized(next);
    }
    return found;
}

TN_VECTORISED void tn_keys_widen_range(const tn_keys *keys, size_t first, size_t end,
                                       int64_t *least, int64_t *most) {
    const int64_t *integers = keys->integers;
    int64_t low = *least, high = *most;
    uint8_t any_null = 0;
    for (size_t row = first; row < end; row++) any_null |= keys->classes[row] ^ sizeof *integers;
    for (size_t row = first; !any_null && row < end; row++) {
        low = integers[row] < low ? integers[row] : low;
        high = integers[row] > high ? integers[row] : high;
    }
    for (size_t row = first; any_null && row < end; row++) {
        const int64_t is_null = -(int64_t)(keys->classes[row] != sizeof *integers),
                      key = integers[row] & ~is_null, as_low = key | (INT64_MAX & is_null),
                      as_high = key | (INT64_MIN & is_null);
        low = as_low < low ? as_low : low;
        high = as_high > high ? as_high : high;
    }
    *least = low;
    *most = high;
}

void tn_keys_drop_nulls(const tn_keys *keys, tn_selection *selection) {
    size_t kept = 0;
    for (size_t i = 0; i < selection->count; i++) {
        uint16_t row = selection->rows[i];
        selection->rows[kept] = row;
        kept += keys->classes[row] != TN_KEY_NULL;
    }
    selection->count = kept;
}

static TN_ALWAYS_INLINE void drop_repeats(const tn_keys *keys, const uint64_t *positions,
                                          uint64_t *counts, tn_selection *selection) {
    uint16_t latest[2 * TN_BATCH_ROWS] = {0}; /* by hash: one more than the row last seen */
    size_t kept = 0;
    for (size_t i = 0; i < selection->count; i++) {
        uint16_t row = selection->rows[i];
        uint16_t *slot = &latest[keys->hashes[row] % TN_COUNT(latest)];
        size_t other = *slot - (*slot != 0);
        bool repeat = keys->hashes[other] == keys->hashes[row] && *slot &&
                      keys->classes[other] == keys->classes[row] &&
                      (keys->classes[row] != TN_KEY_LONG ||
                       tn_long_keys_equal(keys->bytes[other], keys->bytes[row])) &&
                      (!positions || positions[other] < positions[row]);
        if (counts && repeat) counts[other] = tn_add_counts(counts[other], counts[row]);
        *slot = repeat ? *slot : (uint16_t)(row + 1);
        selection->rows[kept] = row;
        kept += !repeat;
    }
    selection->count = kept;
}

void tn_keys_drop_repeats(const tn_keys *keys, const uint64_t *positions, tn_selection *selection) {
    drop_repeats(keys, positions, NULL, selection);
}

void tn_keys_fold_repeats(const tn_keys *keys, uint64_t *counts, tn_selection *selection) {
    drop_repeats(keys, NULL, counts, selection);
}

tn_partitioner tn_partitioner_for(const tn_context *ctx, unsigned level, size_t count) {
    return (tn_partitioner){scramble(ctx->seed + level) | 1, count};
}
