#include "tools/merge/names/runtime_parts.h"

#include "tools/arch/arch.h"
#include "tools/base/patterns.h"

uint64_t find_collector_text(const struct module *module)
{
    const char *text = module->runtime && module->elf ? module->runtime->collector_text : NULL;
    if (!text)
        return 0;
    struct cursor bytes = module->elf->bytes;
    const uint8_t *found = memmem(bytes.data, bytes.size, text, strlen(text));
    uint64_t address;
    return found &&
                   elf_file_address_of_offset(module->elf, (uint64_t)(found - bytes.data), &address)
               ? address
               : 0;
}

static bool refers_to(const struct elf_file *file, const struct profile_code *code, uint64_t target)
{
    const struct arch *arch = arch_of_elf_machine(file->header.e_machine);
    struct cursor segment = elf_file_bytes_at(file, code->address);
    struct cursor bytes = cursor_slice(&segment, 0, code->size);
    return arch && !bytes.failed && arch->refers_to(bytes, code->address, target);
}

enum code_kind runtime_part_of(const struct module *module, const struct profile_code *code,
                               const char *symbol, uint64_t collector_text)
{
    const struct runtime *runtime = module->runtime;
    if (collector_text && refers_to(module->elf, code, collector_text))
        return CODE_GC;
    if (!runtime || !symbol)
        return code->kind;
    if (MATCHES_ANY(runtime->collector_symbols, symbol))
        return CODE_GC;
    if (MATCHES_ANY(runtime->compiler_symbols, symbol))
        return CODE_JIT_COMPILER;
    return MATCHES_ANY(runtime->interpreter_symbols, symbol) ? CODE_INTERPRETED : code->kind;
}
