/* main.c: runs each scenario once for each of its calls to the system, spoiling that call.
 *
 *     faults [SCENARIO [SWEEP [N]]]
 *
 * Of a run with many calls it spoils the first that each chain of callers makes, and a
 * seeded choice of the rest. With TENON_SEEDS above 1 it spoils every one, which takes minutes.
 */
#include "../engine/random.h"
#include "inputs.h"
#include "verdict.h"

#include <fcntl.h>
#include <ftw.h>
#include <signal.h>
#include <unistd.h>

#define PATIENCE 120 /* seconds until a run counts as hung */
#define MOST_COMPLAINTS 20
#define FEW_CALLS 400
#define RANDOM_CALLS 20
#define FILE_CALLS (OPEN_CALLS | READ_CALLS)

/* The input that is meddled with, and what it holds otherwise. */
static const char *victim;
static tn_text original;

static void overwrite(int flags, tn_text text) {
    int fd = open(victim, O_WRONLY | flags);
    REQUIRE(fd >= 0 && write(fd, text.data, text.size) == (ssize_t)text.size);
    close(fd);
}

/* Up to the end of a line, so that what is left would pass for a table. */
static size_t half(void) {
    const char *end = memrchr(original.data, '\n', original.size / 2);
    return end ? (size_t)(end + 1 - original.data) : original.size / 2;
}

static void shrink(void) { REQUIRE(truncate(victim, (off_t)half()) == 0); }
static void grow(void) { overwrite(O_APPEND, tn_text_after(original, half())); }

/* The same header and size, but the halves of the rows in each other's place. */
static void write_rotated(int flags) {
    const char *end = memchr(original.data, '\n', half());
    const size_t header = end ? (size_t)(end + 1 - original.data) : 0;
    char *bytes = malloc(original.size);
    REQUIRE(bytes);
    char *to = mempcpy(bytes, original.data, header);
    to = mempcpy(to, original.data + half(), original.size - half());
    memcpy(to, original.data + header, half() - header);
    overwrite(flags, (tn_text){bytes, original.size});
    free(bytes);
}

static void rewrite(void) { write_rotated(0); }

static void rewrite_longer(void) {
    rewrite();
    grow();
}

static void replace(void) {
    REQUIRE(unlink(victim) == 0 && close(creat(victim, 0600)) == 0);
    rewrite();
}

static void restore(void) {
    write_file(victim, original);
    renew_index(victim);
}

static const struct sweep {
    const char *name;
    fault how;
} sweeps[] = {
    {"once", {ALL_CALLS, .effect = FAIL_ONCE}},
    {"persistent", {ALL_CALLS, .effect = FAIL_FROM_THEN_ON}},
    {"short", {READ_CALLS | WRITE_CALLS, .effect = CUT_SHORT}},
    {"shrink", {FILE_CALLS, .effect = MEDDLE, .meddle = shrink}},
    {"grow", {FILE_CALLS, .effect = MEDDLE, .meddle = grow}},
    {"rewrite", {FILE_CALLS, .effect = MEDDLE, .meddle = rewrite}},
    {"rewrite-longer", {FILE_CALLS, .effect = MEDDLE, .meddle = rewrite_longer}},
    {"replace", {FILE_CALLS, .effect = MEDDLE, .meddle = replace}},
};

static char trial_name[128];
static size_t trials, complaints;

static void name_the_trial(int signal_number) {
    const char *parts[] = {trial_name, signal_number == SIGALRM ? " hangs, at " : " crashes, at ",
                           spoiled_function(), "\n"};
    disarm();
    for (size_t i = 0; i < TN_COUNT(parts); i++)
        if (write(STDERR_FILENO, parts[i], strlen(parts[i])) < 0) break;
    raise(signal_number);
}

static void complain(const outcome *seen, const char *complaint) {
    if (!complaint || ++complaints > MOST_COMPLAINTS) return;
    fprintf(stderr, "%s, at %s: %s (status %d: %s)\n", trial_name, spoiled_function(), complaint,
            seen->status, seen->message);
}

static bool is_first_of_its_site(const uint64_t *sites, size_t nth) {
    size_t before = nth - 1;
    while (before && sites[before] != sites[nth]) before--;
    return !before;
}

static bool is_chosen(const uint64_t *sites, size_t count, size_t nth) {
    static uint64_t random = 1;
    const char *seeds = getenv("TENON_SEEDS");
    return count <= FEW_CALLS || (seeds && strtol(seeds, NULL, 10) > 1) ||
           is_first_of_its_site(sites, nth) || random_below(&random, count) < RANDOM_CALLS;
}

