/* Finds the calls in a method's IL. */
#ifndef COMMON_DOTNET_IL_CALLS_H
#define COMMON_DOTNET_IL_CALLS_H

#include "common/dotnet/metadata.h"
#include "common/dotnet/pe.h"

/* An instruction whose machine code may call something. */
struct il_call {
    uint32_t offset;
    const char *name;  /* the plain name of the method that it names, or "" */
    bool is_indirect;  /* through a pointer or a delegate */
    bool needs_helper; /* it may call the runtime, even if the method is inlined */
};

/* A MethodDef's body, from its header on. */
struct cursor il_body_in(const struct pe_image *image, const struct metadata *metadata,
                         uint32_t token);
/* The instructions of a body. */
struct cursor il_code_of(struct cursor body);
bool il_next_call(struct cursor *code, const struct metadata *metadata, struct il_call *call);

/* The plain name of a MethodDef, MemberRef or MethodSpec; otherwise "". */
const char *il_method_name(const struct metadata *metadata, uint32_t token);

/* The offset of the only call of a method of that name; UINT32_MAX for none or for several.
 * `body` begins with its header. */
uint32_t il_find_call(struct cursor body, const struct metadata *metadata, const char *name);

#endif
