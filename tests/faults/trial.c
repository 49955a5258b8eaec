#include "trial.h"

#include "arrow_rows.h"
#include "base/bytes.h"
#include "inputs.h"

#include <dirent.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#define MOST_WORDS 16
#define PIPE_BYTES (1 << 20)

static char input_names[32][64];
static size_t input_count;

static bool is_input(const char *name) {
    for (size_t i = 0; i < input_count; i++)
        if (strcmp(input_names[i], name) == 0) return true;
    return false;
}

void begin_trials(void) {
    DIR *folder = opendir(".");
    REQUIRE(folder);
    for (struct dirent *entry; (entry = readdir(folder)); input_count++) {
        REQUIRE(input_count < TN_COUNT(input_names));
        snprintf(input_names[input_count], sizeof *input_names, "%.60s", entry->d_name);
    }
    closedir(folder);
}

static uint64_t digest_of(const char *path, bool is_unordered) {
    const tn_text file = read_file(path);
    REQUIRE(file.data);
    uint64_t sum = 0;
    for (tn_text rest = file; rest.size;) {
        const char *end = is_unordered ? memchr(rest.data, '\n', rest.size) : NULL;
        const size_t size = end ? (size_t)(end + 1 - rest.data) : rest.size;
        sum += tn_hash_bytes((tn_text){rest.data, size}, 0);
        rest = tn_text_after(rest, size);
    }
    free((void *)file.data);
    return sum;
}

static int by_name(const void *a, const void *b) {
    return strcmp(((const output_file *)a)->name, ((const output_file *)b)->name);
}

static output_files list_outputs(const scenario *what) {
    output_files found = {0};
    DIR *folder = opendir(".");
    REQUIRE(folder);
    for (struct dirent *entry; (entry = readdir(folder));) {
        if (is_input(entry->d_name)) continue;
        REQUIRE(found.count < MOST_OUTPUTS);
        output_file *file = &found.items[found.count++];
        snprintf(file->name, sizeof file->name, "%.60s", entry->d_name);
        file->digest = digest_of(file->name, what->is_unordered);
    }
    closedir(folder);
    qsort(found.items, found.count, sizeof *found.items, by_name);
    return found;
}

typedef struct {
    const char *name, *value;
    struct ArrowArrayStream stream; /* if the word is such an input */
} word;

typedef struct {
    char text[1024];
    const char *verb;
    word words[MOST_WORDS];
    size_t count;
    arrow_rows inputs[2], result;
} command;

static bool is(const char *text, const char *expected) { return strcmp(text, expected) == 0; }

static void parse(command *self, const char *text, bool analyzes) {
    snprintf(self->text, sizeof self->text, "%s%s%s --temp-dir=.", text,
             strstr(text, "--threads") ? "" : " --threads=1", analyzes ? " --analyze" : "");
    self->verb = self->text;
    arrow_rows *rows = self->inputs;
    for (char *end = strstr(self->text, " --"); end;) {
        *end = '\0';
        char *rest = end + strlen(" --");
        if ((end = strstr(rest, " --"))) *end = '\0';
        REQUIRE(self->count < MOST_WORDS);
        word *next = &self->words[self->count++];
        next->name = strsep(&rest, "=");
        next->value = rest;
        if (!is(next->name, "stream") && !is(next->name, "frame")) continue;
        load_rows(next->value, rows);
        next->stream = stream_of(rows++);
    }
}

static tenon_status give(tenon_query *query, word *one) {
    if (one->stream.release)
        return tenon_add_stream(query, (char[]){*one->value, '\0'}, &one->stream,
                                is(one->name, "frame"));
    return is(one->name, "input") ? tenon_add_input(query, one->value)
                                  : tenon_set(query, one->name, one->value);
}

static void drop_note(void *data, const char *note) { (void)data, (void)note; }

static tenon_status run(const scenario *what, command *self, outcome *seen) {
    tenon_query *query = is(self->verb, "join")  ? tenon_query_new()
                         : is(self->verb, "sql") ? tenon_sql_new()
                                                 : tenon_index_new();
    if (!query) return strcpy(seen->message, "no memory for a query"), TENON_FAILED;
    tenon_on_note(query, drop_note, NULL);
    tenon_status status = TENON_OK;
    for (size_t i = 0; status == TENON_OK && i < self->count; i++)
        status = give(query, &self->words[i]);
    struct ArrowArrayStream result = {0};
    if (status == TENON_OK)
        status = what->gives_stream ? tenon_stream(query, &result) : tenon_run(query);
    if (status != TENON_OK)
        snprintf(seen->message, sizeof seen->message, "%s", tenon_message(query));
    if (result.release)
        status = collect_rows(&result, &self->result, seen->message, sizeof seen->message);
    const char *plan = tenon_plan_text(query);
    seen->follows_plan = !what->plan || (plan && strstr(plan, what->plan));
    if (plan && !seen->follows_plan) fputs(plan, stderr);
    tenon_query_free(query);
    return status;
}

static void replace_descriptor(int old, int fd) {
    REQUIRE(fd >= 0 && dup2(fd, old) == old);
    close(fd);
}

static void pipe_in(const char *path) {
    const tn_text text = read_file(path);
    int ends[2];
    REQUIRE(pipe(ends) == 0 && fcntl(ends[1], F_SETPIPE_SZ, PIPE_BYTES) >= (int)text.size);
    REQUIRE(write(ends[1], text.data, text.size) == (ssize_t)text.size);
    close(ends[1]);
    replace_descriptor(STDIN_FILENO, ends[0]);
    free((void *)text.data);
}

outcome run_trial(const scenario *what, fault how, const output_files *earlier, bool analyzes) {
    outcome seen = {0};
    for (size_t i = 0; earlier && i < earlier->count; i++)
        write_file(earlier->items[i].name, tn_text_of("as it was\n"));
    seen.before = list_outputs(what);
    if (what->piped) pipe_in(what->piped);
    replace_descriptor(STDOUT_FILENO, memfd_create("printed", 0));

    const holdings before = current_holdings();
    command self = {0};
    parse(&self, what->command, analyzes);
    how.lacks_unnamed_files = what->lacks_unnamed_files;
    arm(how);
    seen.status = run(what, &self, &seen);
    seen.fault = disarm();
    for (word *one = self.words; one < self.words + self.count; one++)
        if (one->stream.release) one->stream.release(&one->stream);
    if (what->gives_stream && seen.status == TENON_OK) save_rows(&self.result, "out.csv");
    const holdings after = current_holdings();
    seen.leaked = (holdings){after.blocks - before.blocks, after.mapped_bytes - before.mapped_bytes,
                             after.handles - before.handles, after.threads - before.threads,
                             after.descriptors - before.descriptors};

    seen.printed = digest_of("/proc/self/fd/1", what->is_unordered);
    seen.after = list_outputs(what);
    for (size_t i = 0; i < seen.after.count; i++) unlink(seen.after.items[i].name);
    return seen;
}
