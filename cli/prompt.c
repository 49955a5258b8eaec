#include "prompt.h"

#include "interrupt.h"

#include <locale.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#ifdef TN_WITH_SQL
#include <dlfcn.h>
#include <editline/readline.h>
#endif

typedef struct {
    char *(*read)(const char *prompt); /* a line without its end, to be freed; or NULL */
    int (*remember)(const char *line); /* may be NULL */
} line_editor;

static char *read_plainly(const char *prompt) {
    char *line = NULL;
    size_t capacity = 0;
    fputs(prompt, stderr);
    clearerr(stdin);
    if (getline(&line, &capacity, stdin) < 0) {
        free(line);
        return NULL;
    }
    line[strcspn(line, "\n")] = '\0';
    return line;
}

/* Where libedit is not installed, the terminal's own editing has to do. */
static line_editor load_editor(void) {
#ifdef TN_WITH_SQL
    void *library = dlopen("libedit.so.2", RTLD_NOW);
    if (!library) library = dlopen("libedit.so.0", RTLD_NOW);
    FILE **screen = library ? dlsym(library, "rl_outstream") : NULL;
    if (screen) {
        *screen = stderr;
        return (line_editor){(__typeof__(&readline))dlsym(library, "readline"),
                             (__typeof__(&add_history))dlsym(library, "add_history")};
    }
#endif
    return (line_editor){read_plainly, NULL};
}

static volatile sig_atomic_t interrupted;

static void interrupt(int number) { interrupted = number; }

/* The user's locale and the handler hold only while a line is typed. */
static char *read_line(line_editor editor, const char *prompt) {
    struct sigaction before;
    interrupted = 0;
    sigaction(SIGINT, &(struct sigaction){.sa_handler = interrupt}, &before);
    setlocale(LC_CTYPE, "");
    char *line = editor.read(prompt);
    if (line && *line && editor.remember) editor.remember(line);
    setlocale(LC_CTYPE, "C");
    sigaction(SIGINT, &before, NULL);
    if (!line) fputc('\n', stderr);
    return line;
}

tenon_status converse(tenon_query *query, void (*report)(const tenon_query *query)) {
    tenon_status status = tenon_feed(query, NULL);
    if (status != TENON_OK) return status;
    line_editor editor = load_editor();
    for (tenon_awaited awaited; (awaited = tenon_awaits(query)) != TENON_AWAITS_NOTHING;) {
        char *line = read_line(editor, awaited == TENON_AWAITS_REST ? "tenon-> " : "tenon=> ");
        if (!line && !interrupted) break;
        status = tenon_feed(query, line);
        if (line && status == TENON_OK) status = tenon_feed(query, "\n");
        free(line);
        if (take_interrupt()) {
            fputc('\n', stderr);
            if (status != TENON_OK) report(query);
            tenon_feed(query, NULL);
        } else if (status == TENON_CANCELLED) {
            return status;
        } else if (status != TENON_OK) {
            report(query);
        }
    }
    return TENON_OK;
}
