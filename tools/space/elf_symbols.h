/* The functions of an ELF file by address: .symtab, .dynsym, the debug file's table and the PLT. */
#ifndef TOOLS_SPACE_ELF_SYMBOLS_H
#define TOOLS_SPACE_ELF_SYMBOLS_H

#include "tools/space/elf_file.h"

struct elf_symbol {
    uint64_t address;
    uint64_t size;
    const char *name;   /* mangled; belongs to the file */
    uint32_t enclosing; /* the index, plus one, of a symbol that it lies inside */
    uint8_t rank;       /* of several names for one address, the lowest is kept */
    bool is_sized;      /* otherwise the size is the distance to whatever comes next */
    bool is_plt_entry;
};

struct elf_symbols {
    VECTOR(struct elf_symbol) sorted;
};

void elf_symbols_load(struct elf_symbols *symbols, struct elf_file *file);

/* NULL between symbols: the nearest one would be a plausible wrong name. */
const struct elf_symbol *elf_symbols_find(const struct elf_symbols *symbols,
                                          const struct elf_file *file, uint64_t address);

bool elf_file_exports(const struct elf_file *file, const char *name);
/* 0 if it is not exported. */
uint64_t elf_file_export_address(const struct elf_file *file, const char *name);

#endif
