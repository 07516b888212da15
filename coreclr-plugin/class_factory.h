/* Makes a library one that CoreCLR can load as a profiler: the plugin, and the timer sampler's. */
#ifndef CORECLR_PLUGIN_CLASS_FACTORY_H
#define CORECLR_PLUGIN_CLASS_FACTORY_H

#include "coreclr-plugin/profiling_api.h"

/* The library defines this, with the callbacks that it wants. The factory fills in the rest. */
extern com_slot profiler_callbacks[CALLBACK_SLOT_COUNT];

#endif
