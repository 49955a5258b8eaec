#include "io/parquet/load.h"

#include "base/block.h"
#include "base/text.h"

#include <stdlib.h>

#ifdef TN_WITH_MODULES
#include <dlfcn.h>
#include <limits.h>
#include <link.h>
#include <signal.h>
#include <unistd.h>

#define MODULE "tenon-parquet.so"
#define SPELLED(name) #name
#define SYMBOL(name) SPELLED(name)

/* The folder of the program or shared object that holds this code. */
static void find_own_folder(char folder[PATH_MAX]) {
    Dl_info about;
    struct link_map *object;
    bool is_shared = dladdr1(MODULE, &about, (void **)&object, RTLD_DL_LINKMAP) && *object->l_name;
    if (realpath(is_shared ? object->l_name : "/proc/self/exe", folder))
        *strrchr(folder, '/') = '\0';
    else
        *folder = '\0';
}

/* Leaves `failure` empty if there is no such file. A module is never unloaded. */
static const tn_parquet_module *open_module(const char *folder, const char *below,
                                            char failure[TN_MESSAGE_SIZE]) {
    char path[PATH_MAX];
    if (snprintf(path, sizeof path, "%s%s/" MODULE, folder, below) >= PATH_MAX ||
        access(path, F_OK) != 0)
        return NULL;
    void *library = dlopen(path, RTLD_LAZY);
    const tn_parquet_module *module = library ? dlsym(library, SYMBOL(TN_PARQUET_MODULE)) : NULL;
    if (!module && !*failure) snprintf(failure, TN_MESSAGE_SIZE, "%s", dlerror());
    return module;
}

static const tn_parquet_module *search(char failure[TN_MESSAGE_SIZE]) {
    const char *chosen = secure_getenv("TENON_PARQUET_DIR");
    if (chosen && *chosen) return open_module(chosen, "", failure);
    char own[PATH_MAX];
    find_own_folder(own);
    const char *const places[][2] = {
        {own, ""}, {own, "/../lib/tenon"}, {"/usr/local", "/lib/tenon"}, {"/usr", "/lib/tenon"}};
    const tn_parquet_module *module = NULL;
    for (size_t i = 0; !module && i < TN_COUNT(places); i++)
        module = open_module(places[i][0], places[i][1], failure);
    return module;
}

static struct {
    pthread_mutex_t lock; /* held by whoever has started a loader, until that has answered */
    tn_counter answers;
    const tn_parquet_module *module;
    char *failure;
} loading = {.lock = PTHREAD_MUTEX_INITIALIZER};

static void *load_and_stay(void *unused) {
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, NULL);
    const bool is_loaded = (loading.module = search(loading.failure));
    tn_counter_raise(&loading.answers);
    if (is_loaded)
        for (;;) pause();
    return unused;
}

/* Arrow's allocator, mimalloc 3.3, crashes once the thread that loaded it has ended. */
static const tn_parquet_module *find_module(char failure[TN_MESSAGE_SIZE]) {
    if (gettid() == getpid()) return search(failure);
    pthread_mutex_lock(&loading.lock);
    if (!loading.module) {
        const uint64_t answered = loading.answers.value;
        pthread_t thread;
        loading.failure = failure;
        const int error = tn_start_thread(&thread, load_and_stay, NULL);
        if (error) snprintf(failure, TN_MESSAGE_SIZE, "no thread: %s", strerror(error));
        if (!error) pthread_detach(thread), tn_counter_await(&loading.answers, answered + 1);
    }
    const tn_parquet_module *module = loading.module;
    pthread_mutex_unlock(&loading.lock);
    return module;
}
#else
static const tn_parquet_module *find_module(char failure[TN_MESSAGE_SIZE]) {
    snprintf(failure, TN_MESSAGE_SIZE, "this tenon was built with TENON_MODULES=OFF");
    return NULL;
}
#endif

static void fail_to_load(tn_context *ctx, const char *path, const char *failure) {
    static const char remedy[] = "run \"make parquet\" in tenon's source folder, or \"make parquet "
                                 "install\" for an installed tenon and for Python";
    if (!*failure)
        (void)tn_fail(ctx, "%s: Parquet is not turned on; %s", path, remedy);
    else
        (void)tn_fail(ctx, "%s: the Parquet module cannot be loaded (%s); %s", path, failure,
                      strstr(failure, "libstdc++") ? "start the process with LD_PRELOAD naming the "
                                                     "libstdc++.so.6 that lies beside libparquet"
                                                   : remedy);
}

const tn_parquet_module *tn_parquet_load(tn_context *ctx, const char *path) {
    static _Atomic(const tn_parquet_module *) loaded;
    char failure[TN_MESSAGE_SIZE] = "";
    if (ctx->limits.memory < TN_MIN_PARQUET_MEMORY) {
        (void)tn_fail_misuse(ctx, "%s: Parquet needs --memory %s or more, not %s", path,
                             tn_size_text(TN_MIN_PARQUET_MEMORY).text,
                             tn_size_text(ctx->limits.memory).text);
        return NULL;
    }
    const tn_parquet_module *module = loaded ? loaded : find_module(failure);
    if (!module) {
        fail_to_load(ctx, path, failure);
        return NULL;
    }
    loaded = module;
    if (!ctx->library_bytes && tn_charge(ctx, module->library_bytes) != TN_OK) return NULL;
    ctx->library_bytes = module->library_bytes;
    return module;
}

static void *allocate(void *ctx, size_t size) { return tn_block_new(ctx, size); }
static void release(void *ctx, void *block) { tn_block_free(ctx, block); }
static bool charge(void *ctx, size_t size) { return tn_charge(ctx, size) == TN_OK; }
static void refund(void *ctx, size_t size) { tn_refund(ctx, size); }

tn_parquet_memory tn_parquet_memory_of(tn_context *ctx, size_t most_idle) {
    return (tn_parquet_memory){ctx, allocate, release, charge, refund, most_idle};
}
