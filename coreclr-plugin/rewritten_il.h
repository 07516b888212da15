/* Tracing agents and Hot Reload replace a method's IL. The runtime's IL map then counts in the new
 * IL and the PDB in the old, so together they would give wrong lines. */
#ifndef CORECLR_PLUGIN_REWRITTEN_IL_H
#define CORECLR_PLUGIN_REWRITTEN_IL_H

#include "coreclr-plugin/method_event.h"

/* This thread starts to compile that much IL. */
void rewritten_il_note_start(uint64_t method, uint32_t il_size);

/* Whether the code may have been compiled from other IL than that in its assembly. */
bool il_was_rewritten(const struct method_event *event);

#endif
