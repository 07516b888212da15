/* Tracing agents and Hot Reload replace a method's IL. The runtime's IL map then counts in the new
 * IL and the PDB in the old, so together they would give wrong lines. */
#ifndef CORECLR_PLUGIN_REWRITTEN_IL_H
#define CORECLR_PLUGIN_REWRITTEN_IL_H

#include "coreclr-plugin/method_event.h"

/* False if the code may have been compiled from other IL than that in its assembly. */
bool is_of_original_il(const struct method_event *event);

/* A method's IL from its header on; empty if it is not, or may not be, that in its assembly. */
struct cursor original_il_body(uintptr_t module, uint32_t token);

#endif
