/* interrupt.h: turns Ctrl-C and its like into tenon_cancel, so that a run can clean up. */
#ifndef INTERRUPT_H
#define INTERRUPT_H

#include "tenon.h"

/* From now on a signal that would end the process cancels `query`. A second one ends it at once. */
void catch_interrupts(tenon_query *query);

/* For a prompt: whether Ctrl-C was pressed since the last call. It then ends nothing else. */
bool take_interrupt(void);

/* Stops catching, and ends the process by the signal that was caught, if any was. A shell needs
 * that to stop its own loop. */
void release_interrupts(void);

#endif
