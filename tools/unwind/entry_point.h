/* Entry points that have no unwind information to mark them as roots: the dynamic loader's, and
 * that of a program which was linked with an old glibc for arm64, as .NET's hosts are. */
#ifndef TOOLS_UNWIND_ENTRY_POINT_H
#define TOOLS_UNWIND_ENTRY_POINT_H

#include "tools/arch/arch.h"
#include "tools/space/module.h"

/* `module` is an open ELF file, and `address` one of its own. */
bool is_at_entry_point(const struct arch *arch, const struct module *module, uint64_t address);

#endif
