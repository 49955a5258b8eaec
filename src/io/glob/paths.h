/* paths.h: the files that a pattern stands for. */
#ifndef TN_GLOB_PATHS_H
#define TN_GLOB_PATHS_H

#include "base/context.h"

typedef struct {
    const char **items;
    size_t count;
} tn_paths;

/* Whether `path` has wildcards, and is not itself the name of a file. */
bool tn_is_glob(const char *path);

/* At least one, sorted by their bytes, without directories and index files. They last as the query
 * does. */
TN_CHECKED tn_status tn_glob_paths(tn_context *ctx, const char *pattern, tn_paths *paths);

#endif
