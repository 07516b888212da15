/* Logs what a runtime had loaded and compiled before we were attached, from its rundown.
 *
 * Events are on by then. Whatever they tell of is newer than the rundown, or the same, so the
 * rundown's word on that address or module is left out. */
#ifndef CORECLR_PLUGIN_EARLIER_CODE_H
#define CORECLR_PLUGIN_EARLIER_CODE_H

#include <stdint.h>

/* Call `begin` before events start, and `log` after, on a thread that the runtime has not seen. */
void earlier_code_begin(void);
void earlier_code_log(void);

/* Call this before logging that a module or a method's code has come or is about to go. It waits
 * if that one is being logged. */
void earlier_code_avoid(uintptr_t module_or_address);

#endif
