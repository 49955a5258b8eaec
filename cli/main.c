/* main.c: the tenon command. It turns arguments into calls of the library, and prints its answers.
 */
#include "commands.h"
#include "completion.h"
#include "help.h"
#include "interrupt.h"
#include "manual.h"
#include "progress_bar.h"
#include "prompt.h"
#include "tenon.h"

#include <errno.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

static bool is(const char *argument, const char *word) { return strcmp(argument, word) == 0; }

static void say(void *unused, const char *text) {
    (void)unused;
    fprintf(stderr, "tenon: %s\n", text);
}

static void report(const tenon_query *query) {
    say(NULL, tenon_message(query));
    fputs(tenon_place(query), stderr);
}

/* The one that `word` names, up to any "="; or NULL. */
static const tenon_option *option_named(const char *word) {
    const size_t size = strcspn(word, "=");
    const tenon_option *option;
    for (size_t i = 0; (option = tenon_option_at(i)); i++)
        if (strncmp(option->name, word, size) == 0 && !option->name[size]) break;
    return option;
}

/* Takes "--name", "--name value", "--name=value", "-o path" or "-opath" off the arguments.
 * "-on" is --on with a dash too few, and not the output "n". */
static tenon_status take_option(tenon_query *query, char ***arguments, const char **name) {
    char *argument = *(*arguments)++, *value;
    if (!option_named(argument + 1) && (*name = option_of_letter(argument[1]))) {
        value = argument[2] ? argument + 2 : NULL;
    } else {
        value = argument + 1 + (argument[1] == '-');
        *name = strsep(&value, "=");
    }
    const tenon_option *option = option_named(*name);
    if (!value && option && option->value && **arguments) value = *(*arguments)++;
    return tenon_set(query, *name, value);
}

/* SQL may start with a comment, but no option's name has a blank in it. */
static bool is_option(const char *argument) {
    if (*argument != '-' || !argument[1]) return false;
    return argument[1] != '-' || strcspn(argument, " \n") >= strcspn(argument, "=");
}

static tenon_status run(tenon_command bit, tenon_query *query, char **arguments) {
    tenon_status status = TENON_OK;
    bool only_inputs = false, analyze = false, has_input = false;
    while (status == TENON_OK && *arguments) {
        const char *name = "";
        if (only_inputs || !is_option(*arguments)) {
            has_input = true;
            status = tenon_add_input(query, *arguments++);
        } else if (is(*arguments, "--")) {
            only_inputs = true;
            arguments++;
        } else if (is(*arguments, "--help") || is(*arguments, "-h")) {
            print_help(stdout, bit);
            return TENON_OK;
        } else {
            status = take_option(query, &arguments, &name);
        }
        analyze |= is(name, "analyze");
        has_input |= is(name, "file");
    }
    if (status == TENON_OK && bit == TENON_JOIN_COMMAND && isatty(STDERR_FILENO))
        status = tenon_set(query, "summary", NULL);
    tenon_on_note(query, say, NULL);
    show_progress_of(query);
    catch_interrupts(query);
    if (status == TENON_OK && bit == TENON_SQL_COMMAND && !has_input && isatty(STDIN_FILENO))
        status = converse(query, report);
    if (status == TENON_OK) status = tenon_run(query);
    release_interrupts();
    if (status != TENON_OK) report(query);
    if (tenon_plan_text(query)) fputs(tenon_plan_text(query), analyze ? stderr : stdout);
    return status;
}

static int obey(int argc, char **argv) {
    const char *word = argc > 1 ? argv[1] : "";
    if (is(word, "--help") || is(word, "-h") || is(word, "help")) {
        print_help(stdout, ALL_COMMANDS);
        return TENON_OK;
    }
    if (argc < 2) {
        print_help(stderr, ALL_COMMANDS);
        return TENON_MISUSE;
    }
    if (is(word, "--version")) {
        printf("tenon %s\n", tenon_version());
        return TENON_OK;
    }
    if (is(word, "manual")) {
        print_manual();
        return TENON_OK;
    }
    if (is(word, "completion")) {
        if (argc == 3 && print_completion(argv[2])) return TENON_OK;
        say(NULL, "completion takes bash or zsh");
        return TENON_MISUSE;
    }
    const command *found = commands;
    while (found->name && !is(word, found->name)) found++;
    if (!found->name) {
        /* Only as far as it is a plain word: it is going to a terminal. */
        int size =
            (int)strspn(word, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_./");
        fprintf(stderr,
                "tenon: no command \"%.*s\"; there are tenon join LEFT RIGHT, tenon sql QUERY and "
                "tenon index FILE\n",
                size, word);
        return TENON_MISUSE;
    }
    /* A closed pipe and a file size limit then come back from write, to be dealt with there. */
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    tenon_query *query = found->new_query();
    if (!query) {
        say(NULL, "the system has no more memory to give");
        return TENON_FAILED;
    }
    tenon_status status = run(found->bit, query, argv + 2);
    tenon_query_free(query);
    return (int)status;
}

/* Plans and help go through stdio, which may meet a full disk only now. */
int main(int argc, char **argv) {
    const int status = obey(argc, argv);
    if (status != TENON_OK || (fflush(stdout) == 0 && !ferror(stdout)) || errno == EPIPE)
        return status;
    fprintf(stderr, "tenon: cannot write standard output: %s\n", strerror(errno));
    return TENON_FAILED;
}
