/* stream.h: the two ends of a pipeline.
 * A source is cut into morsels, and a worker takes one morsel at a time all the way to the sink.
 * The stream's order is that of its morsels, then of the rows in each. */
#ifndef TN_STREAM_H
#define TN_STREAM_H

#include "data/batch.h"

typedef struct tn_sink tn_sink;
struct tn_sink {
    /* `worker` has taken the next morsel. Calls come one at a time, in order. May be NULL. */
    void (*begin)(tn_sink *sink, unsigned worker);
    /* Runs on any worker, and may wait for earlier morsels. The batch is borrowed until the call
     * returns. TN_STOP ends the pipeline early. */
    tn_status (*push)(tn_sink *sink, unsigned worker, const tn_batch *batch);
    /* Follows every begin, also after a failure, so nobody waits for ever. May be NULL. */
    tn_status (*end)(tn_sink *sink, unsigned worker);
};

static inline void tn_sink_begin(tn_sink *sink, unsigned worker) {
    if (sink->begin) sink->begin(sink, worker);
}

static inline TN_CHECKED tn_status tn_sink_end(tn_sink *sink, unsigned worker) {
    return sink->end ? sink->end(sink, worker) : TN_OK;
}

typedef struct tn_source tn_source;
struct tn_source {
    /* Gives `worker` the next morsel, if there is one. Calls come one at a time. */
    tn_status (*claim)(tn_source *source, unsigned worker, bool *claimed);
    /* Pushes the rows of the morsel that `worker` claimed. Follows every claim. */
    tn_status (*produce)(tn_source *source, unsigned worker, tn_sink *sink);
    void (*close)(tn_source *source); /* for sources that a table opened */
    size_t workers;                   /* the most that are of use */
    /* Work for later morsels, from a worker that has none and is about to claim. May be NULL. */
    void (*tend)(tn_source *source);
};

#endif
