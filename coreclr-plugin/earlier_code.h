/* Logs what a runtime had loaded and compiled before we were attached, from its rundown.
 *
 * Events are on by then. Whatever they tell of is newer than the rundown, or the same, so the
 * rundown's word on that address or module is left out. */
#ifndef CORECLR_PLUGIN_EARLIER_CODE_H
#define CORECLR_PLUGIN_EARLIER_CODE_H

#include "coreclr-plugin/listing_guard.h"

/* Call it after events have started, on a thread that the runtime has not seen. */
void earlier_code_log(void);

#endif
