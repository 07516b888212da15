/* What the files for x86-64 share. `struct arch` describes the functions. */
#ifndef TOOLS_ARCH_X86_64_ARCH_H
#define TOOLS_ARCH_X86_64_ARCH_H

#include "tools/arch/arch.h"

/* DWARF's numbers. */
enum {
    REGISTER_BASE = 3,
    REGISTER_FRAME = 6,
    REGISTER_STACK = 7,
    REGISTER_PC = 16,
    REGISTER_COUNT = 17,
};

extern const struct arch *const arch_x86_64;

struct rule x86_frameless_rule(unsigned slots);
struct rule x86_epilogue_scan_rule(struct cursor code, size_t start);
struct stub x86_stub_at(struct cursor code, uint64_t code_address, size_t offset);
struct frame_table *x86_frame_table_build(struct cursor code, struct frame_entry entry);
struct rule x86_frame_table_rule(const struct frame_table *table, uint64_t offset);
int32_t x86_frame_table_frame_size(const struct frame_table *table);

#endif