static void run_sweep(const scenario *what, const struct sweep *sweep, const outcome *right,
                      size_t only) {
    const output_files *earlier = what->has_new_outputs ? NULL : &right->after;
    fault how = sweep->how;
    outcome changed = *right;
    if (how.meddle) {
        how.meddle();
        changed = run_trial(what, (fault){0}, earlier, false);
        restore();
    }
    static uint64_t sites[MOST_CALLS];
    const size_t count =
        run_trial(what, (fault){how.kinds, .sites = sites}, earlier, false).fault.calls;
    REQUIRE(count < MOST_CALLS);
    for (how.nth = 1; how.nth <= count; how.nth++) {
        if (only ? how.nth != only : !is_chosen(sites, count, how.nth)) continue;
        trials++;
        snprintf(trial_name, sizeof trial_name, "%s %s %zu", what->name, sweep->name, how.nth);
        alarm(PATIENCE);
        const outcome seen = run_trial(what, how, earlier, false);
        const char *cause = how.meddle ? "while it was being" : seen.fault.cause;
        if (complaint_about(&seen, &changed, cause))
            complain(&seen, complaint_about(&seen, right, cause));
        if (how.meddle) restore();
    }
}

static void run_scenario(const scenario *what, const char *only_sweep, size_t only) {
    snprintf(trial_name, sizeof trial_name, "%s", what->name);
    /* This run also has the libraries take what they keep for good. */
    const outcome analyzed = run_trial(what, (fault){0}, NULL, what->plan != NULL);
    scenario quiet = *what;
    quiet.plan = NULL;
    const outcome right = run_trial(&quiet, (fault){0}, NULL, false);
    if (!analyzed.follows_plan) complain(&analyzed, "it does not have the plan that it is to test");
    if (right.status != what->status) return complain(&right, "it fails without a fault");
    if ((victim = what->meddled)) original = read_file(victim);
    for (const struct sweep *sweep = sweeps; sweep < sweeps + TN_COUNT(sweeps); sweep++)
        if ((!only_sweep || strcmp(only_sweep, sweep->name) == 0) && (victim || !sweep->how.meddle))
            run_sweep(&quiet, sweep, &right, only);
    if (victim) free((void *)original.data);
}

static int remove_one(const char *path, const struct stat *about, int type, struct FTW *place) {
    (void)about, (void)type, (void)place;
    return remove(path);
}

static void expect_complaint(const outcome *seen, const outcome *right, const char *words) {
    const char *complaint = complaint_about(seen, right, "memory");
    REQUIRE(complaint && strstr(complaint, words));
}

static void *volatile lost;

static void leak_block(void) { REQUIRE((lost = malloc(1))); }
static void leak_descriptor(void) { REQUIRE(dup(STDERR_FILENO) >= 0); }
static void leave_file(void) { write_file(".stray", tn_text_of("")); }
static void damage_file(void) { write_file("out.csv", tn_text_of("torn")); }

/* Has a run do each thing that is forbidden, to see that it is caught. */
static void test_the_verdict(void) {
    scenario what = {.command = "join --input=l.csv --input=r.csv --output=out.csv"};
    const outcome right = run_trial(&what, (fault){0}, NULL, false);
    what.command = "join --input=l.csv --input=third.csv --output=out.csv";
    expect_complaint((outcome[]){run_trial(&what, (fault){0}, NULL, false)}, &right, "is wrong");
    what.command = "join --input=l.csv --input=missing.csv --output=out.csv";
    const struct {
        void (*deed)(void);
        const char *words;
    } misdeeds[] = {{leak_block, "heap"},
                    {leak_descriptor, "descriptor"},
                    {leave_file, "stray"},
                    {damage_file, "earlier file"},
                    {NULL, "cause"}};
    for (size_t i = 0; i < TN_COUNT(misdeeds); i++) {
        const fault how = {READ_CALLS, misdeeds[i].deed != NULL, MEDDLE,
                           .meddle = misdeeds[i].deed};
        expect_complaint((outcome[]){run_trial(&what, how, &right.after, false)}, &right,
                         misdeeds[i].words);
    }
}

int main(int count, char **words) {
    char folder[] = "/dev/shm/tenon-faults-XXXXXX";
    REQUIRE(mkdtemp(folder) && chdir(folder) == 0);
    const int fatal[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT, SIGALRM};
    for (size_t i = 0; i < TN_COUNT(fatal); i++) sysv_signal(fatal[i], name_the_trial);
    make_inputs();
    begin_trials();
    test_the_verdict();
    for (const scenario *what = scenarios; what->name; what++)
        if (count < 2 || strcmp(words[1], what->name) == 0)
            run_scenario(what, count > 2 ? words[2] : NULL,
                         count > 3 ? strtoul(words[3], NULL, 10) : 0);
    fprintf(stderr, "%zu runs, %zu complaints\n", trials, complaints);
    REQUIRE(nftw(folder, remove_one, 1, FTW_DEPTH | FTW_PHYS) == 0);
    return complaints != 0;
}
