#include "other-plugins/gdb/object.h"

#include "agent/arch/arch.h"

#include <stdlib.h>

/* All zeros if there is no such section. */
static Elf64_Shdr section_at(const struct object *object, uint64_t index)
{
    Elf64_Shdr section = {0};
    struct cursor table = cursor_from(&object->bytes, object->header.e_shoff);
    cursor_seek(&table, index * sizeof section);
    if (index < object->header.e_shnum)
        cursor_copy(&table, &section, sizeof section);
    return section;
}

static struct cursor contents_of(const struct object *object, Elf64_Shdr section)
{
    if (section.sh_type == SHT_NULL || section.sh_type == SHT_NOBITS ||
        section.sh_flags & SHF_COMPRESSED)
        return (struct cursor){.failed = true};
    return cursor_slice(&object->bytes, section.sh_offset, section.sh_size);
}

static const char *string_at(struct cursor strings, uint64_t offset)
{
    cursor_seek(&strings, offset);
    return cursor_string(&strings);
}

/* The number of sections if there is none of that name. */
static uint32_t find_section(const struct object *object, const char *name)
{
    struct cursor names = contents_of(object, section_at(object, object->header.e_shstrndx));
    uint32_t index = 0;
    while (index < object->header.e_shnum &&
           strcmp(string_at(names, section_at(object, index).sh_name), name) != 0)
        index++;
    return index;
}

bool object_open(struct object *object, struct cursor bytes)
{
    *object = (struct object){.bytes = bytes};
    const Elf64_Ehdr *header = &object->header;
    cursor_copy(&bytes, &object->header, sizeof *header);
    if (memcmp(header->e_ident, ELFMAG, SELFMAG) != 0 || header->e_ident[EI_CLASS] != ELFCLASS64 ||
        header->e_machine != ARCH_ELF_MACHINE || header->e_shentsize != sizeof(Elf64_Shdr))
        return false;
    for (uint32_t i = 0; i < header->e_shnum; i++) {
        Elf64_Shdr section = section_at(object, i);
        if (section.sh_type == SHT_SYMTAB) {
            object->symbols = contents_of(object, section);
            object->symbol_names = contents_of(object, section_at(object, section.sh_link));
        }
    }
    return true;
}

static bool read_symbol(const struct object *object, uint64_t index, Elf64_Sym *symbol)
{
    struct cursor table = cursor_from(&object->symbols, index * sizeof *symbol);
    cursor_copy(&table, symbol, sizeof *symbol);
    return !table.failed;
}

bool object_symbol(const struct object *object, uint64_t index, struct object_symbol *symbol)
{
    Elf64_Sym stored;
    if (!read_symbol(object, index, &stored))
        return false;
    Elf64_Shdr section = section_at(object, stored.st_shndx);
    bool is_placed = section.sh_addr || stored.st_shndx == SHN_ABS;
    *symbol = (struct object_symbol){
        .name = string_at(object->symbol_names, stored.st_name),
        .address = stored.st_value + (object->header.e_type == ET_REL ? section.sh_addr : 0),
        .size = stored.st_size,
    };
    symbol->is_function = ELF64_ST_TYPE(stored.st_info) == STT_FUNC && is_placed && symbol->size &&
                          symbol->address && symbol->size <= UINT64_MAX - symbol->address;
    return true;
}

const char *object_source_name(const struct object *object)
{
    Elf64_Sym symbol;
    for (uint64_t i = 0; read_symbol(object, i, &symbol); i++) {
        const char *name = string_at(object->symbol_names, symbol.st_name);
        if (ELF64_ST_TYPE(symbol.st_info) == STT_FILE && *name)
            return name;
    }
    return "JIT object";
}

struct cursor object_section(const struct object *object, const char *name)
{
    return contents_of(object, section_at(object, find_section(object, name)));
}

static void relocate(const struct object *object, const struct section_copy *copy,
                     const Elf64_Rela *relocation)
{
    uint64_t type = ELF64_R_TYPE(relocation->r_info);
    size_t width =
        type == RELOCATION_ABSOLUTE_64 || type == RELOCATION_RELATIVE_64   ? sizeof(uint64_t)
        : type == RELOCATION_ABSOLUTE_32 || type == RELOCATION_RELATIVE_32 ? sizeof(uint32_t)
                                                                           : 0;
    struct object_symbol symbol;
    if (relocation->r_offset > copy->size || width > copy->size - relocation->r_offset ||
        !object_symbol(object, ELF64_R_SYM(relocation->r_info), &symbol))
        return;
    uint64_t value = symbol.address + (uint64_t)relocation->r_addend;
    if (type == RELOCATION_RELATIVE_64 || type == RELOCATION_RELATIVE_32)
        value -= copy->address + relocation->r_offset;
    /* This is an offset into a section of strings, whether or not that was loaded somewhere. */
    Elf64_Sym stored;
    if (type == RELOCATION_ABSOLUTE_32 &&
        read_symbol(object, ELF64_R_SYM(relocation->r_info), &stored))
        value = stored.st_value + (uint64_t)relocation->r_addend;
    memcpy(copy->data + relocation->r_offset, &value, width);
}

static uint64_t address_of_code(const struct object *object)
{
    for (uint32_t i = 0; i < object->header.e_shnum; i++) {
        Elf64_Shdr section = section_at(object, i);
        if (section.sh_flags & SHF_EXECINSTR && section.sh_addr)
            return section.sh_addr;
    }
    return 0;
}

struct section_copy object_relocated_section(const struct object *object, const char *name)
{
    uint32_t index = find_section(object, name);
    Elf64_Shdr section = section_at(object, index);
    struct cursor contents = contents_of(object, section);
    struct section_copy copy = {contents.size ? malloc(contents.size) : NULL, contents.size,
                                section.sh_addr};
    if (!copy.data)
        return (struct section_copy){0};
    memcpy(copy.data, contents.data, copy.size);
    for (uint32_t i = 0; object->header.e_type == ET_REL && i < object->header.e_shnum; i++) {
        Elf64_Shdr table = section_at(object, i);
        if (table.sh_type != SHT_RELA || table.sh_info != index)
            continue;
        /* Not every JIT gives the section an address, and distances have to fit in 32 bits. */
        copy.address = address_of_code(object);
        Elf64_Rela relocation;
        for (struct cursor rest = contents_of(object, table);
             cursor_left(&rest) >= sizeof relocation;) {
            cursor_copy(&rest, &relocation, sizeof relocation);
            relocate(object, &copy, &relocation);
        }
    }
    return copy;
}
