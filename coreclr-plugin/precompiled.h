/* Logs ReadyToRun methods as the runtime prepares them. Our own tools read them from the files, so
 * this runs only for outputs that other tools read. */
#ifndef CORECLR_PLUGIN_PRECOMPILED_H
#define CORECLR_PLUGIN_PRECOMPILED_H

#include "common/dotnet/pe.h"

#define PRECOMPILED_KEYWORD UINT64_C(0x2000000000)

void precompiled_add_image(uintptr_t module, const struct pe_image *image);
void precompiled_remove_module(uintptr_t module);
/* When we stop hearing of unloads. */
void precompiled_remove_all(void);

/* `payload` is that of R2RGetEntryPoint. */
void precompiled_take_event(struct cursor payload);

#endif
