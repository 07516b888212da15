/* Makes an empty function call one of ours, by writing a jump over it where a debugger would write
 * a breakpoint. LLVM binds its calls of that function at link time, so it cannot be interposed,
 * and a thread that polled instead would miss code and race with the JIT's frees. */
#ifndef AGENT_ARCH_DETOUR_H
#define AGENT_ARCH_DETOUR_H

#include <stdbool.h>

/* For one function, while no thread can be in it. False, with nothing changed, unless it is known
 * to do nothing, has room for the jump and can be written. */
bool detour_empty_function(void *function, void (*replacement)(void));

#endif
