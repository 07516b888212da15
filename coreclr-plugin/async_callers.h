/* Finds the async methods on the calling thread's stack. The event of a new task names its method
 * without the type, as "<Handle>d__2", which many methods share.
 *
 * It follows frame pointers and asks the runtime once about each return address, since a stack
 * snapshot for every task would cost more than all the events. */
#ifndef CORECLR_PLUGIN_ASYNC_CALLERS_H
#define CORECLR_PLUGIN_ASYNC_CALLERS_H

#include <stddef.h>
#include <stdint.h>

struct async_method {
    const char *name; /* as its frames have it; it stays valid */
    uint32_t name_hash;
    uint32_t class_hash; /* key_of_text of its state machine's own name */
};

/* Innermost first. Returns how many it found. */
size_t async_callers_find(struct async_method *methods, size_t wanted);

#endif
