/* What the files for arm64 share. `struct arch` describes the functions. */
#ifndef TOOLS_ARCH_AARCH64_ARCH_H
#define TOOLS_ARCH_AARCH64_ARCH_H

#include "tools/arch/aarch64/instruction.h"

extern const struct arch *const arch_aarch64;

struct rule a64_epilogue_scan_rule(struct cursor code, size_t start);
struct stub a64_stub_at(struct cursor code, uint64_t code_address, size_t offset);
struct frame_table *a64_frame_table_build(struct cursor code, struct frame_entry entry);
struct rule a64_frame_table_rule(const struct frame_table *table, uint64_t offset);
int32_t a64_frame_table_frame_size(const struct frame_table *table);

#endif
