/* Tracing agents and Hot Reload replace a method's IL. The runtime's IL map then counts in the new
 * IL and the PDB in the old, so together they would give wrong lines. */
#ifndef CORECLR_PLUGIN_REWRITTEN_IL_H
#define CORECLR_PLUGIN_REWRITTEN_IL_H

#include "agent/include/jitagent.h"
#include "coreclr-plugin/method_event.h"

/* This thread starts to compile that much IL. */
void rewritten_il_note_start(uint64_t method, uint32_t il_size);

/* 0 if the code may have been compiled from other IL than that in its assembly, and UINT32_MAX in
 * an emitted assembly. */
uint32_t size_of_original_il(const struct method_event *event);

/* Before .NET 8, a compilation is said to have the original's size, and only its map tells. */
void drop_offsets_of_longer_il(struct jitagent_code *code, uint32_t il_size);

#endif
