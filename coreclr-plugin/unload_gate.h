/* Keeps assemblies from being unloaded while the runtime's methods are listed and named.
 *
 * The runtime frees a collectible module before it frees the module's code, and neither its own
 * rundown nor its answers to a profiler are safe in between. All of that happens on the finalizer
 * thread. So the gate closes at a moment when that thread is seen to be doing something else, and
 * then holds it at the start of its next unload, where it has no lock and does not delay a GC. */
#ifndef CORECLR_PLUGIN_UNLOAD_GATE_H
#define CORECLR_PLUGIN_UNLOAD_GATE_H

#include <stdbool.h>
#include <stdint.h>

/* Waits a bounded time for that moment; false if it did not come. Module callbacks have to be on,
 * and no other session may have the GC's events. */
bool unload_gate_close(void);
void unload_gate_open(void);

/* A thread is held only so long, and then opens the gate. That cannot happen between these two.
 * `enter` tells whether the gate is closed, and `leave` follows it in either case. */
bool unload_gate_enter(void);
void unload_gate_leave(void);

/* The runtime is about to unload a module. */
void unload_gate_pass(void);

/* Any event of the runtime's own provider. */
void unload_gate_take_event(uint32_t id);

#endif
