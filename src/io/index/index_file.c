#include "io/index/index_file.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#define LONGEST_NAME 64

/* What was found for one first column. It is kept, so that each note is made once. */
typedef struct tn_index_file {
    struct tn_index_file *next;
    size_t columns[TN_TREE_COLUMNS];
    const char *path;
    tn_tree tree; /* without columns if there is no index to use */
    unsigned matching;
    bool misfit_is_noted;
} index_file;

typedef struct {
    tn_index index;
    size_t keys[TN_TREE_COLUMNS];
} offered_index;

const char *tn_index_path(const tn_indexed_file *file, size_t column) {
    char name[LONGEST_NAME + 1];
    snprintf(name, sizeof name, "%s", file->table->columns[column].name);
    for (char *at = name; *at; at++)
        if (isascii(*at) && !isalnum(*at) && *at != '-') *at = '_';
    return tn_arena_printf(file->ctx, &file->ctx->arena, "%s.%s.tenon-index", file->table->name,
                           name);
}

/* Reads the header. Says what keeps the index from being used, or NULL. */
static const char *examine(const tn_indexed_file *file, index_file *found) {
    struct stat own, about;
    if (found->tree.fd < 0 || fstat(found->tree.fd, &own) != 0 || fstat(file->fd, &about) != 0)
        return "cannot be read";
    /* Whoever writes an index decides which rows are found. */
    if (own.st_uid != geteuid() && own.st_uid != about.st_uid && own.st_uid != 0)
        return "belongs neither to you nor to the file's owner";
    tn_index_subject subject;
    switch (tn_index_header_read(found->tree.fd, (uint64_t)own.st_size, &subject, &found->tree)) {
    case TN_HEADER_DAMAGED: return "is damaged";
    case TN_HEADER_NEWER: return "has the format of a later version of tenon";
    case TN_HEADER_SOUND: break;
    }
    if (!tn_stamps_equal(subject.stamp, tn_stamp_of(&about)))
        return "is stale: the file has changed";
    if (memcmp(&subject.reading, &file->reading, sizeof subject.reading) != 0)
        return "is unsuitable: it was built with other options";
    if (subject.columns[0] != found->columns[0]) return "is unsuitable: it is on another column";
    found->matching = subject.matching;
    for (size_t i = 1; i < subject.column_count; i++) found->columns[i] = subject.columns[i];
    return NULL;
}

/* NULL if memory ran out. */
static index_file *look_at(tn_indexed_file *file, size_t column) {
    tn_context *ctx = file->ctx;
    index_file *found = file->looked_at;
    while (found && found->columns[0] != column) found = found->next;
    if (found) return found;
    const char *path = tn_index_path(file, column);
    if (!path || !(found = TN_NEW(ctx, &ctx->arena, index_file, 1))) return NULL;
    *found = (index_file){.next = file->looked_at, .columns = {column}, .path = path};
    file->looked_at = found;
    found->tree.fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (found->tree.fd < 0 && errno != EACCES) return found;
    const char *fault = examine(file, found);
    if (!fault) return found;
    found->tree.column_count = 0;
    tn_remark(ctx, "the index %s %s; scanning instead (tenon index builds it again)", path, fault);
    return found;
}

static tn_status load(tn_index *index, size_t memory, const tn_tree **tree) {
    (void)memory;
    *tree = index->tree;
    return TN_OK;
}

static void note_misfit(const tn_indexed_file *file, index_file *found, tn_index_key key) {
    if (found->misfit_is_noted) return;
    found->misfit_is_noted = true;
    if (found->matching != key.matching) {
        tn_remark(file->ctx,
                  "the index %s is unsuitable: it was built for another --match; scanning instead",
                  found->path);
        return;
    }
    tn_remark(
        file->ctx,
        "the index %s is unsuitable: it goes by spelling, and \"%s\" is compared by value but "
        "has spellings such as 1.0 or 01; scanning instead",
        found->path, file->table->columns[found->columns[0]].name);
}

tn_status tn_indexed_file_open(tn_indexed_file *file, const tn_index_key *keys, size_t count,
                               tn_index **index) {
    *index = NULL;
    for (size_t i = 0; i < count; i++) {
        index_file *found = look_at(file, keys[i].column);
        if (!found) return TN_FAILED;
        const tn_tree *tree = &found->tree;
        if (!tree->column_count) continue;
        offered_index *offer = TN_NEW(file->ctx, &file->ctx->arena, offered_index, 1);
        if (!offer) return TN_FAILED;
        size_t used =
            tn_leading_keys((tn_index_columns){found->columns, tree->column_count, found->matching},
                            tree->respelled, keys, count, offer->keys);
        if (!used) note_misfit(file, found, keys[i]);
        if (used <= (*index ? (*index)->key_count : 0)) continue;
        offer->index =
            (tn_index){.name = found->path, .key_count = used, .keys = offer->keys, .load = load};
        offer->index.tree = tree;
        tn_index_describe(*index = &offer->index, tree);
    }
    return TN_OK;
}

void tn_indexed_file_close(tn_indexed_file *file) {
    for (; file->looked_at; file->looked_at = file->looked_at->next)
        if (file->looked_at->tree.fd >= 0) close(file->looked_at->tree.fd);
}
