/* Logs what a runtime had loaded and compiled before we were attached.
 *
 * The runtime's own list of methods lacks dynamic methods and IL stubs. So its code heaps are
 * walked instead, asking at each step whose code is there. No thread is suspended for that. The
 * runtime does not tell the tier of such code. */
#ifndef CORECLR_PLUGIN_EARLIER_CODE_H
#define CORECLR_PLUGIN_EARLIER_CODE_H

#include <stdbool.h>
#include <stdint.h>

/* Call `begin` before events start and `log` after, on a thread of our own. */
void earlier_code_begin(void);
void earlier_code_log(void);

/* Call this when told that a module or a method's code is about to be freed. It keeps the walk
 * away from it, and waits if the walk is at it. */
void earlier_code_avoid(uintptr_t module_or_address);

#endif
