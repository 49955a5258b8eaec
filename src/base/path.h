/* path.h: what a file's name says. */
#ifndef TN_PATH_H
#define TN_PATH_H

#include "base/common.h"

#include <strings.h>

/* These take an extension, in any case, off the end of `name`, and return whether it was there. */
static inline bool tn_strip_extension(tn_text *name, const char *extension) {
    size_t size = strlen(extension);
    bool found =
        name->size >= size && strncasecmp(name->data + name->size - size, extension, size) == 0;
    if (found) name->size -= size;
    return found;
}

static inline bool tn_strip_gzip(tn_text *name) { return tn_strip_extension(name, ".gz"); }

static inline bool tn_strip_zstd(tn_text *name) {
    return tn_strip_extension(name, ".zst") || tn_strip_extension(name, ".zstd");
}

/* "orders" for "data/orders.csv.gz". */
static inline tn_text tn_stem_of(const char *path) {
    const char *slash = strrchr(path, '/');
    tn_text name = tn_text_of(slash ? slash + 1 : path), bare = name;
    if ((tn_strip_gzip(&bare) || tn_strip_zstd(&bare)) && bare.size) name = bare;
    const char *dot = memrchr(name.data, '.', name.size);
    return dot && dot > name.data ? (tn_text){name.data, (size_t)(dot - name.data)} : name;
}

#endif
