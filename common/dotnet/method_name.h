/* The one spelling of a managed method, whichever runtime and tier it comes from:
 *
 *     Namespace.Type<int>.Method<string>(int, ref string)
 *
 * What the compiler generated is shown under the method that the programmer wrote:
 *
 *     Program.Main.lambda#0(int)    Program.Main.Helper(int)
 *     Program.Fetch [async]         Program.Items [iterator]
 */
#ifndef COMMON_DOTNET_METHOD_NAME_H
#define COMMON_DOTNET_METHOD_NAME_H

#include "common/dotnet/type_name.h"

/* Each part is already spelt as C#. */
struct method_parts {
    const char *type;       /* may be empty */
    const char *method;     /* with its type arguments */
    const char *parameters; /* without the brackets */
    bool returns_void;      /* tells an async state machine from an iterator's */
};

void method_name_compose(struct text *name, const struct method_parts *parts);

/* Names a MethodDef or MemberRef of `scope->metadata`; both argument lists must be there.
 * Returns false if the metadata is damaged. */
bool method_name_from_metadata(struct text *name, uint32_t token,
                               const struct signature_scope *scope);

#endif
