#include "tools/unwind/entry_point.h"

#include "common/text.h"

static bool is_program(const struct elf_file *file)
{
    GElf_Shdr header;
    return file->header.e_type == ET_EXEC || elf_section_named(file->elf, ".interp", &header);
}

/* A program's goes straight to one call. */
bool is_at_entry_point(const struct arch *arch, const struct module *module, uint64_t address)
{
    uint64_t offset = address - module->elf->header.e_entry;
    if (offset >= arch->loader_entry_size || starts_with(module->name, "ld-"))
        return offset < arch->loader_entry_size;
    struct cursor code = elf_file_bytes_at(module->elf, module->elf->header.e_entry);
    struct instruction last = {.flow = FLOW_NEXT};
    while (last.flow == FLOW_NEXT && cursor_left(&code) &&
           arch->decode(&last, code.data + code.at, cursor_left(&code)))
        cursor_take(&code, last.length);
    return last.flow == FLOW_CALL && offset < code.at && is_program(module->elf);
}
