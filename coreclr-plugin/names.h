/* Names of the runtime's functions, read from the metadata that it has mapped.
 *
 * The metadata API is avoided: asking for an importer makes the runtime convert the module's
 * metadata to a slower, writable form for good. */
#ifndef CORECLR_PLUGIN_NAMES_H
#define CORECLR_PLUGIN_NAMES_H

#include "common/dotnet/method_name.h"
#include "common/dotnet/pe.h"
#include "common/utf16.h"
#include "coreclr-plugin/event_signature.h"
#include "coreclr-plugin/profiling_api.h"

/* False for a module that exists only as Reflection.Emit's tables. */
bool open_module(uintptr_t module, struct pe_image *image, struct metadata *metadata);
bool open_module_metadata(uintptr_t module, struct metadata *metadata);

/* Call it for each new module, which may lie where an unloaded one did. */
void forget_opened_module(void);

/* `strings` are the type, method and signature of the method's event, for what metadata lacks. */
void name_function(struct text *name, uintptr_t function, struct cursor strings);
void name_dynamic_method(struct text *name, struct cursor strings, type_speller speller);

/* For a function that has no event of its own. False where there is no metadata to read. */
bool name_inlined_function(struct text *name, uintptr_t function, struct definition *definition);

/* The `type_speller` for a type that is known to be loaded. */
void spell_type(struct text *text, uintptr_t type, bool is_open);

/* False if part of it is of an emitted assembly, which has no metadata to read. */
bool name_class(struct text *name, uintptr_t type);

void name_provider(char name[PROVIDER_NAME_SIZE], uintptr_t provider);

#endif
