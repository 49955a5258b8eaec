/* unique.h: keeps keys unique.
 * The proof is a grouping of the whole table, which spills like any other. So that small inserts
 * need not each pay for one, a table that gets them has a Bloom filter of its keys: if that knows
 * none of the new keys, they are unique. Keys that were taken back stay in it, to no harm. */
#ifndef TN_SESSION_UNIQUE_H
#define TN_SESSION_UNIQUE_H

#include "session/tables/catalog.h"

/* Puts rows that have the table's columns through one index's filter. */
typedef struct tn_key_watch tn_key_watch;

/* NULL if memory ran out. */
tn_key_watch *tn_key_watch_new(tn_session *session, const tn_entry *entry,
                               tn_declared_index *index);
TN_CHECKED tn_status tn_key_watch_see(tn_key_watch *self, unsigned worker, const tn_batch *batch);
void tn_key_watch_free(tn_key_watch *self);

/* Once the rows that were seen are in the table: fails if a key is there twice. `file` is where
 * they came from, or NULL. */
TN_CHECKED tn_status tn_key_watch_conclude(tn_key_watch *self, const char *file);

/* The same for a new index. */
TN_CHECKED tn_status tn_check_new_index(tn_session *session, const tn_entry *entry,
                                        const tn_declared_index *index);

#endif
