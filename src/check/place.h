/* place.h: where a row was read, in one number that rises with the rows. */
#ifndef TN_PLACE_H
#define TN_PLACE_H

#include "base/text.h"
#include "data/batch.h"

typedef int64_t tn_place;

/* The files that one input's rows came from. Zeroed but for the lock, it is empty. */
typedef struct {
    pthread_mutex_t lock;
    struct tn_place_file *newest;
    tn_arena arena;
} tn_place_files;

#define TN_PLACE_FILES_INIT                                                                        \
    { .lock = PTHREAD_MUTEX_INITIALIZER }

/* From any worker: writes the places of a batch that a tap sees. */
TN_CHECKED tn_status tn_find_places(tn_context *ctx, tn_place_files *files, size_t morsel,
                                    const tn_batch *batch, tn_place *places);
void tn_place_files_free(tn_context *ctx, tn_place_files *files);

typedef struct {
    const char *file;
    uint64_t line; /* 0 if the row was not read from text */
} tn_location;

/* `input` stands in for the file of a row that has none. */
tn_location tn_location_of(const tn_place_files *files, tn_place place, const char *input);

/* "a.csv:2", or without a line "a.csv". Of a long name it has the end. */
tn_phrase tn_location_text(tn_location location);

#endif
