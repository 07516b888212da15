/* Names for Mono's methods and trampolines. */
#ifndef MONO_PLUGIN_NAMES_H
#define MONO_PLUGIN_NAMES_H

#include "managed/method_name.h"

#include <mono/metadata/profiler.h>

enum method_role {
    METHOD_PLAIN,
    METHOD_DYNAMIC,
    METHOD_WRAPPER, /* glue that the runtime generated */
};

enum method_role name_method(struct text *name, MonoMethod *method);
void name_trampoline(struct text *name, MonoProfilerCodeBufferType type, const void *data);

#endif
