/* The line is redrawn with carriage returns and blanks, which every terminal understands. */
#include "progress_bar.h"

#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#define MOST_COLUMNS 79
#define BAR_COLUMNS 20
#define ECHO_COLUMNS 2 /* the "^C" that the terminal puts after the line */

typedef struct {
    char text[32];
} phrase;

static char shown[MOST_COLUMNS + 1];
static atomic_int shown_columns;

static phrase size_phrase(uint64_t bytes) {
    static const char *const units[] = {"B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
    double size = (double)bytes;
    size_t unit = 0;
    for (; bytes >= 1000; bytes /= 1024, unit++) size /= 1024;
    phrase result;
    snprintf(result.text, sizeof result.text, "%.*f %s", unit && size < 100, size, units[unit]);
    return result;
}

static phrase time_phrase(double time) {
    unsigned seconds = time < 1e8 ? (unsigned)time : 100000000;
    phrase result;
    if (seconds < 60)
        snprintf(result.text, sizeof result.text, "%us", seconds);
    else if (seconds < 3600)
        snprintf(result.text, sizeof result.text, "%um%02us", seconds / 60, seconds % 60);
    else
        snprintf(result.text, sizeof result.text, "%uh%02um", seconds / 3600, seconds / 60 % 60);
    return result;
}

static void compose(char *line, int columns, const tenon_progress *progress) {
    char bar[BAR_COLUMNS + 16] = "", amount[96], rest[64] = "";
    if (progress->done < progress->total) {
        double share = (double)progress->done / (double)progress->total;
        int filled = (int)(share * BAR_COLUMNS);
        snprintf(bar, sizeof bar, "[%.*s%*s] ", filled, "####################",
                 BAR_COLUMNS - filled, "");
        snprintf(amount, sizeof amount, "%d%%  %s of %s", (int)(share * 100),
                 size_phrase(progress->done).text, size_phrase(progress->total).text);
        if (progress->seconds_left >= 0)
            snprintf(rest, sizeof rest, ", %s left", time_phrase(progress->seconds_left + 1).text);
    } else {
        snprintf(amount, sizeof amount, "%s read, %s written", size_phrase(progress->done).text,
                 size_phrase(progress->written).text);
        snprintf(rest, sizeof rest, ", %s so far", time_phrase(progress->seconds).text);
    }
    size_t size = strlen(progress->phase) + 1 + strlen(bar) + strlen(amount) + strlen(rest);
    if (snprintf(line, (size_t)columns + 1, "%s %s%s%s", progress->phase,
                 size <= (size_t)columns ? bar : "", amount, rest) < 0)
        *line = '\0';
}

/* A line that wrapped could not be taken back, so it stops short of the edge. */
static int usable_columns(void) {
    struct winsize window;
    bool is_known = ioctl(STDERR_FILENO, TIOCGWINSZ, &window) == 0 && window.ws_col;
    int columns = (is_known ? window.ws_col : MOST_COLUMNS + 1) - 1 - ECHO_COLUMNS;
    return columns < 0 ? 0 : columns > MOST_COLUMNS ? MOST_COLUMNS : columns;
}

static bool is_in_background(void) {
    pid_t foreground = tcgetpgrp(STDERR_FILENO);
    return foreground > 0 && foreground != getpgrp();
}

void clear_progress_bar(void) {
    int columns = atomic_exchange(&shown_columns, 0);
    if (!columns || is_in_background()) return;
    char blanks[MOST_COLUMNS + ECHO_COLUMNS + 2];
    size_t size = (size_t)columns + ECHO_COLUMNS + 2;
    memset(blanks, ' ', size);
    blanks[0] = blanks[size - 1] = '\r';
    if (write(STDERR_FILENO, blanks, size) < 0) return;
}

static void draw(void *unused, const tenon_progress *progress) {
    (void)unused;
    if (!progress) {
        clear_progress_bar();
        return;
    }
    char line[sizeof shown];
    compose(line, usable_columns(), progress);
    /* A run that waits for a pager has nothing new to say, and so leaves its screen alone. */
    if ((shown_columns && strcmp(line, shown) == 0) || is_in_background()) return;
    memcpy(shown, line, sizeof shown);
    int columns = (int)strlen(line);
    if (columns > shown_columns) shown_columns = columns;
    fprintf(stderr, "\r%-*s", shown_columns, line);
}

void show_progress_of(tenon_query *query) {
    if (isatty(STDERR_FILENO)) tenon_on_progress(query, draw, NULL);
}
