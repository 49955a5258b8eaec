/* operator.h: a node of a plan that can run.
 * An operator is only a description. All that a run needs is acquired and released within it. */
#ifndef TN_OPERATOR_H
#define TN_OPERATOR_H

#include "data/table.h"

typedef struct {
    double rows;
    size_t morsels;
    bool is_guess; /* nothing is known of the size: a pipe */
} tn_estimate;

typedef struct tn_operator tn_operator;
struct tn_operator {
    /* Pushes all rows into `sink`. Called by the thread that runs the query, never by a task. */
    tn_status (*run)(const tn_operator *self, tn_sink *sink);
    tn_context *ctx;
    tn_schema schema;
    tn_estimate estimate;
    bool repeatable; /* a second run is cheap, and gives the same rows */
};

/* Takes all of a source's morsels to the sink, on as many workers as are of use. */
TN_CHECKED tn_status tn_pump(tn_context *ctx, tn_source *source, tn_sink *sink);

/* The start of a sink that passes morsels on to `next`, one for one. */
typedef struct {
    tn_sink sink;
    tn_sink *next;
} tn_stage;

tn_stage tn_stage_of(tn_status (*push)(tn_sink *, unsigned, const tn_batch *), tn_sink *next);

#endif
