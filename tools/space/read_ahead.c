#include "tools/space/read_ahead.h"

#include "common/basics.h"

enum {
    SLICE_MILLISECONDS = 10,
    LARGEST_SYMBOL_TABLE = 4 << 20, /* these two bound how long one step keeps samples waiting */
    LARGEST_INFLATED_SECTION = 8 << 20,
    MOST_KEPT_BYTES = 32 << 20,
};

/* Counts the bytes as the module's if there is room for them. */
static bool take_room(struct module *module, uint64_t size, uint64_t largest)
{
    uint64_t kept = 0;
    vector_each (each, &module->owner->all)
        kept += (*each)->ahead.bytes;
    if (size > largest || kept + size > MOST_KEPT_BYTES)
        return false;
    module->ahead.bytes += size;
    return true;
}

static void read_symbols(struct module *module)
{
    struct elf_file *file = module->elf;
    GElf_Shdr table;
    bool has_table = elf_section_named(file->elf, ".symtab", &table) ||
                     elf_section_named(elf_file_debug_elf(file), ".symtab", &table) ||
                     elf_section_named(file->elf, ".dynsym", &table);
    if (has_table && take_room(module, table.sh_size, LARGEST_SYMBOL_TABLE))
        module_load_symbols(module);
}

/* libdw inflates whatever is still compressed when it opens the file. False past the last one. */
static bool inflate_section(struct module *module, size_t index)
{
    Elf *elf = elf_file_with_dwarf(module->elf);
    Elf_Scn *section = elf ? elf_getscn(elf, index) : NULL;
    GElf_Chdr header;
    if (section && gelf_getchdr(section, &header) &&
        take_room(module, header.ch_size, LARGEST_INFLATED_SECTION))
        elf_compress(section, 0, 0);
    return section != NULL;
}

void modules_read_ahead(struct modules *modules)
{
    uint64_t end = clock_now(CLOCK_MONOTONIC) + SLICE_MILLISECONDS * NANOSECONDS_PER_MILLISECOND;
    vector_each (each, &modules->all) {
        struct module *module = *each;
        while (module->elf && module->file.mapped_size && !module->ahead.is_done) {
            if (clock_now(CLOCK_MONOTONIC) > end)
                return;
            size_t step = module->ahead.steps++;
            if (step == 0)
                read_symbols(module);
            else
                module->ahead.is_done = !inflate_section(module, step);
        }
    }
}
