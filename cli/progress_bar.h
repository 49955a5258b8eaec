/* progress_bar.h: a run's progress, as one line of the terminal on standard error. */
#ifndef PROGRESS_BAR_H
#define PROGRESS_BAR_H

#include "tenon.h"

/* Does nothing unless standard error is a terminal. */
void show_progress_of(tenon_query *query);

/* Safe in a signal handler. */
void clear_progress_bar(void);

#endif
