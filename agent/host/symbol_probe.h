/* Tells whether the process may have a symbol, without the allocation that a failed dlsym makes:
 * a preloaded constructor runs before the host's own malloc has been set up. */
#ifndef AGENT_HOST_SYMBOL_PROBE_H
#define AGENT_HOST_SYMBOL_PROBE_H

#include <stdbool.h>

/* False only if no loaded file defines it. After true, dlsym has the last word. */
bool symbol_may_exist(const char *name);

/* The same for the one file that has the address `inside`. */
bool symbol_may_exist_in(const void *inside, const char *name);

#endif
