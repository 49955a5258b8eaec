#include "verdict.h"

#include <string.h>

static bool are_same(const output_files *a, const output_files *b) {
    return memcmp(a, b, sizeof *a) == 0;
}

static bool holds(const output_files *files, const output_file *file) {
    for (size_t i = 0; i < files->count; i++)
        if (memcmp(&files->items[i], file, sizeof *file) == 0) return true;
    return false;
}

/* Files beside the result are completed before it, so a run that fails may leave those whole. */
static bool spares_earlier_files(const outcome *seen, const outcome *right) {
    for (const output_file *file = seen->after.items; file < seen->after.items + seen->after.count;
         file++) {
        const bool is_result = strncmp(file->name, "out.", strlen("out.")) == 0;
        if (!holds(&seen->before, file) && (is_result || !holds(&right->after, file))) return false;
    }
    return seen->after.count == seen->before.count;
}

static const char *leak_in(holdings leaked) {
    if (leaked.blocks) return "a block of the heap is leaked";
    if (leaked.mapped_bytes) return "a mapping is leaked";
    if (leaked.handles) return "a stream, conversion or glob is not closed";
    if (leaked.threads) return "a thread is not joined";
    return leaked.descriptors ? "a descriptor is leaked" : NULL;
}

const char *complaint_about(const outcome *seen, const outcome *right, const char *cause) {
    const char *leak = leak_in(seen->leaked);
    if (leak) return leak;
    if (seen->status == TENON_OK) {
        if (right->status != TENON_OK) return "it succeeds, and should not";
        if (seen->after.count > right->after.count) return "a stray file is left";
        bool is_right = are_same(&seen->after, &right->after) && seen->printed == right->printed;
        return is_right ? NULL : "the result is wrong";
    }
    if (seen->after.count > seen->before.count) return "a stray file is left";
    if (!spares_earlier_files(seen, right)) return "an earlier file is changed by a run that fails";
    if (seen->status == right->status && strcmp(seen->message, right->message) == 0) return NULL;
    if (seen->status != TENON_FAILED) return "the status is wrong";
    return cause && strstr(seen->message, cause) ? NULL : "the message does not name the cause";
}
