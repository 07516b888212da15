/* A CoreCLR profiler of the user's own, for the main slot. It says how many methods it saw. */
#include "tests/programs/profiler_shell.h"

#include <stdio.h>

enum {
    SHUTDOWN = 4,
    JIT_FINISHED = 24,
};

static int compiled;

static int initialize(void *self, slot **info)
{
    (void)self;
    return ((int (*)(void *, uint32_t))(*info)[SET_EVENT_MASK])(info, 0x20);
}

static int count_method(void)
{
    __atomic_fetch_add(&compiled, 1, __ATOMIC_RELAXED);
    return 0;
}

static int shut_down(void)
{
    printf("the other profiler saw %d methods\n", compiled);
    return 0;
}

static void set_callbacks(slot callbacks[SLOTS])
{
    callbacks[INITIALIZE] = (slot)initialize;
    callbacks[SHUTDOWN] = (slot)shut_down;
    callbacks[JIT_FINISHED] = (slot)count_method;
}
