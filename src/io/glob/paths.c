#include "io/glob/paths.h"

#include "base/path.h"

#include <errno.h>
#include <glob.h>
#include <stdlib.h>
#include <sys/stat.h>

bool tn_is_glob(const char *path) {
    struct stat about;
    return strpbrk(path, "*?[") && lstat(path, &about) != 0;
}

/* A directory that cannot be read would make rows vanish. */
static int is_fatal(const char *path, int error) {
    (void)path;
    return error != ENOENT && error != ENOTDIR;
}

static int compare_paths(const void *a, const void *b) {
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

static tn_status keep_files(tn_context *ctx, const glob_t *found, tn_paths *paths) {
    if (!(paths->items = TN_NEW(ctx, &ctx->arena, const char *, found->gl_pathc))) return TN_FAILED;
    for (size_t i = 0; i < found->gl_pathc; i++) {
        tn_text path = tn_text_of(found->gl_pathv[i]);
        if (tn_strip_extension(&path, "/") || tn_strip_extension(&path, ".tenon-index")) continue;
        if (!(paths->items[paths->count++] = tn_arena_string(ctx, &ctx->arena, path)))
            return TN_FAILED;
    }
    qsort(paths->items, paths->count, sizeof *paths->items, compare_paths);
    return TN_OK;
}

tn_status tn_glob_paths(tn_context *ctx, const char *pattern, tn_paths *paths) {
    *paths = (tn_paths){0};
    if (strstr(pattern, "**"))
        return tn_fail_misuse(
            ctx, "%s: ** is not supported; give a * for each level, as in */*/*.csv", pattern);
    glob_t found = {0};
    int result = glob(pattern, GLOB_MARK | GLOB_NOSORT | GLOB_TILDE, is_fatal, &found);
    tn_status status = result == 0              ? keep_files(ctx, &found, paths)
                       : result == GLOB_NOMATCH ? TN_OK
                                                : tn_fail(ctx, "%s: cannot list the files: %s",
                                                          pattern, strerror(errno));
    globfree(&found);
    TN_TRY(status);
    return paths->count ? TN_OK : tn_fail(ctx, "%s: no file matches this pattern", pattern);
}
