/* sifter.h: finds the rows of a Parquet table that a scan's sieves make it needless to read: whole
 * row groups by their statistics, and stretches of the others by reading the sieves' columns first.
 */
#ifndef TN_PARQUET_SIFTER_H
#define TN_PARQUET_SIFTER_H

#include "io/parquet/cursor.h"
#include "io/parquet/scan.h"

/* One worker's. */
typedef struct tn_sifter tn_sifter;

/* `wanted` reads the scan's own columns. Leaves `*sifter` NULL if no sieve is of use. Whatever it
 * is, it is to be closed. */
TN_CHECKED tn_status tn_sifter_open(tn_arena *arena, const tn_parquet_table *table,
                                    const tn_sieve *sieves, const tn_group_cursor *wanted,
                                    tn_sifter **sifter);
void tn_sifter_close(tn_sifter *self);

/* Narrows some of a group's rows to their first stretch that must be read, or to none at their end.
 */
TN_CHECKED tn_status tn_sifter_narrow(tn_sifter *self, const tn_row_group *group, uint64_t *first,
                                      uint64_t *end);

#endif
