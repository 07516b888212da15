/* Rules for a C library without unwind information, as musl's is in every distribution. It has no
 * frame pointers either, and no symbols for its inner functions. */
#ifndef TOOLS_UNWIND_BARE_LIBC_H
#define TOOLS_UNWIND_BARE_LIBC_H

#include "tools/arch/arch.h"
#include "tools/space/module.h"

/* For a place in an ELF file that no information describes. In any other library it is RULE_NONE,
 * except for a sampled instruction on an architecture with a link register. */
struct rule bare_libc_rule(const struct arch *arch, struct module *module, uint64_t offset,
                           uint64_t address);

#endif
