/* sifter.h: finds the rows of a Parquet table that a scan's sieves make it needless to read: whole
 * row groups by their statistics, and rows of the others by reading the sieves' columns first. */
#ifndef TN_PARQUET_SIFTER_H
#define TN_PARQUET_SIFTER_H

#include "data/table.h"
#include "io/parquet/cursor.h"

/* One worker's. */
typedef struct tn_sifter tn_sifter;

/* `cursor` reads the scan's columns. Leaves `*sifter` NULL if no sieve is of use. Whatever it is,
 * it is to be closed. */
TN_CHECKED tn_status tn_sifter_open(tn_arena *arena, const tn_table *table, const tn_sieve *sieves,
                                    tn_group_cursor *cursor, tn_sifter **sifter);
void tn_sifter_close(tn_sifter *self);

TN_CHECKED tn_status tn_sifter_judge(tn_sifter *self, const tn_row_group *group, bool *may_pass);

/* If few of the cursor's rows pass, picks those and lowers `*rows` to their number. */
TN_CHECKED tn_status tn_sifter_pick(tn_sifter *self, size_t *rows, tn_parquet_picks *picks);

#endif
