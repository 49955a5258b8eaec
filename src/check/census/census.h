/* census.h: counts the rows of each key, on one side of a join or on both, within its memory.
 * It is fed by taps, so what it finds does not depend on how the join is done, nor on the order in
 * which the rows come. */
#ifndef TN_CENSUS_H
#define TN_CENSUS_H

#include "check/place.h"
#include "plan/logical/logical.h"

/* Some rows and their key. */
typedef struct {
    tn_relation *rows; /* a scan or a watch; NULL for no rows */
    tn_exprs keys;     /* integers or text, as they are compared */
    tn_exprs shown;    /* the key for messages: integers or text too */
} tn_keyed_rows;

bool tn_shows_its_keys(const tn_keyed_rows *rows);

typedef struct {
    tn_keyed_rows sides[2];
    bool nulls_equal;
    bool is_placed;   /* it keeps where the first side's rows are, and shows the first one's key */
    bool only_totals; /* it counts the sides' rows, and nothing by key */
    bool is_incidental; /* should it fail, the query goes on without it */
} tn_census_settings;

typedef struct {
    uint64_t rows[2];     /* 0 in the first if there is no such key */
    tn_place first, last; /* in a placed census */
    tn_phrase text;
    bool is_empty;  /* in some part */
    char value[64]; /* of its first part; "" if that is longer */
} tn_counted_key;

typedef struct {
    uint64_t keys;          /* of the first side */
    uint64_t repeated_keys; /* in it */
    uint64_t matched[2];    /* rows whose key the other side has */
    /* In a placed census, the keys that come first among those that the first side has twice, that
     * only it has, and that both have. */
    tn_counted_key repeated, unmatched, shared;
    tn_counted_key busiest; /* of those that the second side has twice, that with most pairs */
} tn_findings;

typedef struct tn_census tn_census;

typedef struct {
    tn_tap tap;
    tn_census *census;
    _Atomic uint64_t rows, empty_keys;
} tn_census_side;

struct tn_census {
    tn_census_side sides[2];
    tn_census_settings settings;
    size_t memory; /* to be set before any row comes */
    /* If not NULL, is called on the thread that runs the query once all rows have come. */
    tn_status (*on_full)(void *listener);
    void *listener;
    bool is_resting; /* for now it counts only the sides' rows, and is never full */
    bool has_findings;
    tn_findings findings;
    tn_place_files files;
    struct tn_counting *counting;
};

/* What a census takes on the workers, beside its memory. */
static inline size_t tn_census_scratch(const tn_context *ctx) {
    return ctx->limits.threads * (128 * TN_KIB);
}

/* Before planning. Lasts as the query does, but is to be closed. NULL if memory ran out. */
tn_census *tn_census_new(tn_context *ctx, const tn_census_settings *settings);
void tn_census_close(tn_census *census); /* accepts NULL */

bool tn_census_is_full(const tn_census *census);

/* Whether the rows that have not come can be read now, without spoiling them for the plan. */
bool tn_census_can_read(const tn_census *census);

/* Reads the tables whose rows have not all come, if they can be. */
TN_CHECKED tn_status tn_census_read(tn_census *census);

/* After it has rested: forgets the rows that have come. */
void tn_census_begin_anew(tn_census *census);

/* Sets the findings if all rows have come, and frees the memory. */
TN_CHECKED tn_status tn_census_conclude(tn_census *census);

#endif
