/* Derives a function's unwind rules from its machine code alone, for every instruction. */
#ifndef TOOLS_ARCH_X86_64_FRAME_ANALYSIS_H
#define TOOLS_ARCH_X86_64_FRAME_ANALYSIS_H

#include "common/cursor.h"
#include "tools/unwind/rule.h"

struct frame_table;

struct frame_entry {
    /* The code is jumped to from another version of its method, whose frame it takes over. */
    bool is_osr;
    /* That version's `frame_table_frame_size`, or 0. Only code without an epilogue needs it. */
    int32_t inherited_size;
    bool is_linked_at_calls; /* see JITAGENT_CODE_FRAME_POINTER */
    bool has_one_frame;      /* see JITAGENT_CODE_ONE_FRAME */
};

/* The table is one block for the caller to free. */
struct frame_table *frame_table_build(struct cursor code, struct frame_entry entry);

/* RULE_NONE where the code does something that cannot be followed. */
struct rule frame_table_rule(const struct frame_table *table, uint64_t offset);

/* From the stack pointer in the body up to the CFA; 0 if that could not be worked out. */
int32_t frame_table_frame_size(const struct frame_table *table);

#endif
