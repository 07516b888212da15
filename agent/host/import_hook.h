/* Sends one library's calls of an imported function to another, by writing its table of imports.
 * Unlike a preloaded definition, it leaves every other library and process alone. */
#ifndef AGENT_HOST_IMPORT_HOOK_H
#define AGENT_HOST_IMPORT_HOOK_H

#include <stdbool.h>

/* `inside` is any address in the library or program. A call that another thread is just binding
 * can undo the hook. False if it does not import `name`, or if its table cannot be written. */
bool import_hook(const void *inside, const char *name, void (*replacement)(void));

#endif
