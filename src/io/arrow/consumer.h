/* consumer.h: whoever takes a result as Arrow arrays. */
#ifndef TN_ARROW_CONSUMER_H
#define TN_ARROW_CONSUMER_H

#include "base/common.h"
#include "tenon_arrow.h"

/* Both functions take what they are given over, also on failure. */
typedef struct tn_arrow_consumer tn_arrow_consumer;
struct tn_arrow_consumer {
    tn_status (*begin)(tn_arrow_consumer *consumer, struct ArrowSchema *schema);
    /* Struct arrays in order, one call at a time, on any worker. It may wait, and with TN_STOP it
     * ends the query early. */
    tn_status (*take)(tn_arrow_consumer *consumer, struct ArrowArray *array);
    bool wants_small_arrays; /* which are made within the cache, and so sooner */
    bool drops_dictionaries; /* so their length is no reason for long arrays */
    /* What it has set aside for each worker: to collect an array in, and as much to park arrays;
     * and for entries, with which a column of text may come as in io/arrow/coder.h. */
    size_t array_bytes, coding_bytes;
};

#endif
