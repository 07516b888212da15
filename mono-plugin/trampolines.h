/* Mono's trampolines. A compilation makes one for each callee that has no code yet, side by side
 * and under one name, so those are logged as one piece when the compilation ends. */
#ifndef MONO_PLUGIN_TRAMPOLINES_H
#define MONO_PLUGIN_TRAMPOLINES_H

#include <mono/metadata/profiler.h>
#include <stdbool.h>

void trampolines_subscribe(MonoProfilerHandle handle);

/* This thread begins or ends a compilation. Either logs what it has held back. */
void trampolines_note_compiling(bool is_compiling);

/* The address of the first that Mono reported, or 0. */
uintptr_t trampolines_first(void);

/* Mono tells of none of the thunks that lie behind a method. */
void trampolines_log_thunks(const void *method_end, size_t readable);

#endif
