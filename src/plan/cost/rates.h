/* rates.h: the measured rates of the cost model, for the files that work costs out. */
#ifndef TN_RATES_H
#define TN_RATES_H

#include "join/join.h"

/* Nanoseconds for a row and for each of its bytes. Only their proportions matter. */
typedef struct {
    double row, byte;
} rate;

static const rate scan = {2, 0.12};
static const rate store = {12, 0.15};  /* into memory and the hash table */
static const rate probe = {3, 0};      /* with the table in cache */
static const rate probe_miss = {8, 0}; /* more, where it is not */
static const rate spill = {10, 0.35};  /* out and back */
static const rate sort = {18, 0.2};    /* in memory */
static const rate place = {5, 0};      /* in order, by counting */
static const rate place_text = {10, 0.05};
static const rate fetch = {500, 0.15}; /* from the system's cache */
static const rate test = {2, 0};       /* one step of an expression */
static const rate emit = {4, 0.12};

static const rate merge = {7, 0.05};    /* a row of either side, in a merge */
static const rate key_sort = {45, 0.2}; /* in memory, by bytes */
static const rate key_part = {3, 0};    /* of a composite key, made comparable */
static const rate order_key = {15, 0};  /* a part of a key of ORDER BY */
static const rate seek = {35, 0};       /* an outer row, among sorted bounds */
static const rate pair_test = {10, 0};
static const rate descent = {100, 0};     /* from a tree's root to above the leaves */
static const rate index_page = {1000, 0}; /* from the system's cache, and checked */
static const rate found_row = {6, 0.1};   /* parsed, compared and stored, once it has been read */
static const rate jump = {330, 0.07};     /* a read at another place, and the bytes between rows */

static inline double cost_of(rate of, double rows, double bytes) {
    return (of.row * rows + of.byte * bytes) / 1000;
}

static inline double share_beyond(double capacity, double needed) {
    return needed > capacity ? 1 - capacity / needed : 0;
}

/* How many times longer the work on an input's rows takes for its having too few morsels to keep
 * all workers busy. */
static inline double narrowness_of(const tn_operator *input) {
    const size_t threads = input->ctx->limits.threads, morsels = input->estimate.morsels;
    return morsels ? (double)threads / (double)tn_clamp(morsels - 1, 1, threads) : 1;
}

static inline double payload_width(const tn_join_spec *spec) {
    return tn_schema_width(tn_join_payload(spec, TN_LEFT)) +
           tn_schema_width(tn_join_payload(spec, TN_RIGHT));
}

#endif
