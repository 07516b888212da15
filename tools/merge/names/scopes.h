/* Where a namespace ends and where a type does. A .NET name has dots between all of its parts, so
 * only the assembly tells a nested type from a namespace, or a method with a local function from a
 * type. */
#ifndef TOOLS_MERGE_NAMES_SCOPES_H
#define TOOLS_MERGE_NAMES_SCOPES_H

#include "tools/formats/profile.h"

/* Fills the profile's `scopes`. It needs the profile's `module_roots`. */
void read_scopes(struct profile *profile);

#endif
