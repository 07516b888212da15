#include "tools/space/elf_symbols.h"

#include "common/text.h"
#include "tools/arch/arch.h"
#include "tools/base/hash.h"

struct symbol_table {
    Elf *elf;
    Elf_Data *data;
    size_t names;
};

static struct symbol_table open_table(Elf *elf, const char *section_name)
{
    GElf_Shdr header = {0};
    Elf_Scn *section = elf_section_named(elf, section_name, &header);
    return (struct symbol_table){elf, section ? elf_getdata(section, NULL) : NULL, header.sh_link};
}

/* Returns the symbol's name, or NULL past the end. */
static const char *read_symbol(const struct symbol_table *table, size_t index, GElf_Sym *symbol)
{
    if (!table->data || !gelf_getsym(table->data, (int)index, symbol))
        return NULL;
    const char *name = elf_strptr(table->elf, table->names, symbol->st_name);
    return name ? name : "";
}

/* Prefers the name that a programmer would use: malloc to __libc_malloc and __GI___libc_malloc.
 * In the vdso that name is libc's too, so there the other one is kept. */
static uint8_t rank_of(const GElf_Sym *symbol, const char *name)
{
    unsigned underscores =
        starts_with(name, "__vdso_") ? 0 : 1 + (unsigned)SMALLER(strspn(name, "_"), 2);
    unsigned is_local = GELF_ST_BIND(symbol->st_info) == STB_LOCAL;
    unsigned is_old_version = strchr(name, '@') && !strstr(name, "@@");
    unsigned is_unsized = symbol->st_size == 0;
    return (uint8_t)(is_unsized << 4 | is_old_version << 3 | is_local << 2 | underscores);
}

static bool add_table(struct elf_symbols *symbols, Elf *elf, const char *section_name)
{
    struct symbol_table table = open_table(elf, section_name);
    GElf_Sym symbol;
    const char *name;
    for (size_t i = 0; (name = read_symbol(&table, i, &symbol)); i++) {
        int type = GELF_ST_TYPE(symbol.st_info);
        GElf_Shdr section;
        if (!*name || (type != STT_FUNC && type != STT_GNU_IFUNC && type != STT_NOTYPE) ||
            !gelf_getshdr(elf_getscn(elf, symbol.st_shndx), &section) ||
            !(section.sh_flags & SHF_EXECINSTR))
            continue;
        /* A plain local label would cut the function round it in two. */
        if (type == STT_NOTYPE && !symbol.st_size && GELF_ST_BIND(symbol.st_info) == STB_LOCAL)
            continue;
        uint64_t rest_of_section = section.sh_addr + section.sh_size - symbol.st_value;
        vector_push(&symbols->sorted, (struct elf_symbol){
                                          .address = symbol.st_value,
                                          .size = symbol.st_size ? symbol.st_size : rest_of_section,
                                          .name = name,
                                          .rank = rank_of(&symbol, name),
                                          .is_sized = symbol.st_size != 0,
                                      });
    }
    return table.data != NULL;
}

static void map_slots_to_names(struct word_map *names, Elf *elf, const char *section_name)
{
    GElf_Shdr header;
    Elf_Scn *section = elf_section_named(elf, section_name, &header);
    Elf_Data *data = section ? elf_getdata(section, NULL) : NULL;
    struct symbol_table table = open_table(elf, ".dynsym");
    GElf_Rela relocation;
    for (int i = 0; data && gelf_getrela(data, i, &relocation); i++) {
        GElf_Sym symbol;
        size_t index = GELF_R_SYM(relocation.r_info);
        const char *name = index ? read_symbol(&table, index, &symbol) : NULL;
        if (name && *name)
            word_map_put(names, relocation.r_offset, (uintptr_t)name);
    }
}

