/* The metadata that NativeAOT keeps for the stack traces of exceptions and for reflection: the
 * records that spell the names of methods and types. */
#ifndef COMMON_DOTNET_NATIVE_METADATA_H
#define COMMON_DOTNET_NATIVE_METADATA_H

#include "common/dotnet/native_method.h"
#include "common/text.h"

struct native_type {
    struct cursor methods; /* the offsets of their records, as compact numbers */
    bool is_generic, is_struct;
};

/* False unless the token is that of a sound definition. */
bool native_type_read(struct native_type *type, struct cursor metadata, uint32_t token);

/* False if the records are damaged, or of another layout. */
bool native_method_name(const struct native_method *method, struct cursor metadata,
                        struct text *name, struct text *assembly);

#endif
