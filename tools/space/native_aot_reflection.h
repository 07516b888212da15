/* NativeAOT leaves the methods that reflection can reach out of its list for stack traces, and has
 * them in the tables for invoking. See ReflectionInvokeMapNode.cs in dotnet/runtime. */
#ifndef TOOLS_SPACE_NATIVE_AOT_REFLECTION_H
#define TOOLS_SPACE_NATIVE_AOT_REFLECTION_H

#include "common/dotnet/native_metadata.h"
#include "tools/base/memory.h"

struct reflection_tables {
    struct cursor metadata;
    struct cursor type_map;   /* a type's number among the references, and its token */
    struct cursor invoke_map; /* flags, a method's record, the numbers of its type and its code */
    struct cursor references; /* for each, the distance from itself to what it stands for */
    uint64_t references_address;
};

struct reflected_methods {
    VECTOR(struct native_method) all; /* by address; the caller's to free */
};

struct reflected_methods reflected_methods_read(const struct reflection_tables *tables);

/* NULL also where different methods share the code. */
const struct native_method *reflected_method_at(const struct reflected_methods *methods,
                                                uint64_t address);

#endif
