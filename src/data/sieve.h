/* sieve.h: what is known of a column's values in those rows of a scan that are of any use.
 * A table may leave out the other rows, where that spares it reading. It need not. */
#ifndef TN_SIEVE_H
#define TN_SIEVE_H

#include "data/key.h"

typedef struct tn_sieve tn_sieve;
struct tn_sieve {
    size_t column;       /* of the table */
    bool is_ready;       /* if not, it says nothing */
    int64_t least, most; /* of integers; for any other column, those of the type */
    int32_t scale;       /* or of decimals, in units of this scale, if the table heeds those */
    /* From any worker: clears the flags of some of the values, given as keys, that are of no use.
     * May be NULL for integers. */
    void (*test)(const tn_sieve *sieve, const tn_keys *keys, size_t count, bool *passes);
    const tn_sieve *next;
};

#endif
