/* Names for Mono's methods, trampolines and images. */
#ifndef MONO_PLUGIN_NAMES_H
#define MONO_PLUGIN_NAMES_H

#include "common/dotnet/method_name.h"

#include <mono/metadata/profiler.h>

enum method_role {
    METHOD_PLAIN,
    METHOD_DYNAMIC,
    METHOD_WRAPPER, /* glue that the runtime generated */
};

enum method_role name_method(struct text *name, MonoMethod *method);
void name_class(struct text *name, MonoClass *type);
void name_trampoline(struct text *name, MonoProfilerCodeBufferType type, const void *data);

/* Leaves `guid` alone for a dynamic image. */
void image_mvid(MonoImage *image, uint8_t guid[16]);

#endif
