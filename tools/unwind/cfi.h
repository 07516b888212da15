/* Rules from an ELF file's call frame information, in .eh_frame or .debug_frame. */
#ifndef TOOLS_UNWIND_CFI_H
#define TOOLS_UNWIND_CFI_H

#include "tools/arch/arch.h"
#include "tools/space/elf_file.h"

/* RULE_NONE if there is none for the address, or if it is damaged or beyond our rules. */
struct rule cfi_rule(const struct arch *arch, struct elf_file *file, uint64_t address);

/* The same from a bare .eh_frame, which is not empty, as a JIT makes one. */
struct rule cfi_rule_in_section(const struct arch *arch, struct cursor section,
                                uint64_t section_address, uint64_t address);

#endif
