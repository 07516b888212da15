/* Mono makes its generic trampolines, through which every first call of a method goes, without
 * telling profilers. They lie just below the first code that it does report, and its debugging
 * aid mono_pmip knows them. */
#ifndef MONO_PLUGIN_EARLY_TRAMPOLINES_H
#define MONO_PLUGIN_EARLY_TRAMPOLINES_H

#include <stdint.h>

/* Call it once, when the root domain exists. */
void log_early_trampolines(uintptr_t first_reported);

#endif