/* An entry is named after the slot that it jumps through. */
static void add_plt(const struct arch *arch, struct elf_symbols *symbols,
                    const struct elf_file *file, const struct word_map *names,
                    const char *section_name)
{
    GElf_Shdr header;
    if (!elf_section_named(file->elf, section_name, &header))
        return;
    uint64_t entry_size = arch->plt_entry_size(header.sh_entsize);
    struct cursor section = cursor_slice(&file->bytes, header.sh_offset, header.sh_size);
    for (const uint8_t *entry; (entry = cursor_take(&section, entry_size));) {
        uint64_t address = header.sh_addr + (uint64_t)(entry - section.data);
        uint64_t slot = arch->plt_slot(cursor_over(entry, entry_size), address);
        const char *name = slot ? pointer_map_get(names, slot) : NULL;
        if (name)
            vector_push(&symbols->sorted,
                        (struct elf_symbol){address, entry_size, name, .is_sized = true,
                                            .is_plt_entry = true});
    }
}

static int compare_symbols(const void *left, const void *right)
{
    const struct elf_symbol *a = left;
    const struct elf_symbol *b = right;
    if (a->address != b->address)
        return COMPARE(a->address, b->address);
    if (a->is_sized && b->is_sized && a->size != b->size)
        return COMPARE(a->size, b->size);
    return a->rank != b->rank ? COMPARE(a->rank, b->rank) : strcmp(a->name, b->name);
}

void elf_symbols_load(struct elf_symbols *symbols, struct elf_file *file)
{
    if (!add_table(symbols, file->elf, ".symtab") &&
        !add_table(symbols, elf_file_debug_elf(file), ".symtab"))
        add_table(symbols, file->elf, ".dynsym");
    const struct arch *arch = arch_of_elf_machine(file->header.e_machine);
    if (arch) {
        struct word_map names = {0};
        map_slots_to_names(&names, file->elf, ".rela.plt");
        map_slots_to_names(&names, file->elf, ".rela.dyn");
        add_plt(arch, symbols, file, &names, ".plt");
        add_plt(arch, symbols, file, &names, ".plt.sec");
        add_plt(arch, symbols, file, &names, ".plt.got");
        word_map_free(&names);
    }
    vector_sort(&symbols->sorted, compare_symbols);
    size_t kept = 0;
    vector_each (symbol, &symbols->sorted) {
        struct elf_symbol *last = kept ? &symbols->sorted.items[kept - 1] : NULL;
        bool is_inside = last && symbol->address - last->address < last->size;
        if (last && (last->address == symbol->address ||
                     (is_inside && last->is_sized && !symbol->is_sized)))
            continue;
        if (is_inside && !last->is_sized)
            last->size = symbol->address - last->address;
        if (last)
            symbol->enclosing =
                is_inside && last->is_sized && !last->enclosing ? (uint32_t)kept : last->enclosing;
        symbols->sorted.items[kept++] = *symbol;
    }
    symbols->sorted.count = kept;
}

const struct elf_symbol *elf_symbols_find(const struct elf_symbols *symbols,
                                          const struct elf_file *file, uint64_t address)
{
    size_t before = vector_count_at_most(&symbols->sorted, address);
    const struct elf_symbol *symbol = before ? &symbols->sorted.items[before - 1] : NULL;
    if (symbol && symbol->enclosing && address - symbol->address >= symbol->size)
        symbol = &symbols->sorted.items[symbol->enclosing - 1];
    if (!symbol || address - symbol->address >= symbol->size)
        return NULL;
    uint64_t start;
    uint64_t size;
    bool in_later_function = !symbol->is_sized &&
                             elf_file_function_at(file, address, &start, &size) &&
                             start > symbol->address;
    return in_later_function ? NULL : symbol;
}

uint64_t elf_file_export_address(const struct elf_file *file, const char *wanted)
{
    struct symbol_table table = open_table(file->elf, ".dynsym");
    GElf_Sym symbol;
    const char *name;
    for (size_t i = 0; (name = read_symbol(&table, i, &symbol)); i++) {
        if (symbol.st_shndx != SHN_UNDEF && strcmp(name, wanted) == 0)
            return symbol.st_value;
    }
    return 0;
}

bool elf_file_exports(const struct elf_file *file, const char *name)
{
    return elf_file_export_address(file, name) != 0;
}
