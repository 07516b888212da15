/* Where a running CoreCLR has the helpers that its JIT's code calls, and their names.
 *
 * This rests on a private layout. The seventh word of the table that the runtime exports for
 * debuggers points to an array with a word for each helper: 0, its address, or a number that counts
 * from 1 into a second array, to which the eighth word points. The JIT has an array of their names
 * in the same order. Where anything is otherwise, there are no helpers. */
#ifndef TOOLS_RECORD_GLUE_DOTNET_HELPERS_H
#define TOOLS_RECORD_GLUE_DOTNET_HELPERS_H

#include "tools/space/machine.h"

struct helper {
    uint64_t address; /* in the runtime's file, or 0 */
    const char *name; /* belongs to the JIT's module */
};

struct helpers {
    const struct module *runtime;
    VECTOR(struct helper) all;
    uint64_t write_barrier; /* in the process, where the runtime has copied it to; or 0 */
    bool lacks_compiler;    /* which the runtime loads only when it first needs it */
};

/* The runtime must have started. The caller frees `all`. */
struct helpers dotnet_helpers_read(const struct process *process);

#endif
