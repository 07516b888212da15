/* The first half of the input is a method's code, and the second half the stack under it. */
#include "tests/fuzz/fuzz.h"

#include "tools/unwind/unwinder.h"

enum {
    CODE_ADDRESS = 0x100,
    STACK_ADDRESS = 0x10000,
};

static void fuzz(struct cursor input)
{
    static struct rules *all_rules[2];
    static uint32_t last_id;
    static struct walk walk;
    size_t half = input.size / 2;
    if (half == 0)
        return;
    size_t which = input.size / 16 % 2;
    const struct arch *arch = arch_named(which ? "aarch64" : "x86_64");
    if (!all_rules[which])
        all_rules[which] = rules_create(arch);
    struct code_stream stream = {.references = 1};
    struct code_record record = {
        .type = JITAGENT_LOG_CODE_LOAD,
        .code = {CODE_ADDRESS, half, .flags = (uint16_t)(input.size % 16 * 2)},
        .bytes = input.data,
    };
    struct process process = {0};
    jit_map_apply(&process.jit, &record, &stream, &last_id);
    for (size_t offset = 0; offset < half; offset += half / 16 + 1) {
        struct registers registers = {.known = UINT64_MAX};
        registers.values[arch->pc] = CODE_ADDRESS + offset;
        registers.values[arch->stack_pointer] = STACK_ADDRESS;
        registers.values[arch->frame_pointer] = STACK_ADDRESS + 16;
        unwind(all_rules[which], &process, &registers, cursor_from(&input, half), &walk);
    }
    jit_map_clear(&process.jit);
}
