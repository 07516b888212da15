/* The methods of a .NET program that NativeAOT has compiled into an ELF file. */
#ifndef TOOLS_SPACE_NATIVE_AOT_H
#define TOOLS_SPACE_NATIVE_AOT_H

#include "common/dotnet/native_metadata.h"
#include "tools/space/elf_file.h"
#include "tools/space/native_aot_reflection.h"

struct native_aot {
    struct cursor metadata;
    VECTOR(struct native_method) methods; /* by address; none if the layout is not known */
    struct reflected_methods reflected;
};

bool native_aot_has_method_at(const struct elf_file *file, uint64_t address);

/* NULL for another kind of file. */
struct native_aot *native_aot_open(const struct elf_file *file);
void native_aot_close(struct native_aot *program);

/* For the method that starts at `address`. False if the program does not list it. */
bool native_aot_name(const struct native_aot *program, uint64_t address, struct text *name,
                     struct text *assembly);

/* Whether a symbol of such a file is the runtime's own. */
bool native_aot_is_runtime_symbol(const char *name);
bool native_aot_is_collector_symbol(const char *name); /* a collection runs below it */

#endif
