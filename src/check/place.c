#include "check/place.h"

#include "base/utf8.h"

#include <inttypes.h>

#define LINE_BITS 36 /* the morsel's number is above them */

typedef struct tn_place_file {
    struct tn_place_file *older;
    const char *name;
    size_t first_morsel;
} place_file;

/* Workers are never far apart, so a file is among the newest few. */
static tn_status note_file(tn_context *ctx, tn_place_files *files, const char *name,
                           size_t morsel) {
    place_file *file = files->newest;
    for (unsigned i = 0; file && file->name != name; i++)
        file = i < ctx->limits.threads ? file->older : NULL;
    if (!file) {
        if (!(file = TN_NEW(ctx, &files->arena, place_file, 1))) return TN_FAILED;
        *file = (place_file){files->newest, name, morsel};
        files->newest = file;
    }
    file->first_morsel = tn_min(file->first_morsel, morsel);
    return TN_OK;
}

tn_status tn_find_places(tn_context *ctx, tn_place_files *files, size_t morsel,
                         const tn_batch *batch, tn_place *places) {
    batch->origin->find_lines(batch->origin, batch->count, (uint64_t *)places);
    for (size_t row = 0; row < batch->count; row++) places[row] += (tn_place)morsel << LINE_BITS;
    pthread_mutex_lock(&files->lock);
    tn_status status = note_file(ctx, files, batch->origin->name, morsel);
    pthread_mutex_unlock(&files->lock);
    return status;
}

void tn_place_files_free(tn_context *ctx, tn_place_files *files) {
    tn_arena_free(ctx, &files->arena);
    files->newest = NULL;
}

tn_location tn_location_of(const tn_place_files *files, tn_place place, const char *input) {
    const place_file *found = NULL;
    for (const place_file *file = files->newest; file; file = file->older)
        if (file->first_morsel <= (size_t)(place >> LINE_BITS) &&
            (!found || file->first_morsel > found->first_morsel))
            found = file;
    if (!found || !found->name) return (tn_location){input, 0};
    return (tn_location){found->name, (uint64_t)place & ((UINT64_C(1) << LINE_BITS) - 1)};
}

tn_phrase tn_location_text(tn_location location) {
    tn_phrase phrase;
    const size_t size = strlen(location.file), most = sizeof phrase.text - 32;
    const char *shown = location.file + size - tn_min(size, most);
    while (tn_continues_character(*shown)) shown++;
    int written = sprintf(phrase.text, "%s%s", size > most ? "..." : "", shown);
    if (location.line) sprintf(phrase.text + written, ":%" PRIu64, location.line);
    return phrase;
}
