#include "tools/unwind/bare_libc.h"

enum {
    BYTES_BEFORE = 4 << 10, /* a loop's way out may lie at its top */
    BYTES_AFTER = 16 << 10,
};

/* What calls `main`, or a thread's function, hands the result straight to an exit. */
static bool exits_with_the_result(const struct arch *arch, struct module *module, uint64_t address)
{
    struct instruction instruction;
    for (int count = 0; count < 2; count++, address += instruction.length) {
        struct cursor code = elf_file_bytes_at(module->elf, address);
        if (!cursor_left(&code) || !arch->decode(&instruction, code.data, code.size))
            return false;
        if (instruction.flow != FLOW_CALL)
            continue;
        const struct elf_symbol *callee =
            module_symbol_at(module, address + instruction.length + (uint64_t)instruction.distance);
        return callee &&
               (strcmp(callee->name, "exit") == 0 || ends_with(callee->name, "pthread_exit"));
    }
    return false;
}

struct rule bare_libc_rule(const struct arch *arch, struct module *module, uint64_t offset,
                           uint64_t address)
{
    struct cursor file = mapped_file_cursor(&module->file);
    /* No instruction starts at the last byte of a call, so that is a caller's frame. */
    struct cursor before = cursor_slice(&file, 0, offset + 1);
    if (before.failed)
        return (struct rule){.type = RULE_NONE};
    bool is_caller = arch->ends_with_call(before);
    /* By the frame pointer, the caller of a leaf would be passed over. */
    bool may_be_leaf = offset % CODE_ALIGNMENT == 0 && arch->link_register != NO_REGISTER;
    if (!may_be_leaf && !elf_file_exports(module->elf, "__libc_start_main"))
        return (struct rule){.type = RULE_NONE};
    if (is_caller && exits_with_the_result(arch, module, address + 1))
        return (struct rule){.type = RULE_ROOT};
    uint64_t start = offset - SMALLER(offset, BYTES_BEFORE);
    struct cursor code =
        cursor_slice(&file, start, SMALLER(file.size, offset + BYTES_AFTER) - start);
    return arch->epilogue_scan_rule(code, offset - start + is_caller);
}
