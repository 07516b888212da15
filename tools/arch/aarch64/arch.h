/* What the files for arm64 share. `struct arch` describes the functions. */
#ifndef TOOLS_ARCH_AARCH64_ARCH_H
#define TOOLS_ARCH_AARCH64_ARCH_H

#include "tools/arch/arch.h"

/* DWARF, perf and the instructions all number the registers alike. */
enum {
    A64_BASE = 19,
    A64_FRAME = 29,
    A64_LINK = 30,
    A64_STACK = 31,
    A64_PC = 32,
    A64_REGISTER_COUNT = 33,
};

enum {
    A64_INSTRUCTION_SIZE = 4,
    A64_WORD = 8,
};

extern const struct arch *const arch_aarch64;

struct rule a64_epilogue_scan_rule(struct cursor code, size_t start);
struct stub a64_stub_at(struct cursor code, uint64_t code_address, size_t offset);
struct frame_table *a64_frame_table_build(struct cursor code, struct frame_entry entry);
struct rule a64_frame_table_rule(const struct frame_table *table, uint64_t offset);
int32_t a64_frame_table_frame_size(const struct frame_table *table);

#endif
