/* parts.h: a typed table whose parts are read as Arrow streams, several at once. */
#ifndef TN_ARROW_PARTS_H
#define TN_ARROW_PARTS_H

#include "data/table.h"
#include "tenon_arrow.h"

typedef struct tn_arrow_parts tn_arrow_parts;
struct tn_arrow_parts {
    const char *name;
    const struct ArrowSchema *schema; /* a struct of all the columns */
    size_t count;                     /* of parts, in the order of their rows; each is a morsel */
    uint64_t rows;
    const double *widths; /* may be NULL: by column, the mean bytes of a value */
    size_t most_readers;  /* the parts that may be open at once; 0 for any number */
    /* On any worker, and any number of times. The arrays have only `columns`, which rise and may be
     * none. */
    tn_status (*open)(tn_arrow_parts *parts, size_t part, const size_t *columns, size_t count,
                      struct ArrowArrayStream *stream);
    void (*close)(tn_arrow_parts *parts);
};

/* The table lies in the context's arena. It closes `parts`, as does a failure. */
TN_CHECKED tn_status tn_arrow_parts_table(tn_context *ctx, tn_arrow_parts *parts, tn_table **table);

#endif
