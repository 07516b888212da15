/* Maps from machine code to IL offsets, which Mono keeps only while its debug support is on.
 *
 * Debug support also makes Mono read symbol files and print source lines in the program's own
 * stack traces. Where the user did not ask for that with --debug, it is kept from happening. */
#ifndef MONO_PLUGIN_IL_MAPS_H
#define MONO_PLUGIN_IL_MAPS_H

#include "agent/include/jitagent.h"

#include <mono/metadata/profiler.h>

void il_maps_subscribe(MonoProfilerHandle handle);

/* Sets the offsets of `code` and returns them for the caller to free; NULL if there are none. */
struct jitagent_offset *il_map_of(MonoMethod *method, struct jitagent_code *code);

#endif
