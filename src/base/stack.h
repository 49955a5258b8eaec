/* stack.h: a stack of tenon's own, so that the limits on nesting and on inputs hold on any
 * caller's thread. */
#ifndef TN_STACK_H
#define TN_STACK_H

/* Zeroed, it is yet to be mapped. */
typedef struct {
    char *memory;
} tn_stack;

/* Calls `task` on this thread. If the system gives no stack, the caller's is used. */
void tn_stack_call(tn_stack *stack, void (*task)(void *), void *argument);

/* The process keeps the last one for its next query, but only the pages at its top. */
void tn_stack_free(tn_stack *stack);

#endif
