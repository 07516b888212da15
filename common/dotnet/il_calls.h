/* Finds a call in a method's IL. */
#ifndef COMMON_DOTNET_IL_CALLS_H
#define COMMON_DOTNET_IL_CALLS_H

#include "common/dotnet/metadata.h"

/* The plain name of a MethodDef, MemberRef or MethodSpec; otherwise "". */
const char *il_method_name(const struct metadata *metadata, uint32_t token);

/* The offset of the only call of a method of that name; UINT32_MAX for none or for several.
 * `body` begins with its header. */
uint32_t il_find_call(struct cursor body, const struct metadata *metadata, const char *name);

#endif
