#include "base/stack.h"

#include "base/common.h"

#include <stdatomic.h>
#include <sys/mman.h>
#include <ucontext.h>

#define STACK_SIZE (8 * TN_MIB)
#define GUARD_SIZE (256 * TN_KIB)
#define KEPT_SIZE (256 * TN_KIB)

/* Mapping a stack and faulting its pages in would be a fifth of a small query in memory. */
static char *_Atomic spare;

/* makecontext cannot pass a pointer. */
static _Thread_local struct {
    void (*task)(void *);
    void *argument;
} pending;

static void start(void) { pending.task(pending.argument); }

static char *map_stack(void) {
#ifndef TN_SANITIZED /* the sanitizers do not follow a change of stacks */
    char *memory = mmap(NULL, GUARD_SIZE + STACK_SIZE, PROT_NONE,
                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_STACK, -1, 0);
    if (memory == MAP_FAILED) return NULL;
    madvise(memory, GUARD_SIZE + STACK_SIZE, MADV_NOHUGEPAGE);
    if (mprotect(memory + GUARD_SIZE, STACK_SIZE, PROT_READ | PROT_WRITE) == 0) return memory;
    munmap(memory, GUARD_SIZE + STACK_SIZE);
#endif
    return NULL;
}

void tn_stack_call(tn_stack *stack, void (*task)(void *), void *argument) {
    ucontext_t caller, callee;
    pending.task = task;
    pending.argument = argument;
    if (!stack->memory) stack->memory = atomic_exchange(&spare, NULL);
    if (!stack->memory) stack->memory = map_stack();
    if (stack->memory && getcontext(&callee) == 0) {
        callee.uc_stack = (stack_t){.ss_sp = stack->memory + GUARD_SIZE, .ss_size = STACK_SIZE};
        callee.uc_link = &caller;
        makecontext(&callee, start, 0);
        if (swapcontext(&caller, &callee) == 0) return;
    }
    start();
}

void tn_stack_free(tn_stack *stack) {
    if (!stack->memory) return;
    madvise(stack->memory + GUARD_SIZE, STACK_SIZE - KEPT_SIZE, MADV_DONTNEED);
    char *other = atomic_exchange(&spare, stack->memory);
    if (other) munmap(other, GUARD_SIZE + STACK_SIZE);
    stack->memory = NULL;
}
