/* x86-64 has a start, an end and the unwind data's RVA. arm64 has no end, and may pack short unwind
 * data into the RVA's place. */
#include "common/dotnet/arch/function_table.h"

enum {
    MACHINE_ARM64 = 0xaa64,
    FOR_LINUX = 0x7b79, /* flips bits of the machine */
    INSTRUCTION_SIZE = 4,
};

static size_t entry_size(bool states_ends)
{
    return (states_ends ? 3 : 2) * sizeof(uint32_t);
}

struct function_table function_table_over(struct cursor entries, uint16_t machine)
{
    bool states_ends = machine != MACHINE_ARM64 && machine != (MACHINE_ARM64 ^ FOR_LINUX);
    return (struct function_table){entries, (uint32_t)(entries.size / entry_size(states_ends)),
                                   states_ends};
}

struct function_entry function_table_entry(const struct function_table *table, uint32_t index)
{
    struct cursor entry = cursor_from(&table->entries, index * entry_size(table->states_ends));
    uint32_t start = cursor_u32(&entry);
    uint32_t word = cursor_u32(&entry);
    if (table->states_ends)
        return (struct function_entry){start, word, 0};
    if (word & 3)
        return (struct function_entry){start, start + (word >> 2 & 0x7ff) * INSTRUCTION_SIZE, 0};
    return (struct function_entry){start, start, word};
}

uint32_t function_length(uint32_t unwind_header)
{
    return (unwind_header & 0x3ffff) * INSTRUCTION_SIZE;
}
