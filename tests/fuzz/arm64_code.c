/* Any bytes as arm64 code: a whole method of each kind, and memory that is entered in the middle.
 */
#include "tests/fuzz/fuzz.h"

#include "tools/arch/aarch64/arch.h"

static void fuzz(struct cursor input)
{
    for (unsigned kind = 0; kind < 8; kind++) {
        struct frame_entry entry = {kind & 1, (int32_t)input.size % 64, kind & 2, kind & 4};
        struct frame_table *table = a64_frame_table_build(input, entry);
        a64_frame_table_rule(table, input.size / 2);
        free(table);
    }
    size_t middle = input.size / 2 / A64_INSTRUCTION_SIZE * A64_INSTRUCTION_SIZE;
    a64_epilogue_scan_rule(input, middle);
    a64_stub_at(input, 0x1000, middle);
    arch_aarch64->plt_slot(input, 0x1000);
}
